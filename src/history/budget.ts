import type { Database } from "bun:sqlite";
import { Timers, Topic } from "../common/async";
import { minuteMs } from "../common/clock";
import { dayOf } from "../common/periods";
import { shortId } from "../common/text";
import type { LiveConfig } from "../config/live";
import type { Log } from "../host/log";
import type { InboxSource } from "../inbox/inbox";
import type { SessionViews } from "../sessions/views";
import { Documents, documentMigrations } from "../store/documents";
import type { EventLog } from "../store/events";
import type { History } from ".";
import type { Errands } from "./errand";

export const budgetMigrations = documentMigrations("spending");

type Parts = { db: Database; events: EventLog; config: LiveConfig; views: SessionViews; history: History; log: Log };

/** `waivedOn` is the day for which the user let automation go on. */
type Spending = Awaited<ReturnType<Errands["spending"]>> & { id: "last"; waivedOn?: string };

const afterTurnMs = { budgeted: 10_000, otherwise: 5 * minuteMs };
// With fewer, a share says nothing.
const fewestRequests = 100;

/** Follows what is spent, where a budget or the watchdog wants to know, and holds automation past a budget. */
export class Budget {
  private readonly changed = new Topic();
  private readonly stored: Documents<Spending>;
  private readonly timers = new Timers();

  constructor(private readonly parts: Parts) {
    this.stored = new Documents(parts.db, "spending");
  }

  start(): void {
    const { views, history, config, log } = this.parts;
    const scan = () => history.scan().catch(log.failure("reading the transcripts"));
    history.scanned.on(() => this.isFollowed && this.measure().catch(log.failure("measuring what is spent")));
    views.statusChanged.on(({ from, to }) => {
      // Agents delete old transcripts, so an index that is there is kept up.
      if ([from, to].includes("working") && (this.isFollowed || history.exists))
        this.timers.ensure("scan", this.isSet ? afterTurnMs.budgeted : afterTurnMs.otherwise, () =>
          this.scanWhileAtWork(scan),
        );
    });
    config.changed.on(() => {
      this.changed.emit();
      if (this.isSet) void scan();
    });
    if (this.isSet) void scan();
  }

  whyHeld(): string | undefined {
    return this.stored.get("last")?.waivedOn === dayOf(Date.now()) ? undefined : this.overrun();
  }

  findings(): { key: string; text: string; isInInbox?: boolean }[] {
    const { orchestratorShare = null, weekRequests = 0 } = this.stored.get("last") ?? {};
    const [overrun, percent] = [this.whyHeld(), Math.round((orchestratorShare ?? 0) * 100)];
    const most = this.parts.config.current().budget.orchestrator_percent;
    const isHeavy = most > 0 && percent > most && weekRequests >= fewestRequests;
    return [
      ...(overrun ? [{ key: "budget", text: `Automation is held, as ${overrun}.`, isInInbox: true }] : []),
      ...(isHeavy
        ? [
            {
              key: "overhead",
              text: `The orchestrator took ${percent}% of the last week's spend. Check in less often, or give it a cheaper model.`,
            },
          ]
        : []),
    ];
  }

  get alerts(): InboxSource {
    const alert = (key: string, text: string, choices: string[] = [], act = () => {}) =>
      ({
        id: shortId("b", key),
        kind: "alert",
        session: "budget",
        sessionId: "",
        text,
        detail: "",
        choices,
        act,
      }) as const;
    const entries: InboxSource["entries"] = () => {
      const last = this.stored.get("last");
      if (!last || !this.isSet) return [];
      const [overrun, models, today] = [this.whyHeld(), last.unpricedModels.join(", "), dayOf(Date.now())];
      const waive = () => this.save({ ...last, waivedOn: dayOf(Date.now()) });
      const held = `Jobs, repairs, check-ins and learning are held, as ${overrun}.`;
      const unpriced = `Your budget does not count ${models}, for which there is no price. Add one under [prices].`;
      return [
        ...(overrun ? [alert(today, held, ["go on today"], waive)] : []),
        ...(models ? [alert(models, unpriced)] : []),
      ];
    };
    return { changed: this.changed, entries };
  }

  private get isSet(): boolean {
    const { daily, monthly } = this.parts.config.current().budget;
    return daily > 0 || monthly > 0;
  }

  private get isFollowed(): boolean {
    return this.isSet || this.parts.config.current().workday.enabled;
  }

  /** A long turn spends too. */
  private scanWhileAtWork(scan: () => Promise<unknown>): void {
    void scan();
    if (this.isSet && this.parts.views.all().some(({ status }) => status === "working"))
      this.timers.ensure("scan", minuteMs, () => this.scanWhileAtWork(scan));
  }

  private overrun(): string | undefined {
    const [days, today] = [this.stored.get("last")?.days, dayOf(Date.now())];
    if (!days) return undefined;
    const { daily, monthly } = this.parts.config.current().budget;
    const spentIn = (start: string) =>
      days.reduce((sum, { name, cost }) => sum + (name.startsWith(start) ? cost : 0), 0);
    const periods = [
      { name: "today's", limit: daily, spent: spentIn(today) },
      { name: "this month's", limit: monthly, spent: spentIn(today.slice(0, 7)) },
    ];
    const over = periods.find(({ limit, spent }) => limit > 0 && spent >= limit);
    return over && `${over.name} $${over.spent.toFixed(2)} has reached the budget of $${over.limit}`;
  }

  private async measure(): Promise<void> {
    const spending = await this.parts.history.ask("spending", { prices: this.parts.config.current().prices });
    this.save({ ...spending, id: "last", waivedOn: this.stored.get("last")?.waivedOn });
  }

  private save(spending: Spending): void {
    if (Bun.deepEquals(spending, this.stored.get("last"))) return;
    this.parts.events.commit({ type: "budget.measured" }, this.stored.saving(spending));
    this.changed.emit();
  }
}
