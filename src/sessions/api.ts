import { z } from "zod";
import { findAgent } from "../agents/registry";
import { operation, timeoutSeconds } from "../api/operation";
import type { Topic } from "../common/async";
import { startModes, worktreeFates } from "../common/choices";
import { MusterError } from "../common/errors";
import { grants } from "../common/guard";
import { statuses } from "../common/status";
import type { LiveConfig } from "../config/live";
import { argument } from "../config/values";
import type { Change } from "../store/events";
import type { Panes } from "../tmux/panes";
import type { Directory } from "./directory";
import type { Lifecycle, NewSession } from "./lifecycle";
import type { Monitor } from "./monitor";
import type { Recents } from "./recents";
import type { Remover } from "./remover";
import { printableName, type Session, specSchema } from "./schema";
import type { SessionStore } from "./store";
import type { SessionViews } from "./views";

type Parts = {
  config: LiveConfig;
  panes: Panes;
  sessions: SessionStore;
  directory: Directory;
  lifecycle: Lifecycle;
  remover: Remover;
  recents: Recents;
  monitor: Monitor;
  views: SessionViews;
  /** The message queue, which is built on top of sessions. */
  queue: {
    changed: Topic;
    isDelivering(sessionId: string): boolean;
    /** Checks a first prompt, and returns how to queue it with its session. */
    firstPrompt(text: string): (sessionId: string) => Change;
  };
};

const named = z.object({ session: z.string() });
const changing = named.extend({ dryRun: z.boolean().default(false) });

const newSession = specSchema
  .omit({ forkOf: true, guard: true })
  .partial({ agent: true })
  .extend({
    name: printableName,
    /** Guards the session. Empty means that it only reads. */
    may: z.array(z.enum(grants)).optional(),
    prompt: z.string().optional(),
    place: z.union([
      z.object({ tabOf: z.string() }),
      z.object({ dir: argument.startsWith("/"), worktree: z.boolean().default(false), branch: argument.optional() }),
    ]),
  });

export function sessionApi({
  config,
  panes,
  sessions,
  directory,
  lifecycle,
  remover,
  recents,
  monitor,
  views,
  queue,
}: Parts) {
  const view = ({ id }: Session) => views.of(sessions.require(id));

  function readRequest(
    { name, place, prompt, agent, may, ...spec }: z.output<typeof newSession>,
    overrides: Record<string, string>,
  ) {
    const settings = config.current(overrides);
    const request: NewSession = {
      name,
      place,
      spec: { ...spec, agent: findAgent(agent ?? settings.default_agent).name, ...(may && { guard: { may } }) },
    };
    return { request, settings, firstPrompt: prompt === undefined ? undefined : queue.firstPrompt(prompt) };
  }

  function runningPane(session: Session) {
    const pane = view(session).pid === null ? undefined : panes.get(session.id);
    if (!pane) throw new MusterError(`"${session.name}" is not running. Start it with \`muster restart\`.`);
    return pane;
  }

  const change = (doing: string, act: (session: Session) => Promise<void>) =>
    operation("control")
      .input(changing)
      .handler(async ({ input }) => {
        const session = sessions.require(input.session);
        if (!input.dryRun) await views.during(doing, [session], () => act(session));
        return view(session);
      });

  return {
    recents: operation("read").handler(() => recents.all()),

    forgetRecent: operation("control")
      .input(z.object({ id: z.int() }))
      .handler(({ input }) => recents.delete(input.id)),

    /** What the next restart will use. */
    choices: operation("control")
      .input(named)
      .handler(({ input }) => {
        const session = sessions.require(input.session);
        const { next } = session;
        const { agent, start, autoApprove, model } = next?.spec ?? session.spec;
        return {
          agent,
          start: next?.isFresh ? start : ("same" as const),
          autoApprove,
          model,
          dir: next?.dir ?? view(session).dir,
        };
      }),

    /** The name changes at once, and the rest at the next restart. An empty model means the agent's own choice. */
    modify: operation("control")
      .input(
        named.extend({
          name: printableName.optional(),
          dir: argument.startsWith("/").optional(),
          agent: z.string().optional(),
          start: z.enum(["same", ...startModes]).default("same"),
          autoApprove: z.boolean().optional(),
          model: z.union([z.literal(""), specSchema.shape.model]).optional(),
        }),
      )
      .handler(async ({ input: { session: wanted, ...changes } }) => {
        const session = sessions.require(wanted);
        await lifecycle.modify(session, changes);
        return view(session);
      }),

    mark: operation("control")
      .input(named.extend({ isUnread: z.boolean() }))
      .handler(({ input }) => sessions.markUnread(sessions.require(input.session).id, input.isUnread)),

    create: operation("control")
      .input(newSession)
      .handler(async ({ input, context }) => {
        const { request, settings, firstPrompt } = readRequest(input, context.overrides);
        const session = await lifecycle.create(request, settings, (id) => (firstPrompt ? [firstPrompt(id)] : []));
        return { session: view(session), warning: config.problem };
      }),

    plan: operation("control")
      .input(newSession)
      .handler(async ({ input, context }) => {
        const { request, settings } = readRequest(input, context.overrides);
        const { argv, dir, branch } = await lifecycle.plan(request, settings);
        return { name: request.name, agent: request.spec.agent, dir, branch: branch ?? null, argv };
      }),

    /** A new session whose conversation starts as a copy of this one's: a tab beside it, or in a worktree of its own. */
    fork: operation("control")
      .input(
        changing.extend({
          name: printableName,
          worktree: z.boolean().default(false),
          branch: argument.optional(),
          prompt: z.string().optional(),
        }),
      )
      .handler(async ({ input: { name, worktree, branch, prompt, dryRun, ...input }, context }) => {
        const original = sessions.require(input.session);
        const { spec, conversation } = original;
        if (!findAgent(spec.agent).flags?.fork)
          throw new MusterError(`${spec.agent} cannot fork a conversation. Start a new session instead.`);
        if (!conversation?.isUsed)
          throw new MusterError(`"${original.name}" has no conversation to fork yet. Send it a prompt first.`);
        const place = worktree ? { dir: view(original).dir, worktree, branch } : { tabOf: original.id };
        const request = { name, place, spec: { ...spec, start: "new" as const, forkOf: conversation.id } };
        const [settings, firstPrompt] = [
          config.current(context.overrides),
          prompt === undefined ? undefined : queue.firstPrompt(prompt),
        ];
        if (dryRun) return { name, dir: (await lifecycle.plan(request, settings)).dir };
        return view(await lifecycle.create(request, settings, (id) => (firstPrompt ? [firstPrompt(id)] : [])));
      }),

    rename: operation("control")
      .input(named.extend({ name: printableName }))
      .handler(async ({ input }) => {
        const session = sessions.require(input.session);
        await lifecycle.rename(session, input.name);
        return view(session);
      }),

    stop: change("stopping", (session) => lifecycle.stop(session)),
    restart: change("restarting", (session) => lifecycle.restart(session)),

    remove: operation("control")
      .input(
        changing.extend({
          tabs: z.union([z.literal("all"), z.array(z.string())]).default([]),
          worktree: z.enum(worktreeFates).default("remove"),
        }),
      )
      .handler(({ input }) => {
        const session = sessions.require(input.session);
        const going = sessions
          .tabsOf(session.workspaceId)
          .filter(({ id }) => id === session.id || input.tabs === "all" || input.tabs.includes(id));
        return views.during("killing", input.dryRun ? [] : going, () => remover.remove(session, { ...input, going }));
      }),

    wait: operation("read")
      .input(named.extend({ statuses: z.array(z.enum(statuses)).min(1), timeoutSeconds }))
      .handler(async ({ input, signal }) => {
        const { id, name } = directory.require(input.session);
        const look = () => {
          const session = sessions.get(id);
          return session ? views.of(session) : directory.remote(id);
        };
        const isDone = () => {
          const { status, remote } = look() ?? {};
          const isAboutToWork = status === "idle" && (remote?.isDelivering || queue.isDelivering(id));
          return !status || (input.statuses.includes(status) && !isAboutToWork);
        };
        const timeoutMs = input.timeoutSeconds && input.timeoutSeconds * 1000;
        const reached = await views.changed
          .or(queue.changed)
          .or(directory.changed)
          .until(isDone, { timeoutMs, signal });
        const session = look();
        if (!session) throw new MusterError(`"${name}" was removed while waiting for it.`);
        return { reached, session };
      }),

    /** Finds a session, and fails if it has no process to attach to. */
    running: operation("control")
      .input(named)
      .handler(({ input }) => {
        const session = sessions.require(input.session);
        return { id: session.wanted === "asleep" ? session.id : runningPane(session).session };
      }),

    /** Switches a terminal that is already attached, which is quicker than attaching anew. */
    show: operation("control")
      .input(named.extend({ clientPid: z.int() }))
      .handler(({ input }) => panes.show(runningPane(sessions.require(input.session)), input.clientPid)),

    hook: operation("report")
      .input(z.object({ sessionId: z.string(), launchId: z.string(), at: z.number(), payload: z.unknown() }))
      .handler(async ({ input, context: { caller } }) => {
        if (caller.kind === "session" && caller.sessionId !== input.sessionId)
          throw new MusterError("A session may report only on itself.");
        return monitor.report(input);
      }),
  };
}
