import { Topic, Turns } from "../../common/async";
import { hourMs, minuteMs } from "../../common/clock";
import { shortId } from "../../common/text";
import type { InboxSource } from "../../inbox/inbox";
import type { Desk } from "../ports";
import type { Sources } from "../sources";
import { type Finding, raiseAlerts } from "./alerts";

const longestMorningMs = 45 * minuteMs;
const sourceDownMs = 15 * minuteMs;
const stuckMs = 8 * hourMs;

export class Watchdog {
  private readonly changed = new Topic();
  private readonly turns = new Turns();
  private shown: Finding[] = [];
  private readonly checks: (() => Finding[])[] = [];
  private notifierFailures: string[] = [];

  constructor(
    private readonly desk: Desk,
    private readonly sources: Sources,
  ) {}

  /** Another feature's check. */
  add(check: () => Finding[]): void {
    this.checks.push(check);
  }

  /** Worst first. */
  findings(): Finding[] {
    const { clock, calendar, notebook, ledger, proposals, staff, settings } = this.desk;
    const now = clock.now();
    const morning = [notebook.get("morning")].find((run) => run?.day === calendar().dayOf(now));
    const isHanging = morning && !morning.finishedAt && now - morning.startedAt >= longestMorningMs;
    const failing = settings().workday.enabled ? this.sources.states() : [];
    return [
      ...(isHanging
        ? [{ key: `morning ${morning.day}`, text: "The morning run has not finished after 45 minutes." }]
        : []),
      ...(morning?.problems.length
        ? [{ key: `morning ${morning.day}`, text: `The morning run failed at ${morning.problems.join("; ")}` }]
        : []),
      ...this.checks.flatMap((check) => check()),
      ...staff.findings(calendar()),
      ...proposals
        .live()
        .flatMap(({ id, state }) =>
          state === "unknown"
            ? { key: `unknown ${id}`, text: `It is not known whether the proposal ${id} was done.`, isInInbox: true }
            : [],
        ),
      ...failing.flatMap(({ name, problem, failingSince = now }) =>
        now - failingSince >= sourceDownMs ? { key: `source ${name}`, text: `${name} cannot be read. ${problem}` } : [],
      ),
      ...ledger.held().flatMap(({ id, fields: { delegation } }) =>
        delegation && calendar().hasWorked(stuckMs, delegation.at, now)
          ? {
              key: `stuck ${id} ${delegation.at}`,
              text: `${id} has been delegated for 8 working hours, with no report.`,
            }
          : [],
      ),
    ];
  }

  /** In quiet hours episodes are still followed, and are told of when those end. */
  pass({ dryRun = false } = {}): Promise<{ findings: Finding[]; failures: string[] }> {
    return this.turns.take("", async () => {
      const { clock, calendar, notebook, outside, settings } = this.desk;
      const findings = this.findings();
      if (dryRun) return { findings, failures: this.notifierFailures };
      const isQuiet = settings().alerts.quiet_hours && !calendar().isWorking(clock.now());
      const notifiers = isQuiet || findings.length === 0 ? [] : (await outside.services()).notifiers;
      this.notifierFailures = await raiseAlerts(findings, notifiers, notebook.get("episodes") ?? {}, (episodes) =>
        notebook.set("episodes", episodes, { type: "watchdog.episodes", keys: Object.keys(episodes) }),
      );
      this.shown = [
        ...findings.filter(({ isInInbox }) => !isInInbox),
        ...this.notifierFailures.map((text) => ({ key: text, text })),
      ];
      const lasting = [...Object.keys(notebook.get("episodes") ?? {}), ...this.notifierFailures];
      this.setDismissed(this.dismissed.filter((key) => lasting.includes(key)));
      return { findings, failures: this.notifierFailures };
    });
  }

  get alerts(): InboxSource {
    const entries: InboxSource["entries"] = () =>
      this.shown
        .filter(({ key }) => !this.dismissed.includes(key))
        .map(({ key, text }) => ({
          id: shortId("w", key),
          kind: "alert",
          session: "watchdog",
          sessionId: "",
          text,
          detail: "",
          choices: ["dismiss"],
          act: () => this.setDismissed([...this.dismissed, key]),
        }));
    return { changed: this.changed, entries };
  }

  private get dismissed(): string[] {
    return this.desk.notebook.get("dismissed") ?? [];
  }

  private setDismissed(keys: string[]): void {
    if (!Bun.deepEquals(keys, this.dismissed))
      this.desk.notebook.set("dismissed", keys, { type: "watchdog.dismissed" });
    this.changed.emit();
  }
}
