import { Timers } from "../common/async";
import type { LiveConfig } from "../config/live";
import type { Log } from "../host/log";
import type { Lifecycle } from "../sessions/lifecycle";
import { type FactParts, factsOf, hasIdledFor } from "./facts";
import { whyInUse } from "./plan";

type Parts = FactParts & { config: LiveConfig; lifecycle: Lifecycle; log: Log };

const longestWaitMs = 60_000;

/** Puts agents to sleep once they have been idle for the set time, and wakes one that is typed into or sent a message. */
export function followSleep(parts: Parts): void {
  const { config, sessions, views, messages, viewers, lifecycle, log } = parts;
  const timers = new Timers();
  let afterMs = 0;

  async function consider(id: string): Promise<void> {
    const session = sessions.get(id);
    const facts = session && hasIdledFor(afterMs, session, parts) && (await factsOf(session, parts));
    if (session && facts && afterMs > 0 && facts.idleMs >= afterMs && !whyInUse(facts))
      await lifecycle.stop(session, "asleep");
    else schedule(id);
  }

  function schedule(id: string): void {
    const session = sessions.get(id);
    const view = afterMs > 0 && session ? views.of(session) : undefined;
    timers.clear(id);
    if (view?.status !== "idle") return;
    const leftMs = (view.since ?? Date.now()) + afterMs - Date.now();
    timers.set(id, Math.min(leftMs > 0 ? leftMs + 1 : afterMs, longestWaitMs), () =>
      consider(id).catch(log.failure(`putting ${id} to sleep`)),
    );
  }

  function wake(id: string): void {
    if (sessions.get(id)?.wanted === "asleep") lifecycle.wake(id).catch(log.failure(`waking ${id}`));
  }

  function configure(): void {
    afterMs = config.current().sleep_after_minutes * 60_000;
    for (const { id } of sessions.all()) schedule(id);
  }

  configure();
  config.changed.on(configure);
  views.changed.on(schedule);
  messages.changed.on((id) => sessions.get(id)?.wanted === "asleep" && messages.next(id) && wake(id));
  viewers.changed.on(() => viewers.driven.map(wake));
}
