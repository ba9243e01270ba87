import { join } from "node:path";
import { findAgent } from "../agents/registry";
import { Turns } from "../common/async";
import { MusterError } from "../common/errors";
import { limits } from "../common/limits";
import { newId, slug } from "../common/text";
import { expandHome, type Paths } from "../config/paths";
import type { Config } from "../config/schema";
import { Git } from "../git/git";
import type { LoginEnvironment } from "../host/login-environment";
import { copyIgnored } from "../repos/copy";
import { startFor } from "../repos/remote";
import type { Repos } from "../repos/store";
import type { Change } from "../store/events";
import type { TmuxServers } from "../tmux/servers";
import { isWithin, usableFolder } from "../workspaces/folder";
import { freePorts } from "../workspaces/ports";
import type { Workspace, WorkspaceStore } from "../workspaces/store";
import { createWorktree, planWorktree, type Start, undoWorktree } from "../workspaces/worktrees";
import { checkGuardable } from "./guarding";
import type { Launcher } from "./launcher";
import { endedByShutdown } from "./plan";
import type { Recents } from "./recents";
import type { Reconciler } from "./reconciler";
import { type Session, type Spec, specSchema } from "./schema";
import type { SessionStore } from "./store";

type Parts = {
  paths: Paths;
  tmux: TmuxServers;
  sessions: SessionStore;
  workspaces: WorkspaceStore;
  reconciler: Reconciler;
  launcher: Launcher;
  recents: Recents;
  login: LoginEnvironment;
  repos: Repos;
};

export type NewSession = {
  name: string;
  spec: Spec;
  place: { tabOf: string } | { dir: string; worktree: boolean; branch?: string; start?: Start };
  /** It is made asleep, in this conversation if one is given. */
  asleepIn?: { conversationId?: string };
};

type Changes = Partial<Pick<Spec, "agent" | "autoApprove" | "model"> & { name: string; dir: string }> & {
  /** Any but "same" leaves the conversation behind. */
  start: Spec["start"] | "same";
};

function checkSpec(spec: Spec): void {
  const agent = findAgent(spec.agent);
  checkGuardable(spec);
  const unsupported = (["model", "effort", "autocompact"] as const).find(
    (option) => spec[option] !== undefined && !agent.options.includes(option),
  );
  if (unsupported)
    throw new MusterError(`The ${agent.name} agent has no ${unsupported}. Leave out --${unsupported}.`, "usage");
  const lacking = [
    spec.start !== "new" && !agent.flags?.[spec.start] && spec.start,
    spec.autoApprove && !agent.flags?.autoApprove && "auto-approve",
  ].find(Boolean);
  if (lacking) throw new MusterError(`The ${agent.name} agent has no --${lacking}. Leave that out.`, "usage");
  if (Buffer.byteLength(JSON.stringify(spec)) > limits.launchBytes) {
    throw new MusterError(
      `The arguments and variables exceed ${limits.launchBytes / 1024} KB. Send long text with --prompt.`,
      "usage",
    );
  }
}

/** What the user can do to a session. Each step changes the store, then waits for the reconciler. */
export class Lifecycle {
  private readonly turns = new Turns();

  constructor(private readonly parts: Parts) {}

  /** `alongside` commits with the session. If it cannot be launched, nothing of it is left. */
  async create(
    wish: NewSession,
    config: Config,
    alongside: (id: string, workspace: Workspace) => Change[],
  ): Promise<Session> {
    const request = await this.withStart(wish, { isOffline: false });
    // Names, branches and folders are each checked before they are taken, so makers of a worktree take turns.
    const key = "dir" in request.place && request.place.worktree ? "worktrees" : `name ${request.name}`;
    return this.turns.take(key, async () => {
      const { sessions, workspaces, recents, reconciler, login, tmux } = this.parts;
      const plan = await this.plan(request, config);
      await tmux.ready();
      const env = await login.get();
      const workspace = plan.worktree ? await createWorktree(plan.worktree, env) : plan.workspace;
      const { name, spec, asleepIn } = request;
      const id = newId("s");
      try {
        const repo = this.parts.repos.get(workspace.worktree?.gitDir);
        if (plan.worktree && workspace.worktree && repo) await copyIgnored(repo, workspace.worktree.path, env);
        this.checkNameIsFree(name);
        const session: Session = {
          id,
          name,
          workspaceId: workspace.id,
          spec,
          next: null,
          isUnread: false,
          wanted: asleepIn ? "asleep" : "running",
          launch: null,
          conversation: asleepIn?.conversationId ? { id: asleepIn.conversationId, isUsed: true } : null,
          exit: null,
          restarts: [],
        };
        sessions.save(
          session,
          { type: "session.created", agent: spec.agent, dir: workspace.dir },
          workspaces.saving(workspace),
          recents.adding(name, plan.workspace.dir, { ...spec, worktree: plan.worktree !== undefined }),
          ...alongside(id, workspace),
        );
      } catch (error) {
        if (plan.worktree) await undoWorktree(plan.worktree, env);
        throw error;
      }
      await reconciler.settle(id);
      const session = sessions.require(id);
      if (!session.exit?.isFailure) return session;
      this.forget(session);
      if (plan.worktree) await undoWorktree(plan.worktree, env);
      throw new MusterError(session.exit.reason);
    });
  }

  /** Checks a request, and says what it would make. */
  async plan(request: NewSession, config: Config) {
    const { sessions, workspaces, launcher, login, paths, repos } = this.parts;
    const { name, spec, place } = await this.withStart(request, { isOffline: true });
    checkSpec(spec);
    this.checkNameIsFree(name);
    const workspace: Workspace =
      "tabOf" in place
        ? workspaces.get(sessions.require(place.tabOf).workspaceId)
        : { id: newId("w"), dir: usableFolder(place.dir, "Create it, or choose another."), worktree: null };
    const { argv } = await launcher.prepare(spec, usableFolder(workspace.dir, "Restore it first."));
    if ("tabOf" in place || !place.worktree)
      return { workspace, argv, dir: workspace.dir, branch: workspace.worktree?.branch };
    const root = expandHome(config.worktree_dir ?? paths.worktrees);
    const wish = { ...place, dir: workspace.dir, name, root, location: config.worktree_location };
    const planned = await planWorktree(wish, await login.get());
    const needsSetup = repos.get(planned.gitDir) !== undefined;
    const worktree = { ...planned, firstPort: freePorts(workspaces.all()), needsSetup };
    return { workspace, worktree, argv, dir: join(worktree.path, worktree.subfolder), branch: worktree.branch };
  }

  async rename({ id }: Session, name: string): Promise<void> {
    const { sessions, reconciler } = this.parts;
    if (sessions.find(name)?.id !== id) this.checkNameIsFree(name);
    sessions.update(id, { name }, { type: "session.renamed" });
    await reconciler.annotate(sessions.require(id));
  }

  async stop({ id }: Session, wanted: "stopped" | "asleep" = "stopped"): Promise<void> {
    const { sessions, tmux, reconciler } = this.parts;
    // Sleep is decided on a look at the session, with nothing allowed in between.
    if (wanted === "stopped") await tmux.ready();
    if (sessions.require(id).wanted !== wanted) sessions.update(id, { wanted }, { type: `session.${wanted}` });
    await reconciler.settle(id);
  }

  async wake(id: string): Promise<void> {
    this.parts.sessions.update(id, { wanted: "running", launch: null, exit: null }, { type: "session.woken" });
    await this.parts.reconciler.settle(id);
  }

  /** Has the next restart use this spec and folder, if they are not the session's already. */
  redeclare(
    session: Session,
    { spec: declared, dir }: { spec: Spec; dir: string },
    { dryRun = false },
  ): "same" | "changed" {
    const own = this.parts.workspaces.get(session.workspaceId).dir;
    const { guard } = session.spec;
    const spec = { ...(guard && { guard }), ...declared };
    checkSpec(spec);
    const isSame = Bun.deepEquals([spec, dir], [session.spec, own]);
    const next = isSame ? null : { spec, dir, isFresh: spec.agent !== session.spec.agent || dir !== own };
    if (!dryRun && !Bun.deepEquals(next, session.next))
      this.parts.sessions.update(session.id, { next }, { type: "session.modified" });
    return isSame ? "same" : "changed";
  }

  /** What its next launch would be, with these changes on top of any that wait. Stores nothing. */
  launchWith(session: Session, { dir: wantedDir, start, ...changes }: Omit<Changes, "name">) {
    const running = { spec: session.spec, dir: this.parts.workspaces.get(session.workspaceId).dir };
    const before = session.next ?? running;
    const agent = findAgent(changes.agent ?? before.spec.agent).name;
    // One agent's model and arguments mean nothing to another.
    const { env, keepAlive, guard } = before.spec;
    const kept =
      agent === before.spec.agent
        ? before.spec
        : agent === session.spec.agent
          ? session.spec
          : { env, keepAlive, ...(guard && { guard }) };
    const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
    const realDir = usableFolder(wantedDir ?? before.dir, "Create it, or choose another.");
    // One that has been moved, with a link left behind, is still the same place.
    const dir = wantedDir === undefined ? before.dir : realDir;
    const isFresh = start !== "same" || agent !== running.spec.agent || dir !== running.dir;
    const mode = start !== "same" ? start : isFresh ? "new" : running.spec.start;
    const { model, ...rest } = { model: undefined, ...kept, ...given, agent, start: mode };
    const spec = specSchema.parse({ ...rest, ...(isFresh && { forkOf: undefined }), ...(model ? { model } : {}) });
    return { spec, dir, isFresh };
  }

  async modify(session: Session, { name = session.name, ...changes }: Changes): Promise<void> {
    const { sessions, launcher, recents, reconciler } = this.parts;
    const { id } = session;
    const { spec, dir, isFresh } = this.launchWith(session, changes);
    checkSpec(spec);
    this.workspaceFor(session, dir);
    await launcher.prepare(spec, dir);

    if (sessions.find(name)?.id !== id) this.checkNameIsFree(name);
    sessions.update(
      id,
      { name, next: isFresh || !Bun.deepEquals(spec, session.spec) ? { spec, dir, isFresh } : null },
      { type: "session.modified" },
      recents.adding(name, dir, { ...spec, worktree: false }),
    );
    await reconciler.annotate(sessions.require(id));
  }

  async restart(session: Session): Promise<void> {
    const restart = await this.prepareRestart(session);
    await restart();
  }

  /** Does all the waiting that precedes a restart. What it returns acts at once, so a last look can come between. */
  async prepareRestart(session: Session): Promise<() => Promise<void>> {
    const { sessions, workspaces, reconciler, launcher, tmux } = this.parts;
    const { id, next } = session;
    const spec = next?.spec ?? session.spec;
    const dir = usableFolder(
      next?.dir ?? workspaces.get(session.workspaceId).dir,
      "Restore it, then restart the session.",
    );
    // A running agent is not ended for a launch that is bound to fail.
    await launcher.prepare(spec, dir, next?.isFresh ? null : session.conversation);
    await tmux.ready();
    return async () => {
      const workspace = this.workspaceFor(sessions.require(id), next?.dir);
      const changes = { spec, workspaceId: workspace.id, next: null, ...(next?.isFresh && { conversation: null }) };
      sessions.update(
        id,
        { ...changes, wanted: "running", launch: null, exit: null, restarts: [] },
        { type: "session.restarting" },
        workspaces.saving(workspace),
      );
      await reconciler.settle(id);
      const { exit } = sessions.require(id);
      if (exit?.isFailure) throw new MusterError(exit.reason);
    };
  }

  /** For after a reboot: sessions that the shutdown ended are wanted again. */
  forgiveShutdown(daemonEndedAt: number): void {
    const { sessions } = this.parts;
    for (const session of sessions.all()) {
      if (endedByShutdown(session, daemonEndedAt))
        sessions.update(session.id, { exit: null }, { type: "session.revived" });
    }
  }

  /** Takes a session that has no process out of the store, and its workspace with the last tab. */
  forget(session: Session): void {
    const { sessions, workspaces } = this.parts;
    if (!sessions.get(session.id)) return;
    const isLastTab = sessions.tabsOf(session.workspaceId).length === 1;
    sessions.delete(session, ...(isLastTab ? [workspaces.deleting(session.workspaceId)] : []));
  }

  /** A worktree of an added repository starts from its base. A fork stays at the commit that it knows. */
  private async withStart(request: NewSession, how: { isOffline: boolean }): Promise<NewSession> {
    const { repos, login } = this.parts;
    const { name, spec, place } = request;
    if ("tabOf" in place || !place.worktree || place.start || spec.forkOf || repos.all().length === 0) return request;
    const env = await login.get();
    const repo = repos.get(await new Git(place.dir, env).commonDir());
    return {
      ...request,
      place: { ...place, start: repo && (await startFor(repo, place.branch ?? slug(name), env, how)) },
    };
  }

  /** The workspace that a session would have in `dir`. Its own, if that takes no other tab along. */
  private workspaceFor({ workspaceId }: Session, dir: string | undefined): Workspace {
    const own = this.parts.workspaces.get(workspaceId);
    if (dir === undefined || dir === own.dir) return own;
    if (this.parts.sessions.tabsOf(workspaceId).length > 1) return { id: newId("w"), dir, worktree: null };
    if (own.worktree && !isWithin(dir, own.worktree.path))
      throw new MusterError("That would leave its worktree behind. Keep the path, or start another session there.");
    return { ...own, dir };
  }

  private checkNameIsFree(name: string): void {
    if (this.parts.sessions.find(name))
      throw new MusterError(`A session called "${name}" already exists. Choose another name.`);
  }
}
