import { Turns } from "../common/async";
import { messageOf } from "../common/errors";
import { redacted } from "../common/secrets";
import { whenRoom } from "../store/patient-writes";
import type { CheckIns } from "./check-ins";
import type { Desk } from "./ports";
import { describeStep } from "./setup-steps";
import type { Sources } from "./sources";
import type { Outcome } from "./user-command";

type MorningStep = Outcome & { step: string };

const done = (text: string): Outcome => ({ isOk: true, text });
const unless = (problem: string | undefined, text: string): Outcome => ({ isOk: !problem, text: problem ?? text });

export class Morning {
  private readonly turns = new Turns();

  constructor(
    private readonly desk: Desk,
    private readonly sources: Sources,
    private readonly checkIns: CheckIns,
  ) {}

  /** In working hours, until today's has run through. So one that sleep or a crash got in the way of is made up for. */
  isDue(): boolean {
    const { settings, clock, calendar, notebook } = this.desk;
    const last = notebook.get("morning");
    const hasRun = last?.day === calendar().dayOf(clock.now()) && last.finishedAt !== undefined;
    return settings().workday.morning && calendar().isWorking(clock.now()) && !hasRun;
  }

  /** A step that fails does not keep the next from its turn. */
  run({ dryRun = false } = {}): Promise<MorningStep[]> {
    return this.turns.take("", async () => {
      const { clock, calendar, notebook } = this.desk;
      const started = { day: calendar().dayOf(clock.now()), startedAt: clock.now(), problems: [] };
      if (!dryRun) notebook.set("morning", started, { type: "workday.morning-started" });
      const steps: MorningStep[] = [];
      for (const [step, take] of this.steps(dryRun)) {
        const { isOk, text } = await take().catch((error) => unless(messageOf(error), ""));
        steps.push({ step, isOk, text: redacted(text) });
      }
      const problems = steps.flatMap(({ step, isOk, text }) => (isOk ? [] : `${step}: ${text}`));
      const finished = { ...started, finishedAt: clock.now(), problems };
      if (!dryRun) await whenRoom(() => notebook.set("morning", finished, { type: "workday.morning", problems }));
      return steps;
    });
  }

  private steps(dryRun: boolean): [string, () => Promise<Outcome>][] {
    const { settings, clock, calendar, outside, staff, ledger } = this.desk;
    const { setup, orchestrator } = settings().workday;
    const doing = (plan: string, act: () => Promise<Outcome>) => (dryRun ? async () => done(`would ${plan}`) : act);
    const seconds = Math.ceil((calendar().hoursOf(clock.now()).end - clock.now()) / 1000);

    // A desktop or a server has no need of it, so its lack is no failure.
    const stayAwake = async () =>
      done(seconds > 0 ? ((await outside.keepAwake(seconds)) ?? "until the evening") : "the day is over");
    const read = async () => {
      await this.sources.poll();
      const failing = this.sources.states().flatMap(({ name, problem }) => (problem ? `${name}: ${problem}` : []));
      // The watchdog reports a source that stays down.
      return done(failing.join("; ") || "read");
    };
    const refresh = async () => {
      const { lines, problems } = await staff.refresh({ dryRun });
      return unless(problems.join("; ") || undefined, lines.join("; ") || "nothing to do");
    };
    const withinBudget = (act: () => Promise<string>) => async () => {
      const hold = staff.whyHeld();
      return done(hold ? `held, as ${hold}` : await act());
    };
    const drain = withinBudget(
      async () => staff.drain(ledger.held(), { dryRun }).join(", ") || "no session has work in flight",
    );
    const chores = withinBudget(() => this.checkIns.send("morning").then(() => "started"));

    const steps: [string, () => Promise<Outcome>][] = [
      ["keep awake", doing("keep the machine awake until the evening", stayAwake)],
      ["network", doing("wait for the network", async () => unless(await outside.awaitNetwork(), "up"))],
      ...setup.map((step): [string, () => Promise<Outcome>] => [
        describeStep(step),
        doing("run", () => outside.runStep(step)),
      ]),
      ["refresh", refresh],
      ["drain", drain],
      ["sources", doing("read every source", read)],
    ];
    return orchestrator === "none" ? steps : [...steps, ["chores", doing("start the orchestrator's day", chores)]];
  }
}
