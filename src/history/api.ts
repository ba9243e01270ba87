import { existsSync } from "node:fs";
import { z } from "zod";
import { operation } from "../api/operation";
import { Topic } from "../common/async";
import { iso } from "../common/clock";
import { MusterError } from "../common/errors";
import { groupings, midnightOf } from "../common/periods";
import { harmless } from "../common/text";
import type { LiveConfig } from "../config/live";
import type { Paths } from "../config/paths";
import { type AdoptParts, adopt } from "../upkeep/adopt";
import type { History } from ".";
import { readOnly } from "./index-file";
import { paceReader } from "./pace";
import type { Progress } from "./scan";
import { search } from "./search";
import type { StintParts } from "./stints";

type Parts = AdoptParts &
  Pick<StintParts, "db"> &
  Parameters<typeof paceReader>[0] & { history: History; config: LiveConfig; paths: Paths };

const period = z.object({ days: z.int().min(1).max(3660).default(30) });

export function historyApi(parts: Parts) {
  const { history, config, paths, sessions, db } = parts;
  const pace = paceReader(parts);
  const holderOf = (conversation: string) =>
    sessions.all().find((session) => session.conversation?.id === conversation);

  async function impact(days: number) {
    await history.ensure();
    const since = midnightOf(Date.now(), days - 1);
    return { since: iso(since), ...(await history.ask("impact", { since, prices: config.current().prices })) };
  }

  return {
    /** Brings the index up to date, which the operations below do not. It tells how many bytes have been read, of how many. */
    scan: operation("read").handler(async function* () {
      const stepped = new Topic();
      let [latest, isOver]: [Progress | undefined, boolean] = [undefined, false];
      const unsubscribe = history.progressed.on((progress) => {
        latest = progress;
        stepped.emit();
      });
      const scanning = history.scan();
      void Promise.allSettled([scanning]).then(() => {
        isOver = true;
        unsubscribe();
        stepped.emit();
      });
      while ((await stepped.until(() => isOver || latest !== undefined)) && !isOver) {
        const progress = latest as unknown as Progress;
        latest = undefined;
        yield { ...progress, unread: [] as string[] };
      }
      yield { done: 0, total: 0, ...(await scanning) };
    }),

    /** It covers conversations that were held outside Muster too, so it is for the user alone. */
    search: operation("control")
      .input(z.object({ words: z.string().max(500), limit: z.int().min(1).max(200).default(20) }))
      .handler(async ({ input }) => {
        await history.ensure();
        using index = readOnly(paths.history);
        const lastName = db.query<{ session: string }, [string]>(
          "SELECT session FROM stints WHERE conversation = ? ORDER BY at DESC",
        );
        return search(index, input.words, input.limit).map(({ at, before, match, after, ...hit }) => {
          const holder = holderOf(hit.conversation);
          const words = { before: harmless(before), match: harmless(match), after: harmless(after) };
          return {
            ...hit,
            ...words,
            at: iso(at),
            session: holder?.name ?? lastName.get(hit.conversation)?.session ?? null,
            sessionId: holder?.id ?? null,
          };
        });
      }),

    /** The session that has this conversation. If none has, one is made for it, asleep. */
    open: operation("control")
      .input(z.object({ conversation: z.string().min(8, "must be a hit's number, or a conversation's id") }))
      .handler(async ({ input, context }) => {
        await history.ensure();
        using index = readOnly(paths.history);
        const [found, other] = index
          .query<{ agent: string; name: string; dir: string | null }, [string]>(
            "SELECT * FROM conversations WHERE substr(name, 1, length(?1)) = ?1",
          )
          .all(input.conversation);
        if (!found || other)
          throw new MusterError(
            `${other ? "Several conversations' ids start" : "No conversation's id starts"} like that. Search again with --open and a hit's number, or take the whole id from \`muster search --json\`.`,
          );
        const { agent, name: conversation, dir } = found;
        if (!holderOf(conversation)) {
          if (!dir || !existsSync(dir))
            throw new MusterError(
              `Its folder${dir ? `, ${dir},` : ""} is gone, and an agent resumes only there. \`muster trash ls\` may have it.`,
            );
          await adopt(parts, config.current(context.overrides), { dir, agent, conversation, dryRun: false });
        }
        const { id = "", name = "" } = holderOf(conversation) ?? {};
        return { id, name };
      }),

    impact: operation("read")
      .input(period)
      .handler(({ input }) => impact(input.days)),

    csv: operation("read")
      .input(period.extend({ by: z.enum(groupings) }))
      .handler(async ({ input }) => {
        const [{ by }, { stringify }] = await Promise.all([impact(input.days), import("csv-stringify/sync")]);
        const columns = [
          input.by,
          "requests",
          "input",
          "output",
          "cache_read",
          "cache_write",
          "cost_usd",
          "unpriced_tokens",
          "agent_seconds",
          "waiting_seconds",
        ];
        const rows = by[input.by].map(
          ({ name, requests, input, output, cacheRead, cacheWrite, cost, unpriced, agentMs, waitingMs }) => [
            ...[
              name,
              requests,
              input,
              output,
              cacheRead,
              cacheWrite,
              unpriced > 0 && cost === 0 ? "" : Number(cost.toFixed(6)),
              unpriced,
            ],
            ...[agentMs, waitingMs].map((ms) => Math.round(ms / 1000)),
          ],
        );
        return stringify([columns, ...rows], { escape_formulas: true });
      }),

    /** Null if no repository has a forge. */
    pace: operation("read")
      .input(period)
      .handler(({ input }) => pace(midnightOf(Date.now(), input.days - 1))),
  };
}
