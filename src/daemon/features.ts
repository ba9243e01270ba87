// Builds the daemon's parts, each from those below it.

import { agentNames, reloadAgents } from "../agents/registry";
import { LiveConfig } from "../config/live";
import type { Paths } from "../config/paths";
import { stuckUpdate } from "../config/update-watch";
import { WebConsole } from "../console";
import { Fleet } from "../fleet";
import type { Log } from "../host/log";
import { LoginEnvironment } from "../host/login-environment";
import { setupConsents } from "../inbox/consents";
import { Inbox } from "../inbox/inbox";
import { Outages } from "../inbox/outages";
import { followRuns } from "../jobs/clean-up";
import { JobRunner } from "../jobs/runner";
import { Scheduler } from "../jobs/scheduler";
import { JobStore } from "../jobs/store";
import { LayoutStore } from "../layout/store";
import { Courier } from "../messages/courier";
import { Steering } from "../messages/steering";
import { MessageStore } from "../messages/store";
import { Plugins } from "../plugins";
import { followEventCommands } from "../plugins/event-commands";
import { buildPulls } from "../pulls";
import { followOverlaps } from "../pulls/overlaps";
import { followSwitches } from "../pulls/switches";
import { Repos } from "../repos/store";
import { followConversations } from "../sessions/conversations";
import { Directory } from "../sessions/directory";
import { Launcher } from "../sessions/launcher";
import { Lifecycle } from "../sessions/lifecycle";
import { Monitor } from "../sessions/monitor";
import { Recents } from "../sessions/recents";
import { Reconciler } from "../sessions/reconciler";
import { Remover } from "../sessions/remover";
import { Setups } from "../sessions/setups";
import { Slots } from "../sessions/slots";
import { SessionStore } from "../sessions/store";
import { Transcripts } from "../sessions/transcript-follower";
import { Versions } from "../sessions/versions";
import { SessionViews } from "../sessions/views";
import { Skills } from "../skills/skills";
import { openDatabase } from "../store/database";
import { EventLog } from "../store/events";
import { Panes } from "../tmux/panes";
import { TmuxServers } from "../tmux/servers";
import { Trash } from "../trash/trash";
import { followSleep } from "../upkeep/sleep";
import { Trust } from "../upkeep/trust";
import { followAttention } from "../viewers/attention";
import { Viewers } from "../viewers/viewers";
import { buildWorkday } from "../workday";
import { WorkspaceStore } from "../workspaces/store";
import { buildInsight } from "./insight";
import { migrations } from "./migrations";

export type Features = ReturnType<typeof buildFeatures>;

export function buildFeatures(paths: Paths, log: Log, { isForStopping = false }) {
  const config = new LiveConfig(paths, { reload: reloadAgents, names: agentNames }, { mayUseDefaults: isForStopping });
  const tmux = new TmuxServers(paths, log);
  const login = new LoginEnvironment(log);
  const db = openDatabase(paths.database, migrations);
  const events = new EventLog(db);
  const stores = {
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
    slots: new Slots(),
    steering: new Steering(),
    versions: new Versions(),
    transcripts: new Transcripts(db),
    recents: new Recents(db),
    messages: new MessageStore(db, events),
    repos: new Repos({ db, events, login }),
    jobs: new JobStore(db, events),
  };
  const base = { ...stores, setups: new Setups(stores), directory: new Directory(stores.sessions, events) };
  const reconciler = new Reconciler(base);
  const monitor = new Monitor({ ...base, reconciler });
  const views = new SessionViews({ ...base, reconciler, monitor });
  const lifecycle = new Lifecycle({ ...base, reconciler });
  const courier = new Courier({ ...base, monitor, views });
  const remover = new Remover({ ...base, lifecycle });
  const layout = new LayoutStore(db, events, base.directory, () => trash.workspaces());
  const viewers = new Viewers({ ...base, reconciler });
  followAttention({ ...base, views, monitor, viewers, remover });
  followConversations({ ...base, monitor });
  followSleep({ ...base, views, monitor, viewers, lifecycle });
  config.changed.on(() => monitor.redefine());
  const outages = new Outages({ ...base, views, monitor });
  const inbox = new Inbox({ ...base, views, monitor, lifecycle, courier, outages });
  const trash = new Trash({ ...base, views, lifecycle, reconciler, remover });
  const core = { ...base, reconciler, monitor, views, lifecycle, remover, courier, layout, viewers, inbox, trash };
  const pulls = buildPulls(core);
  const runner = new JobRunner({ ...core, ...pulls, scheduler: new Scheduler() });
  const skills = new Skills({ ...core, ...pulls });
  for (const source of [setupConsents(core), runner.alerts, skills.offer]) inbox.add(source);
  const fleet = new Fleet(core);
  const plugins = new Plugins(core);
  pulls.forges.pluginTracker = (name, repo) => plugins.trackerOf(name, repo);
  const workday = buildWorkday({ ...core, ...pulls, moreNotifiers: () => plugins.notifiers() });
  workday.day.watchdog.add(() => stuckUpdate(paths.updateRecord));
  followEventCommands(core);
  inbox.add(plugins.alerts);
  followOverlaps(core);
  followSwitches(core);
  const finishCleanUps = followRuns(core);
  return {
    ...core,
    ...pulls,
    ...workday,
    ...buildInsight({ ...core, ...pulls, ...workday }),
    plugins,
    runner,
    finishCleanUps,
    skills,
    trust: new Trust(base),
    fleet,
    web: new WebConsole({ ...core, fleet }),
  };
}
