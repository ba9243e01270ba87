import { minuteMs } from "../common/clock";
import type { Log } from "../host/log";
import { isRewired } from "../sessions/wiring";
import { factsOf, hasIdledFor } from "./facts";
import { type Facts, whyInUse } from "./plan";
import { type RefreshParts, restartIfStill } from "./refresh";

/** After a change of Muster's version, restarts each session that it would start differently, once that is idle. */
export function followRewired(parts: RefreshParts & { log: Log }): void {
  const { sessions, config, log } = parts;

  async function restartIfIdle(id: string): Promise<void> {
    const minIdleMs = config.current().refresh_idle_minutes * minuteMs;
    if (!hasIdledFor(minIdleMs, sessions.require(id), parts)) return;
    const isDue = (facts: Facts) => facts.idleMs >= minIdleMs && !whyInUse(facts);
    if (isDue(await factsOf(sessions.require(id), parts))) await restartIfStill(isDue, sessions.require(id), parts);
  }

  async function pass(delayMs: number): Promise<void> {
    await Bun.sleep(delayMs);
    const outdated = sessions.all().filter(isRewired);
    for (const { id } of outdated) await restartIfIdle(id).catch(log.failure(`restarting ${id} after an update`));
    if (outdated.length > 0) void pass(Math.min(delayMs * 2, minuteMs));
  }

  void pass(2000);
}
