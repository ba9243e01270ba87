import { needsYou, type Status } from "../common/status";
import type { LiveConfig } from "../config/live";
import type { Log } from "../host/log";
import type { Monitor } from "../sessions/monitor";
import type { Remover } from "../sessions/remover";
import type { SessionStore } from "../sessions/store";
import type { SessionViews } from "../sessions/views";
import type { Viewers } from "./viewers";

type Parts = {
  config: LiveConfig;
  sessions: SessionStore;
  views: SessionViews;
  monitor: Monitor;
  viewers: Viewers;
  remover: Remover;
  log: Log;
};

/** Only a change of status is news. Output is not, or a redraw after a resize would be. */
const isNews = (from: Status, to: Status) =>
  needsYou(to) || to === "exited" || to === "limited" || (from === "working" && to === "idle");

/** Marks a session unread when something happens to it unseen, and drops one that quits if the user wants that. */
export function followAttention({ config, sessions, views, monitor, viewers, remover, log }: Parts): void {
  const markUnseen = (id: string) => viewers.watched.includes(id) || sessions.markUnread(id, true);
  monitor.missedEnd.on(markUnseen);
  viewers.noticed.on((id) => sessions.markUnread(id, false));
  views.statusChanged.on(({ id, from, to }) => {
    if (isNews(from, to)) markUnseen(id);
    const session = sessions.get(id);
    // A signal may be a shutdown's, after which the session should come back.
    const hasQuit = to === "exited" && session?.exit?.isSignalled === false && !session.spec.keepAlive;
    if (hasQuit && config.current(viewers.overrides).remove_dead_sessions)
      remover.remove(session, { worktree: "remove" }).catch(log.failure(`removing ${id}`));
  });
}
