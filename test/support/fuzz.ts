// What the fuzz tests share. MUSTER_FUZZ_SEED and MUSTER_FUZZ_CASES look further than the quick, fixed run.
import { expect } from "bun:test";
import fc from "fast-check";
import { statuses } from "../../src/common/status";

export const fuzzing = {
  seed: Number(process.env.MUSTER_FUZZ_SEED ?? 1),
  numRuns: Number(process.env.MUSTER_FUZZ_CASES ?? 150),
};

/** Text that is put together from these pieces and any other characters. */
export const textFrom = (pieces: string[], maxLength = 12) =>
  fc
    .array(
      fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 4 }, fc.string({ unit: "binary", maxLength: 3 })),
      {
        maxLength,
      },
    )
    .map((parts) => parts.join(""));

const oddValue = fc.oneof(
  fc.constantFrom(undefined, null, true, "", [], {}, [null], { toString: 1 }, { command: { toString: 1 } }),
  fc.constantFrom(0, -1, 0.5, 1e308, 2 ** 53, 99_999, "12", "-000001-01-01T00:00:00Z", "+275760-09-13T00:00:00Z"),
  textFrom(["429 ", "rate limit. ", "try again in ", "resets ", "1.2.3", "99", "s", "ms", "pm", "\x1b[2J", "\n"]),
  fc.jsonValue({ maxDepth: 2 }),
);

const placesIn = (value) =>
  typeof value === "object" && value
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];

/** One of the samples, with a few of its values removed or replaced, at any depth. It is still JSON. */
export const mutated = (samples: unknown[]) =>
  fc
    .tuple(fc.constantFrom(...samples), fc.array(fc.tuple(fc.noBias(fc.nat()), oddValue), { maxLength: 4 }))
    .map(([sample, changes]) => {
      const root = { value: structuredClone(sample) };
      for (const [at, value] of changes) {
        const places = placesIn(root);
        const [holder, key] = places[at % places.length];
        holder[key] = structuredClone(value);
      }
      return JSON.parse(JSON.stringify(root.value ?? null));
    });

/** Fit for one row: short, whole, and with nothing that a terminal would act on. */
function expectOneLine(text: unknown): void {
  expect(text).toMatch(/^\P{Cc}{0,300}$/u);
  expect(text.isWellFormed()).toBe(true);
}

export function expectFailure({ kind, message, resetsAt }): void {
  expect(["login", "limit", "overload", "network", "other"]).toContain(kind);
  expectOneLine(message);
  if (resetsAt !== undefined) expect(new Date(resetsAt).getTime()).toBeGreaterThan(0);
}

export function expectVerdict({ status, reason, failure }): void {
  expect(statuses).toContain(status);
  expectOneLine(reason);
  if (failure) expectFailure(failure);
}
