import type { FSWatcher } from "node:fs";
import { watchBranch } from "../git/head";
import type { Log } from "../host/log";
import type { SessionStore } from "../sessions/store";
import type { SessionViews } from "../sessions/views";
import type { WorkspaceStore } from "../workspaces/store";

type Parts = { sessions: SessionStore; workspaces: WorkspaceStore; views: SessionViews; log: Log };

/** Shows the branch that each worktree is on. The store keeps the one that Muster made, as it may delete no other. */
export function followSwitches({ sessions, workspaces, views, log }: Parts): void {
  const watchers = new Map<string, FSWatcher>();

  function follow(id: string): void {
    const { worktree } = workspaces.get(id);
    if (!worktree || watchers.has(id)) return;
    try {
      watchers.set(
        id,
        watchBranch(worktree.path, (branch) => views.annotate(id, { branch })),
      );
    } catch (error) {
      log.debug("could not watch a worktree's branch", { workspaceId: id, cause: String(error) });
    }
  }

  for (const { id } of workspaces.all()) follow(id);
  sessions.changed.on((sessionId) => {
    const session = sessions.get(sessionId);
    if (session) follow(session.workspaceId);
    for (const [id, watcher] of watchers) {
      if (workspaces.has(id)) continue;
      watcher.close();
      watchers.delete(id);
    }
  });
}
