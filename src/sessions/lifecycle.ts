import { join } from "node:path";
import { findAgent } from "../agents/registry";
import { Turns } from "../common/async";
import { MusterError } from "../common/errors";
import { limits } from "../common/limits";
import { newId } from "../common/text";
import { expandHome, type Paths } from "../config/paths";
import type { Config } from "../config/schema";
import type { LoginEnvironment } from "../host/login-environment";
import type { Change } from "../store/events";
import type { TmuxServers } from "../tmux/servers";
import { usableFolder } from "../workspaces/folder";
import type { Workspace, WorkspaceStore } from "../workspaces/store";
import { createWorktree, planWorktree, reasonToKeep, removeWorktree, undoWorktree } from "../workspaces/worktrees";
import type { Launcher } from "./launcher";
import { endedByShutdown } from "./plan";
import type { Reconciler } from "./reconciler";
import type { Session, Spec } from "./schema";
import type { SessionStore } from "./store";

type Parts = {
  paths: Paths;
  tmux: TmuxServers;
  sessions: SessionStore;
  workspaces: WorkspaceStore;
  reconciler: Reconciler;
  launcher: Launcher;
  login: LoginEnvironment;
};

export type NewSession = {
  name: string;
  spec: Spec;
  place: { tabOf: string } | { dir: string; worktree: boolean; branch?: string };
};

export type Removal = {
  id: string;
  name: string;
  worktree: { path: string; branch: string; keptBecause: string | null } | null;
};

function checkSpec(spec: Spec): void {
  const agent = findAgent(spec.agent);
  const unsupported = (["model", "effort"] as const).find(
    (option) => spec[option] !== undefined && !agent.options.includes(option),
  );
  if (unsupported)
    throw new MusterError(`The ${agent.name} agent has no ${unsupported}. Leave out --${unsupported}.`, "usage");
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
  create(request: NewSession, config: Config, alongside: (id: string) => Change[]): Promise<Session> {
    // Names, branches and folders are each checked before they are taken, so makers of a worktree take turns.
    const key = "dir" in request.place && request.place.worktree ? "worktrees" : `name ${request.name}`;
    return this.turns.take(key, async () => {
      const { sessions, workspaces, reconciler, login, tmux } = this.parts;
      const plan = await this.plan(request, config);
      await tmux.ready();
      const env = await login.get();
      const workspace = plan.worktree ? await createWorktree(plan.worktree, env) : plan.workspace;
      const { name, spec } = request;
      const id = newId("s");
      try {
        this.checkNameIsFree(name);
        const session: Session = {
          id,
          name,
          workspaceId: workspace.id,
          spec,
          wanted: "running",
          launch: null,
          conversation: null,
          exit: null,
          restarts: [],
        };
        sessions.save(
          session,
          { type: "session.created", agent: spec.agent, dir: workspace.dir },
          workspaces.adding(workspace),
          ...alongside(id),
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
  async plan({ name, spec, place }: NewSession, config: Config) {
    const { sessions, workspaces, launcher, login, paths } = this.parts;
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
    const worktree = await planWorktree({ dir: workspace.dir, name, branch: place.branch, root }, await login.get());
    return { workspace, worktree, argv, dir: join(worktree.path, worktree.subfolder), branch: worktree.branch };
  }

  async rename({ id }: Session, name: string): Promise<void> {
    const { sessions, reconciler } = this.parts;
    if (sessions.find(name)?.id !== id) this.checkNameIsFree(name);
    sessions.update(id, { name }, { type: "session.renamed" });
    await reconciler.annotate(sessions.require(id));
  }

  async stop({ id, wanted }: Session): Promise<void> {
    await this.parts.tmux.ready();
    if (wanted !== "stopped") this.parts.sessions.update(id, { wanted: "stopped" }, { type: "session.stopped" });
    await this.parts.reconciler.settle(id);
  }

  async restart({ id, spec, workspaceId, conversation }: Session): Promise<void> {
    const { sessions, workspaces, reconciler, launcher, tmux } = this.parts;
    // A running agent is not ended for a launch that is bound to fail.
    await launcher.prepare(
      spec,
      usableFolder(workspaces.get(workspaceId).dir, "Restore it, then restart the session."),
      conversation,
    );
    await tmux.ready();
    sessions.update(id, { wanted: "running", launch: null, exit: null, restarts: [] }, { type: "session.restarting" });
    await reconciler.settle(id);
    const { exit } = sessions.require(id);
    if (exit?.isFailure) throw new MusterError(exit.reason);
  }

  remove(session: Session, { dryRun }: { dryRun: boolean }): Promise<Removal> {
    const { sessions, workspaces, login } = this.parts;
    const { id, name, workspaceId } = session;
    return this.turns.take(`workspace ${workspaceId}`, async () => {
      // The agent ends first, so that what it writes on the way out is seen.
      if (!dryRun) await this.stop(sessions.require(id));
      const { worktree } = workspaces.get(workspaceId);
      const isLastTab = this.tabsOf(workspaceId).length === 1;
      if (!dryRun) this.forget(session);
      if (!worktree || !isLastTab) return { id, name, worktree: null };

      const env = await login.get();
      const others = workspaces.all().filter((other) => other.id !== workspaceId);
      const keptBecause =
        (await reasonToKeep(worktree, others, env)) ?? (dryRun ? undefined : await removeWorktree(worktree, env));
      return { id, name, worktree: { path: worktree.path, branch: worktree.branch, keptBecause: keptBecause ?? null } };
    });
  }

  /** For after a reboot: sessions that the shutdown ended are wanted again. */
  forgiveShutdown(daemonEndedAt: number): void {
    const { sessions } = this.parts;
    for (const session of sessions.all()) {
      if (endedByShutdown(session, daemonEndedAt))
        sessions.update(session.id, { exit: null }, { type: "session.revived" });
    }
  }

  private tabsOf(workspaceId: string): Session[] {
    return this.parts.sessions.all().filter((session) => session.workspaceId === workspaceId);
  }

  private forget(session: Session): void {
    const { sessions, workspaces } = this.parts;
    const isLastTab = this.tabsOf(session.workspaceId).length === 1;
    sessions.delete(session, ...(isLastTab ? [workspaces.deleting(session.workspaceId)] : []));
  }

  private checkNameIsFree(name: string): void {
    if (this.parts.sessions.find(name))
      throw new MusterError(`A session called "${name}" already exists. Choose another name.`);
  }
}
