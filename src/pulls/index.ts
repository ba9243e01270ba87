import type { Database } from "bun:sqlite";
import type { LiveConfig } from "../config/live";
import type { Paths } from "../config/paths";
import type { Log } from "../host/log";
import type { Inbox } from "../inbox/inbox";
import type { Steering } from "../messages/steering";
import type { Repos } from "../repos/store";
import type { Lifecycle } from "../sessions/lifecycle";
import type { EventLog } from "../store/events";
import type { Trash } from "../trash/trash";
import { Bots } from "./bots";
import type { CrewParts } from "./crew";
import { Forges } from "./forges";
import { Landing } from "./landing";
import { pullQuestions } from "./questions";
import { Reader } from "./reader";
import { Repairer } from "./repairs";
import { Shepherd } from "./shepherd";
import { Works } from "./store";
import { Tasks } from "./tasks";
import { PullWatcher } from "./watcher";

type Parts = CrewParts & {
  db: Database;
  events: EventLog;
  config: LiveConfig;
  paths: Paths;
  log: Log;
  repos: Repos;
  lifecycle: Lifecycle;
  trash: Trash;
  inbox: Inbox;
  steering: Steering;
};

export function buildPulls(below: Parts) {
  const parts = {
    ...below,
    works: new Works(below.db, below.events, below.workspaces),
    forges: new Forges(below.login),
  };
  const [tasks, reader, repairer] = [new Tasks(parts), new Reader(parts), new Repairer(parts)];
  const [landing, bots] = [new Landing(parts), new Bots({ ...parts, tasks })];
  const watcher = new PullWatcher({ ...parts, reader, bots, shepherd: new Shepherd({ ...parts, repairer, landing }) });
  const built = { works: parts.works, forges: parts.forges, tasks, reader, repairer, landing, bots, watcher };
  below.inbox.add(pullQuestions({ ...below, ...built }));
  return built;
}
