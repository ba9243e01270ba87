import type { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { Topic } from "../common/async";
import { MusterError, messageOf } from "../common/errors";
import { firstFree, newId, oneLine } from "../common/text";
import type { Paths } from "../config/paths";
import { Git } from "../git/git";
import type { LoginEnvironment } from "../host/login-environment";
import type { MessageStore } from "../messages/store";
import type { Lifecycle } from "../sessions/lifecycle";
import type { Reconciler } from "../sessions/reconciler";
import type { Remover } from "../sessions/remover";
import type { Session } from "../sessions/schema";
import type { Setups } from "../sessions/setups";
import type { SessionStore } from "../sessions/store";
import type { SessionViews } from "../sessions/views";
import { Documents, documentMigrations } from "../store/documents";
import type { EventLog } from "../store/events";
import { usableFolder } from "../workspaces/folder";
import { freePorts } from "../workspaces/ports";
import {
  discard,
  hasSnapshot,
  type Shelf,
  setAsideHalfRestored,
  stow,
  surveyOf,
  unstow,
  whyUnstowable,
} from "../workspaces/snapshot";
import type { Workspace, WorkspaceStore } from "../workspaces/store";
import { remakeWorktree, type Worktree } from "../workspaces/worktrees";

export const trashMigrations = documentMigrations("trash");

type Parts = {
  db: Database;
  paths: Paths;
  events: EventLog;
  login: LoginEnvironment;
  sessions: SessionStore;
  workspaces: WorkspaceStore;
  messages: MessageStore;
  views: SessionViews;
  lifecycle: Lifecycle;
  reconciler: Reconciler;
  remover: Remover;
  setups: Setups;
};

type Entry = {
  id: string;
  at: number;
  workspace: Workspace;
  sessions: Session[];
  /** Messages that were still queued, and are queued again on a restore. */
  messageIds: string[];
  /** The first of the files that only its snapshot holds. */
  unsaved: string[];
  unsavedCount: number;
  dropped: string[];
  /** Why its worktree stays where it was. */
  keptBecause: string | null;
};

const mostListed = 20;

const present = ({ id, at, workspace, sessions, messageIds: _, ...rest }: Entry) => ({
  id,
  name: sessions[0]?.name ?? id,
  sessions: sessions.map(({ name }) => name),
  sessionIds: sessions.map((session) => session.id),
  dir: workspace.dir,
  branch: workspace.worktree?.branch ?? null,
  archivedAt: new Date(at).toISOString(),
  ...rest,
});

export type Archived = ReturnType<typeof present>;

/** Archived workspaces, with their sessions and everything that was in their worktrees. */
export class Trash {
  /** Carries the id of a workspace that has come or gone. */
  readonly changed = new Topic<string>();
  private readonly entries: Documents<Entry>;

  constructor(private readonly parts: Parts) {
    this.entries = new Documents(parts.db, "trash");
  }

  /** Newest first. */
  list(): Archived[] {
    return this.entries.all().map(present).reverse();
  }

  workspaces(): Workspace[] {
    return this.entries.all().map(({ workspace }) => workspace);
  }

  /** Their workspaces' ids. */
  archivedSince(since: number): string[] {
    return this.entries.all().flatMap(({ at, workspace }) => (at >= since ? workspace.id : []));
  }

  /** The newest of that name. */
  require(nameOrId: string): Archived {
    const name = nameOrId.trim().normalize();
    const found = this.list().find(({ id, sessions }) => id === nameOrId || sessions.includes(name));
    if (!found)
      throw new MusterError(`The trash holds no "${oneLine(nameOrId)}". \`muster trash\` lists what it does.`);
    return found;
  }

  /** A restore brings each tab back as it was, or with `restoresRunning` starts those that the caller had stopped. */
  archive(
    { id: sessionId, workspaceId }: Session,
    { dryRun = false, restoresRunning = false } = {},
  ): Promise<Archived> {
    const { sessions, workspaces, messages, views, lifecycle, remover, login } = this.parts;
    return remover.turns.take(workspaceId, async () => {
      const named = sessions.require(sessionId);
      const before = new Map<string, Session>();
      // A tab may be added, or woken, while the others end.
      for (;;) {
        const tabs = sessions
          .tabsOf(workspaceId)
          .filter((tab) => !before.has(tab.id) || (!dryRun && tab.wanted !== "stopped"));
        if (tabs.length === 0) break;
        for (const tab of tabs) before.set(tab.id, tab);
        if (!dryRun) await views.during("archiving", tabs, () => Promise.all(tabs.map((tab) => lifecycle.stop(tab))));
      }
      const workspace = await this.asItIs(workspaces.get(workspaceId));
      const { worktree } = workspace;
      const found = await this.survey(workspace, [...before.keys()]);
      const tabs = sessions.tabsOf(workspaceId).sort((a, b) => Number(b.id === named.id) - Number(a.id === named.id));
      if (!dryRun && tabs.some(({ wanted }) => wanted !== "stopped"))
        throw new MusterError(`A tab of "${named.name}" was started meanwhile, so it was not archived. Try again.`);
      const entry: Entry = {
        id: newId("t"),
        at: Date.now(),
        workspace,
        sessions: tabs.map((tab) => ({
          ...tab,
          wanted: restoresRunning ? "running" : (before.get(tab.id)?.wanted ?? tab.wanted),
        })),
        messageIds: tabs.flatMap((tab) => messages.unsent(tab.id)),
        ...found,
      };
      if (dryRun) return present(entry);

      this.save(entry, "workspace.archived");
      for (const tab of tabs) lifecycle.forget(tab);
      if (!worktree || entry.keptBecause || !existsSync(worktree.path)) return present(entry);
      try {
        await stow(worktree, this.shelfOf(entry), await login.get());
        return present(entry);
      } catch (error) {
        if (hasSnapshot(this.shelfOf(entry))) throw error;
        return this.save(
          { ...entry, unsaved: [], unsavedCount: 0, dropped: [], keptBecause: messageOf(error) },
          "workspace.kept",
        );
      }
    });
  }

  restore(id: string, { dryRun = false } = {}) {
    const { sessions, workspaces, messages, events, reconciler, login } = this.parts;
    return this.withEntry(id, async (entry) => {
      const { worktree: old, ...rest } = entry.workspace;
      if (!old) usableFolder(rest.dir, "Bring it back, or restore the workspace that held it, first.");
      if (dryRun) return { ...present(entry), movedFrom: null, setupProblem: null, setAside: null };

      const { worktree = null, setupProblem = null, setAside = null } = old ? await this.bringBack(entry, old) : {};
      const dir = old && worktree ? join(worktree.path, relative(old.path, rest.dir)) : rest.dir;
      const workspace = { id: rest.id, dir, worktree };
      // A crash while archiving or restoring may have left some of its sessions in the list.
      for (const session of entry.sessions.filter((tab) => !sessions.get(tab.id))) {
        const name = firstFree(session.name, (candidate) => sessions.find(candidate) !== undefined);
        const fresh = { ...session, name, launch: null, exit: null, restarts: [] };
        sessions.save(fresh, { type: "session.restored" }, workspaces.saving(workspace));
      }
      const unsent = entry.messageIds.flatMap((messageId) => messages.get(messageId) ?? []);
      events.commit(
        { type: "workspace.restored", workspaceId: workspace.id },
        this.entries.deleting(id),
        ...unsent.map((message) => messages.adding(message)),
      );
      this.changed.emit(workspace.id);
      if (old) await discard(old, this.shelfOf(entry), await login.get());
      await Promise.all(entry.sessions.map((tab) => reconciler.settle(tab.id)));
      const restored = { ...entry, workspace, sessions: entry.sessions.flatMap((tab) => sessions.get(tab.id) ?? []) };
      return {
        ...present(restored),
        movedFrom: old?.branch === worktree?.branch ? null : (old?.branch ?? null),
        setupProblem,
        setAside,
      };
    });
  }

  /** Deletes its snapshot for good. Its branch stays, and so does a worktree that was kept in place. */
  purge(id: string): Promise<void> {
    return this.withEntry(id, async (entry) => {
      const { worktree, id: workspaceId } = entry.workspace;
      this.parts.events.commit({ type: "workspace.purged", workspaceId }, this.entries.deleting(id));
      this.changed.emit(workspaceId);
      if (worktree) await discard(worktree, this.shelfOf(entry), await this.parts.login.get());
    });
  }

  /** Its agent may have switched to another branch. */
  private async asItIs({ worktree, ...workspace }: Workspace): Promise<Workspace> {
    const branch =
      worktree && (await new Git(worktree.path, await this.parts.login.get()).ask("branch", "--show-current"));
    return { ...workspace, worktree: worktree && { ...worktree, branch: branch || worktree.branch } };
  }

  private async bringBack(
    entry: Entry,
    old: Worktree,
  ): Promise<{ worktree: Worktree; setupProblem?: string; setAside?: string }> {
    const { workspaces, setups, remover, login } = this.parts;
    // After a crash, it may be in the list as well as in the trash.
    const listed = workspaces.has(entry.workspace.id) && workspaces.get(entry.workspace.id).worktree;
    if (listed && existsSync(listed.path)) return { worktree: listed };
    const [shelf, env, spec] = [this.shelfOf(entry), await login.get(), entry.sessions[0]?.spec];
    const worktree = { ...old, firstPort: freePorts(workspaces.all(), old.firstPort) };
    if (!hasSnapshot(shelf)) {
      if (existsSync(old.path)) return { worktree };
      await remakeWorktree(worktree, env);
      return { worktree: { ...worktree, needsSetup: true } };
    }
    const isInUse = (path: string) => remover.whyShared({ ...entry.workspace, worktree: { ...old, path } }, []);
    const setAside = await setAsideHalfRestored(old, shelf, env, isInUse);
    let setupProblem: string | undefined;
    const setUp = async (made: Worktree) => {
      setupProblem = spec && (await setups.runNow({ ...entry.workspace, worktree: made }, spec));
    };
    const isStripped = entry.dropped.length > 0 && !old.needsSetup;
    return { worktree: await unstow(worktree, shelf, env, isStripped ? setUp : undefined), setupProblem, setAside };
  }

  private async survey(workspace: Workspace, sessionIds: string[]) {
    const { worktree } = workspace;
    const nothing = { unsaved: [], unsavedCount: 0, dropped: [], keptBecause: null };
    if (!worktree || !existsSync(worktree.path)) return nothing;
    const env = await this.parts.login.get();
    const keptBecause =
      (await this.parts.remover.whyShared(workspace, sessionIds)) ??
      (await whyUnstowable(worktree, env).catch(messageOf));
    if (keptBecause) return { ...nothing, keptBecause };
    const { unsaved, dropped } = await surveyOf(worktree.path, env);
    return {
      ...nothing,
      unsaved: unsaved.slice(0, mostListed),
      unsavedCount: unsaved.length,
      dropped: dropped.slice(0, mostListed),
    };
  }

  private withEntry<T>(id: string, task: (entry: Entry) => Promise<T>): Promise<T> {
    return this.parts.remover.turns.take(this.entries.get(id)?.workspace.id ?? "", async () => {
      const entry = this.entries.get(id);
      if (!entry) throw new MusterError("That has just left the trash. `muster trash` lists what is there.");
      return task(entry);
    });
  }

  private shelfOf({ id }: Entry): Shelf {
    return { folder: join(this.parts.paths.trash, id), ref: `refs/muster/trash/${id}` };
  }

  private save(entry: Entry, type: string): Archived {
    const archived = present(entry);
    this.parts.events.commit(
      { type, workspaceId: entry.workspace.id, name: archived.name },
      this.entries.saving(entry),
    );
    this.changed.emit(entry.workspace.id);
    return archived;
  }
}
