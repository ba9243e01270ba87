import { existsSync } from "node:fs";
import { z } from "zod";
import { operation } from "../api/operation";
import { Turns } from "../common/async";
import { MusterError } from "../common/errors";
import { argument } from "../config/values";
import { usableFolder } from "../workspaces/folder";
import { type AdoptParts, adopt } from "./adopt";
import { detectAgents } from "./detect";
import { factsOf } from "./facts";
import { whyInUse } from "./plan";
import { bringUp, type Outcome, type RefreshParts, refresh } from "./refresh";
import type { Trust } from "./trust";

const trial = z.object({ dryRun: z.boolean().default(false) });
const inFolder = trial.extend({ dir: argument.startsWith("/"), agent: z.string().optional() });
const activeMs = 10 * 60_000;

const savingMs = 1000;

export function upkeepApi(parts: RefreshParts & AdoptParts & { trust: Trust }) {
  const { config, sessions, views, viewers, lifecycle, trust } = parts;
  const turns = new Turns();

  return {
    up: operation("control")
      .input(trial)
      .handler(({ input, context }) => turns.take("", () => bringUp(parts, config.valid(context.overrides), input))),

    refresh: operation("control")
      .input(trial.extend({ unlessActive: z.boolean().default(false) }))
      .handler(({ input, context }) =>
        turns.take("", async (): Promise<Outcome[]> => {
          if (!input.unlessActive || Date.now() - viewers.lastDrivenAt > activeMs)
            return refresh(parts, config.valid(context.overrides), input);
          return sessions
            .all()
            .map(({ name }) => ({ name, action: "leave", reason: "someone has typed in the last 10 minutes" }));
        }),
      ),

    adopt: operation("control")
      .input(inFolder.extend({ conversation: z.string().optional() }))
      .handler(({ input, context }) => turns.take("", () => adopt(parts, config.current(context.overrides), input))),

    sleep: operation("control")
      .input(trial.extend({ session: z.string() }))
      .handler(async ({ input }) => {
        const session = sessions.require(input.session);
        // An agent may report the end of a turn before it has saved that turn.
        await Bun.sleep(Math.max((views.of(session).since ?? 0) + savingMs - Date.now(), 0));
        const inUse = session.wanted === "asleep" ? undefined : whyInUse(await factsOf(session, parts));
        if (inUse)
          throw new MusterError(
            `"${session.name}" cannot sleep now: ${inUse}. To end it regardless, use \`muster stop\`.`,
          );
        if (!input.dryRun) await lifecycle.stop(session, "asleep");
        return views.of(sessions.require(session.id));
      }),

    trusted: operation("read").handler(() =>
      trust.all().map(({ dir, agent, change }) => ({ dir, agent, file: change.file })),
    ),

    trust: operation("control")
      .input(inFolder.extend({ undo: z.boolean().default(false) }))
      .handler(async ({ input }) => {
        const dir =
          input.undo && !existsSync(input.dir) ? input.dir : usableFolder(input.dir, "Give a folder that exists.");
        return { dir, agents: await (input.undo ? trust.undo({ ...input, dir }) : trust.grant({ ...input, dir })) };
      }),

    detect: operation("control").handler(() => detectAgents(parts)),
  };
}
