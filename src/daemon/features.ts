// Builds the daemon's parts, each from those below it.
import { agentNames } from "../agents/registry";
import { LiveConfig } from "../config/live";
import type { Paths } from "../config/paths";
import type { Log } from "../host/log";
import { LoginEnvironment } from "../host/login-environment";
import { Courier } from "../messages/courier";
import { MessageStore, messageMigrations } from "../messages/store";
import { Launcher } from "../sessions/launcher";
import { Lifecycle } from "../sessions/lifecycle";
import { Monitor } from "../sessions/monitor";
import { Reconciler } from "../sessions/reconciler";
import { SessionStore, sessionMigrations } from "../sessions/store";
import { SessionViews } from "../sessions/views";
import { openDatabase } from "../store/database";
import { EventLog, eventMigrations } from "../store/events";
import { Panes } from "../tmux/panes";
import { TmuxServers } from "../tmux/servers";
import { WorkspaceStore, workspaceMigrations } from "../workspaces/store";

export type Features = ReturnType<typeof buildFeatures>;

export function buildFeatures(paths: Paths, log: Log) {
  const config = new LiveConfig(paths, agentNames);
  const tmux = new TmuxServers(paths, log);
  const login = new LoginEnvironment(log);
  const db = openDatabase(paths.database, [eventMigrations, workspaceMigrations, sessionMigrations, messageMigrations]);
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
    messages: new MessageStore(db, events),
  };
  const reconciler = new Reconciler(base);
  const monitor = new Monitor({ ...base, reconciler });
  const views = new SessionViews({ ...base, reconciler, monitor });
  const lifecycle = new Lifecycle({ ...base, reconciler });
  const courier = new Courier({ ...base, monitor, views });
  return { ...base, reconciler, monitor, views, lifecycle, courier };
}
