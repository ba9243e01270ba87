import { minuteMs } from "../common/clock";
import type { Scheduler } from "../jobs/scheduler";
import { CheckIns } from "./check-ins";
import { Morning } from "./morning";
import { proposeNudges } from "./nudges";
import { followOutcomes } from "./outcomes";
import type { Desk } from "./ports";
import { Sources } from "./sources";
import { Watchdog } from "./watchdog/watchdog";

const upkeepMs = 5 * minuteMs;
// Sessions must have been read again before the watchdog judges them.
const afterStartMs = minuteMs;

/** The workday's routine. Each part works out from the clock and the store whether it is due, so sleep loses nothing. */
export class Day {
  readonly sources: Sources;
  readonly checkIns: CheckIns;
  readonly morning: Morning;
  readonly watchdog: Watchdog;
  private readonly running = new Set<string>();
  private readonly ranAt = new Map<string, number>();

  /** `afterPoll` starts whatever the news calls for. */
  constructor(
    private readonly desk: Desk,
    private readonly afterPoll: () => Promise<void>,
  ) {
    this.sources = new Sources(desk);
    this.checkIns = new CheckIns(desk);
    this.morning = new Morning(desk, this.sources, this.checkIns);
    this.watchdog = new Watchdog(desk, this.sources);
    this.ranAt.set("watchdog", desk.clock.now() - upkeepMs + afterStartMs);
    followOutcomes(desk.ledger, desk.proposals);
  }

  /** Also for after the config has changed. With the workday off, nothing ticks. */
  schedule(scheduler: Scheduler): void {
    const { settings, clock } = this.desk;
    const seconds = settings().workday.poll_minutes < 1 ? 1 : 20;
    if (settings().workday.enabled)
      scheduler.set("workday", { cron: `*/${seconds} * * * * *`, zone: null }, clock.now(), () => this.tick());
    else scheduler.delete("workday");
  }

  async sync(): Promise<void> {
    const { clock, calendar } = this.desk;
    await this.sources.poll();
    if (calendar().isWorking(clock.now())) await proposeNudges(this.desk);
    await this.afterPoll();
  }

  async checkUnknown(): Promise<void> {
    const { proposals } = this.desk;
    for (const { id } of proposals.live().filter(({ state }) => state === "unknown")) await proposals.check(id);
  }

  private tick(): void {
    if (this.morning.isDue()) this.start("morning", upkeepMs, () => this.morning.run());
    this.start("watchdog", upkeepMs, () => this.checkUnknown().then(() => this.watchdog.pass()));
    // The morning run reads the sources and wakes the orchestrator itself, once the network is up.
    if (this.running.has("morning")) return;
    this.start("sources", this.desk.settings().workday.poll_minutes * minuteMs, () => this.sync());
    this.start("check-in", 0, () => this.checkIns.tick());
  }

  /** Unless it is still running, or ran too lately. After a failure it rests, so that the log is not flooded. */
  private start(name: string, everyMs: number, task: () => Promise<unknown>): void {
    const { clock, log } = this.desk;
    if (this.running.has(name) || clock.now() - (this.ranAt.get(name) ?? -Infinity) < everyMs) return;
    this.running.add(name);
    this.ranAt.set(name, clock.now());
    void task()
      .catch((error) => {
        log.failure(`the workday's ${name}`)(error);
        this.ranAt.set(name, clock.now() + upkeepMs);
      })
      .finally(() => this.running.delete(name));
  }
}
