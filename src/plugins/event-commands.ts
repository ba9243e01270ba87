// The config's [[on]] tables: a command of the user's, run on an event.
import { Turns } from "../common/async";
import { minuteMs } from "../common/clock";
import { messageOf } from "../common/errors";
import { isOfType } from "../common/event-types";
import { oneLine } from "../common/text";
import type { LiveConfig } from "../config/live";
import type { Paths } from "../config/paths";
import type { Config } from "../config/schema";
import type { Log } from "../host/log";
import type { LoginEnvironment } from "../host/login-environment";
import { lastLineOf, runBounded } from "../host/script";
import type { SessionStore } from "../sessions/store";
import type { SessionViews } from "../sessions/views";
import type { EventBody, EventLog } from "../store/events";
import { reachingMuster } from "./environment";

type Parts = {
  config: LiveConfig;
  events: EventLog;
  views: SessionViews;
  sessions: SessionStore;
  login: LoginEnvironment;
  paths: Paths;
  log: Log;
};

// A command may cause the event that runs it.
const mostPerMinute = 120;
const mostWaiting = 120;

export function followEventCommands({ config, events, views, sessions, login, paths, log }: Parts): void {
  const turns = new Turns();
  const loads = new Map<string, { at: number; count: number; waiting: number }>();
  let rules = config.current().on;
  config.changed.on(() => {
    rules = config.current().on;
  });

  async function run({ run: command }: Config["on"][number], event: EventBody): Promise<void> {
    const load = loads.get(command) ?? { at: 0, count: 0, waiting: 0 };
    if (Date.now() - load.at > minuteMs) Object.assign(load, { at: Date.now(), count: 0 });
    loads.set(command, load);
    if (++load.count === mostPerMinute + 1)
      log.warn("a command under [[on]] runs too often, so events are passed over");
    if (load.count > mostPerMinute || load.waiting >= mostWaiting) return;
    const name = sessions.get(String(event.sessionId))?.name ?? String(event.name ?? "");
    const attempt = async () => {
      const env = { ...(await reachingMuster({ login, paths })), MUSTER_EVENT: event.type, MUSTER_NAME: name };
      const { code, output } = await runBounded(["/bin/sh", "-c", command], {
        env,
        cwd: "/",
        timeoutMs: minuteMs,
        input: JSON.stringify(event),
      });
      if (code !== 0)
        throw new Error(oneLine(lastLineOf(output)) || (code === null ? "it took over a minute" : `code ${code}`));
    };
    load.waiting++;
    await turns
      .take(command, attempt)
      .catch((error) => log.warn("a command under [[on]] failed", { event: event.type, cause: messageOf(error) }));
    load.waiting--;
  }

  function fire(event: EventBody): void {
    for (const rule of rules)
      if (isOfType(rule.event, event.type) && (!rule.status || rule.status === event.status)) void run(rule, event);
  }

  events.published.on((event) => event.seq !== undefined && fire(event));
  views.statusChanged.on(({ id, from }) => {
    const session = rules.length > 0 ? sessions.get(id) : undefined;
    if (session) fire({ type: "session.status", sessionId: id, from, ...views.of(session) });
  });
}
