import { findAgent } from "../agents/registry";
import { MusterError, messageOf } from "../common/errors";
import type { LiveConfig } from "../config/live";
import { expandHome } from "../config/paths";
import type { Config } from "../config/schema";
import type { Launcher } from "../sessions/launcher";
import type { Lifecycle } from "../sessions/lifecycle";
import { type Session, specSchema } from "../sessions/schema";
import type { Versions } from "../sessions/versions";
import { usableFolder } from "../workspaces/folder";
import type { WorkspaceStore } from "../workspaces/store";
import { type FactParts, factsOf } from "./facts";
import { type Facts, type Refresh, refreshOf, upToDate } from "./plan";

export type RefreshParts = FactParts & {
  config: LiveConfig;
  workspaces: WorkspaceStore;
  lifecycle: Lifecycle;
  launcher: Launcher;
  versions: Versions;
};

export type Outcome = { name: string; action: Refresh["action"] | "failed"; reason: string };

/** One session's failure does not keep the others from their turn. */
const attempt = (name: string, task: () => Promise<Refresh>): Promise<Outcome> =>
  task().then(
    (refresh) => ({ name, ...refresh }),
    (error) => ({ name, action: "failed", reason: messageOf(error) }),
  );

/** The arguments with which an agent can be driven from its maker's app under that name. */
export function remoteControlArgs(agent: string, name: string | false): string[] {
  const { remoteControl } = findAgent(agent).flags ?? {};
  if (name && !remoteControl) throw new MusterError(`${agent} has no remote control. Take out remote_control.`);
  return (name && remoteControl?.(name)) || [];
}

function declaredIn(settings: Config) {
  return settings.sessions.map(({ name, dir, agent = settings.default_agent, remote_control, ...rest }) => ({
    name,
    dir: expandHome(dir),
    spec: () =>
      specSchema.parse({
        ...rest,
        args: [...remoteControlArgs(agent, remote_control && name), ...rest.args],
        agent: findAgent(agent).name,
        keepAlive: true,
      }),
  }));
}

/** Makes a declared session if it is missing. If its declaration has changed, that waits for its next restart. */
async function declare(
  parts: RefreshParts,
  settings: Config,
  declared: ReturnType<typeof declaredIn>[number],
  dryRun: boolean,
) {
  const { sessions, lifecycle } = parts;
  const { name, dir } = declared;
  const [session, spec] = [sessions.find(name), declared.spec()];
  if (session)
    return lifecycle.redeclare(session, { spec, dir: usableFolder(dir, "Fix its dir in the config.") }, { dryRun });
  const request = { name, spec, place: { dir, worktree: false } };
  await (dryRun ? lifecycle.plan(request, settings) : lifecycle.create(request, settings, () => []));
  return "created";
}

const created: Refresh = { action: "create", reason: "it is declared in the config" };

/** Starts every declared session that is not running. */
export async function bringUp(
  parts: RefreshParts,
  settings: Config,
  { dryRun }: { dryRun: boolean },
): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const declared of declaredIn(settings)) {
    const outcome = attempt(declared.name, async () => {
      if ((await declare(parts, settings, declared, dryRun)) === "created") return created;
      const session = parts.sessions.require(declared.name);
      if (session.wanted === "asleep") return { action: "leave", reason: "it is asleep" };
      if (session.wanted === "running" && !session.exit) return { action: "leave", reason: "it is running" };
      if (!dryRun) await parts.lifecycle.restart(session);
      return { action: "restart", reason: "it was not running" };
    });
    outcomes.push(await outcome);
  }
  return outcomes;
}

/** What is out of date in a running session. */
async function changeIn(session: Session, { launcher, workspaces, versions }: RefreshParts, since: number) {
  const { launch, spec, next } = session;
  if (!launch || session.exit || session.wanted !== "running") return undefined;
  if (next) return "it has changes that wait for a restart";
  const { signature, argv, env } = await launcher.prepare(
    spec,
    workspaces.get(session.workspaceId).dir,
    session.conversation,
  );
  if (signature !== launch.signature) return "its program or launch settings have changed";
  const version = launch.version && (await versions.of(argv[0] ?? "", env, { since }));
  return version && version !== launch.version ? `it runs ${launch.version}, and ${version} is installed` : undefined;
}

/** Preparing takes a while, in which the user may act, so `isDue` is asked at the last moment. Says whether it restarted. */
export async function restartIfStill(
  isDue: (facts: Facts) => boolean,
  session: Session,
  parts: RefreshParts,
  next = session.next,
): Promise<boolean> {
  const restart = await parts.lifecycle.prepareRestart({ ...session, next });
  const facts = await factsOf(session, parts);
  const now = parts.sessions.require(session.id);
  if (!isDue(facts) || now.launch?.id !== session.launch?.id || now.next !== session.next) return false;
  await restart();
  return true;
}

export async function refresh(
  parts: RefreshParts,
  settings: Config,
  { dryRun }: { dryRun: boolean },
): Promise<Outcome[]> {
  const { sessions, views } = parts;
  const startedAt = Date.now();
  const existing = sessions.all();
  const outcomes: Outcome[] = [];
  const redeclared = new Set<string>();
  for (const declared of declaredIn(settings)) {
    const outcome = await attempt(declared.name, async () => {
      const result = await declare(parts, settings, declared, dryRun);
      if (result === "changed") redeclared.add(declared.name);
      return result === "created" ? created : { action: "leave", reason: "" };
    });
    if (outcome.action !== "leave") outcomes.push(outcome);
  }
  for (const { id, name } of existing) {
    const outcome = attempt(name, async () => {
      const change = redeclared.has(name)
        ? "its declaration has changed"
        : await changeIn(sessions.require(id), parts, startedAt);
      const { status, contextTokens } = views.of(sessions.require(id));
      const limit = settings.fresh_context_tokens;
      const isOversized = limit > 0 && (contextTokens ?? 0) > limit;
      // The facts cost a list of every process.
      if (status === "idle" && !change && !isOversized) return upToDate;
      const facts = await factsOf(sessions.require(id), parts);
      const session = sessions.require(id);
      const wanted = { change, isOversized, minIdleMs: settings.refresh_idle_minutes * 60_000 };
      const planned = refreshOf(facts, wanted);
      if (dryRun || planned.action === "leave") return planned;
      const isDue = (latest: Facts) => refreshOf(latest, wanted).action === planned.action;
      // Not stored as a pending change, which would cost the conversation later if this restart is called off.
      const next = planned.action === "fresh" ? parts.lifecycle.launchWith(session, { start: "new" }) : session.next;
      const isRestarted = await restartIfStill(isDue, session, parts, next);
      return isRestarted ? planned : { action: "leave", reason: "it was used or changed meanwhile" };
    });
    outcomes.push(await outcome);
  }
  return outcomes;
}
