// Builds the daemon's parts, each from those below it.
import { agentNames } from "../agents/registry";
import { LiveConfig } from "../config/live";
import type { Paths } from "../config/paths";
import type { Log } from "../host/log";
import { LoginEnvironment } from "../host/login-environment";
import { LayoutStore, layoutMigrations } from "../layout/store";
import { Courier } from "../messages/courier";
import { MessageStore, messageMigrations } from "../messages/store";
import { Launcher } from "../sessions/launcher";
import { Lifecycle } from "../sessions/lifecycle";
import { Monitor } from "../sessions/monitor";
import { Recents, recentMigrations } from "../sessions/recents";
import { Reconciler } from "../sessions/reconciler";
import { Remover } from "../sessions/remover";
import { SessionStore, sessionMigrations } from "../sessions/store";
import { SessionViews } from "../sessions/views";
import { openDatabase } from "../store/database";
import { EventLog, eventMigrations } from "../store/events";
import { Panes } from "../tmux/panes";
import { TmuxServers } from "../tmux/servers";
import { followAttention } from "../viewers/attention";
import { Viewers } from "../viewers/viewers";
import { WorkspaceStore, workspaceMigrations } from "../workspaces/store";

export type Features = ReturnType<typeof buildFeatures>;

export function buildFeatures(paths: Paths, log: Log, { isForStopping = false }) {
  const config = new LiveConfig(paths, agentNames, { mayUseDefaults: isForStopping });
  const tmux = new TmuxServers(paths, log);
  const login = new LoginEnvironment(log);
  const db = openDatabase(paths.database, [
    eventMigrations,
    workspaceMigrations,
    sessionMigrations,
    messageMigrations,
    recentMigrations,
    layoutMigrations,
  ]);
  const events = new EventLog(db);
  const base = {
    paths,
    log,
    config,
    tmux,
    login,
    db,
    events,
    panes: new Panes(tmux),
    launcher: new Launcher(paths, config, login),
    workspaces: new WorkspaceStore(db),
    sessions: new SessionStore(db, events),
    recents: new Recents(db),
    messages: new MessageStore(db, events),
  };
  const reconciler = new Reconciler(base);
  const monitor = new Monitor({ ...base, reconciler });
  const views = new SessionViews({ ...base, reconciler, monitor });
  const lifecycle = new Lifecycle({ ...base, reconciler });
  const courier = new Courier({ ...base, monitor, views });
  const remover = new Remover({ ...base, lifecycle });
  const layout = new LayoutStore(db, events, base.sessions);
  const viewers = new Viewers({ ...base, reconciler });
  followAttention({ ...base, views, viewers, remover });
  return { ...base, reconciler, monitor, views, lifecycle, remover, courier, layout, viewers };
}
