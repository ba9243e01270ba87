import { Timers, Turns } from "../common/async";
import type { Git } from "../git/git";
import { withScratch } from "../git/scratch";
import type { Log } from "../host/log";
import type { LoginEnvironment } from "../host/login-environment";
import type { WorkspaceNotes } from "../sessions/schema";
import type { SessionStore } from "../sessions/store";
import type { SessionViews } from "../sessions/views";
import type { EventLog } from "../store/events";
import { forkPoint, includeUntracked } from "../workspaces/changes";
import type { Workspace, WorkspaceStore } from "../workspaces/store";

type Parts = {
  sessions: SessionStore;
  workspaces: WorkspaceStore;
  views: SessionViews;
  login: LoginEnvironment;
  events: EventLog;
  log: Log;
};

const afterTurnMs = 1000;
const afterStartMs = 5000;
const mostFiles = 10;

/** Warns, after each turn, of worktrees of one repository whose changes, committed or not, could not both be merged. */
export function followOverlaps({ sessions, workspaces, views, login, events, log }: Parts): void {
  const changedFiles = new Map<string, Set<string>>();
  const clashes = new Map<string, Map<string, string[]>>();
  const timers = new Timers();
  const turns = new Turns();

  function show(id: string): void {
    const conflictsWith = [...(clashes.get(id) ?? [])].flatMap(([other, files]): WorkspaceNotes["conflictsWith"] => {
      const name = sessions.tabsOf(other)[0]?.name;
      return name ? [{ name, files: files.slice(0, mostFiles) }] : [];
    });
    views.annotate(id, { conflictsWith });
  }

  function note(id: string, other: string, files: string[]): void {
    const known = clashes.get(id) ?? new Map<string, string[]>();
    if (files.length > 0) known.set(other, files);
    else known.delete(other);
    if (known.size > 0) clashes.set(id, known);
    else clashes.delete(id);
    show(id);
  }

  /** Reads only names, since a changed file may be huge. */
  async function survey(git: Git, workspace: Workspace): Promise<Set<string>> {
    await includeUntracked(git);
    const { commit } = await forkPoint(git, workspace);
    const names = await git.run("diff", "--name-only", "--no-renames", "-z", commit, "--");
    const files = new Set(names.split("\0").slice(0, -1));
    changedFiles.set(workspace.id, files);
    return files;
  }

  /** Its commit, with these files as they are now. */
  async function snapshot(git: Git, files: Set<string>): Promise<string> {
    await git.fed([...files].join("\0")).run("update-index", "--add", "--remove", "--replace", "-z", "--stdin");
    return git.commitTree((await git.run("write-tree")).trim(), "HEAD");
  }

  async function clashBetween(own: Git, files: Set<string>, other: Git, workspace: Workspace): Promise<string[]> {
    const shared = (await survey(other, workspace)).intersection(files);
    if (shared.size === 0) return [];
    const [ours, theirs] = await Promise.all([snapshot(own, shared), snapshot(other, shared)]);
    return (await own.conflictsBetween(ours, theirs)).filter((file) => shared.has(file));
  }

  async function compare(id: string): Promise<void> {
    const own = workspaces.has(id) ? workspaces.get(id) : undefined;
    const others = workspaces
      .all()
      .filter((other) => other !== own && other.worktree && other.worktree.gitDir === own?.worktree?.gitDir);
    if (!own || others.length === 0) return;
    await withScratch(await login.get(), async (open) => {
      const git = await open(own.dir);
      if (!git) return;
      const files = await survey(git, own);
      for (const other of others) {
        // Only a pair that has changed the same file is worth a trial merge.
        const mayClash = files.size > 0 && !changedFiles.get(other.id)?.isDisjointFrom(files);
        const otherGit = mayClash ? await open(other.dir) : undefined;
        const both = otherGit ? await clashBetween(git, files, otherGit, other).catch(() => []) : [];
        if (both.length === 0 && !clashes.has(id)) continue;
        note(id, other.id, both);
        note(other.id, id, both);
      }
    });
  }

  function compareIn(delayMs: number, { id, worktree }: Workspace): void {
    const failed = (error: unknown) =>
      log.debug("could not compare a worktree", { workspaceId: id, cause: String(error) });
    if (worktree) timers.set(id, delayMs, () => turns.take("", () => compare(id)).catch(failed));
  }

  for (const workspace of workspaces.all()) compareIn(afterStartMs, workspace);
  views.statusChanged.on(({ id, from, to }) => {
    const session = sessions.get(id);
    if (session && from === "working" && to === "idle") compareIn(afterTurnMs, workspaces.get(session.workspaceId));
  });
  // A turn may be over between two looks at the screen.
  events.published.on(({ type, sessionId }) => {
    const session = type === "message.delivered" ? sessions.get(String(sessionId)) : undefined;
    if (session && views.of(session).status === "idle") compareIn(afterTurnMs, workspaces.get(session.workspaceId));
  });
  // A row may have gone, or have another name.
  sessions.changed.on(() => [...clashes.keys()].map(show));
}
