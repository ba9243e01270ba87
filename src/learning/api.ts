import { z } from "zod";
import { operation } from "../api/operation";
import { iso } from "../common/clock";
import { plural } from "../common/text";
import type { Learner, Run } from "./learner";
import type { Lesson } from "./lessons";

function resultOf({ state, outcome, seen }: Lesson): string | null {
  if (state !== "applied") return null;
  if (!outcome) return "no run has had anything to go by yet";
  const { recurrences, among } = outcome;
  return `seen ${plural(seen, "time")} before, and ${recurrences > 0 ? plural(recurrences, "time") : "not"} since, in ${plural(among, "line")} of evidence`;
}

const present = (lesson: Lesson) => {
  const { at, appliedAt: _, isOwnFile: _own, outcome, ...rest } = lesson;
  return { ...rest, at: iso(at), recurrences: outcome?.recurrences ?? null, result: resultOf(lesson) };
};
const presentRun = ({ at, problem, cost, ...run }: Run) => ({
  ...run,
  at: iso(at),
  problem: problem ?? null,
  cost: cost ?? null,
});

export function learningApi({ learner }: { learner: Learner }) {
  const period = z.object({
    hours: z.number().positive().max(168, "must be at most 168, which is a week").default(24),
  });
  const applied = () =>
    learner.lessons
      .all()
      .filter(({ state }) => state === "applied")
      .map(present);
  return {
    list: operation("read").handler(() => ({
      findings: learner.lessons.all().map(present).reverse(),
      runs: learner.runs.all().map(presentRun).reverse(),
    })),

    digest: operation("control")
      .input(period)
      .handler(async ({ input }) => (await learner.prepare(input.hours)).prompt),

    run: operation("control")
      .input(period)
      .handler(async ({ input }) => ({ ...presentRun(await learner.learn(input)), applied: applied() })),

    undo: operation("control")
      .input(z.object({ id: z.string(), dryRun: z.boolean().default(false) }))
      .handler(({ input }) => present(learner.lessons.undo(input.id, input))),
  };
}
