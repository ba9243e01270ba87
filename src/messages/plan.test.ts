import { expect, test } from "bun:test";
import fc from "fast-check";
import { statuses } from "../common/status";
import { nextStep, timing } from "./plan";

const now = 100_000;
const idle = {
  launchId: "l",
  status: "idle",
  reason: "",
  isMidTurn: false,
  since: 0,
  drawnAt: now,
  composer: "empty",
  newestAt: 1,
};
const queued = { isCommand: false, isUrgent: false, pastes: 0, progress: null };
const at = (step, agoMs, more = {}) => ({
  pastes: 1,
  progress: { step, launchId: "l", at: now - agoMs, presses: 1, ...more },
});
const step = (message, target) =>
  nextStep({ ...queued, ...message }, { launchId: "l", whyNoTarget: "" }, { ...idle, ...target }, now);
const busy = { status: "working", isMidTurn: true };

test.each([
  ["into an idle session", {}, {}, "paste"],
  ["mid-turn", {}, busy, "hold"],
  ["mid-turn, with --now", { isUrgent: true }, busy, "paste"],
  ["mid-tool, with --now", { isUrgent: true }, { ...busy, toolStartedAt: 0 }, "hold"],
  ["as a background tool starts", {}, { toolStartedAt: now - 10 }, "hold"],
  ["long after an interrupted tool", {}, { toolStartedAt: 0 }, "paste"],
  ["queued before a failure", {}, { status: "error", since: 5 }, "hold"],
  ["sent after a failure", {}, { status: "error", since: 5, newestAt: 6 }, "paste"],
  ["at a limit", {}, { status: "limited" }, "hold"],
  ["pasted and seen", at("pasted", 5), { composer: "this message" }, "submit"],
  ["pasted and not yet seen", at("pasted", 5), {}, "hold"],
  ["pasted and dropped", at("pasted", timing.pasteLostMs), {}, "requeue"],
  ["pasted into a frozen agent", at("pasted", 60_000), { drawnAt: 0 }, "hold"],
  ["dropped three times", { ...at("pasted", 60_000), pastes: 3 }, {}, "failed"],
  ["pasted into an earlier process", at("pasted", 5, { launchId: "old" }), {}, "requeue"],
  ["submitted and still in the composer", at("submitted", timing.pressAgainMs), { composer: "this message" }, "submit"],
  ["submitted and just gone from the composer", at("submitted", 5), busy, "note empty composer"],
  ["submitted to a busy agent", at("submitted", 60_000, { hasLeftComposer: true }), busy, "hold"],
  ["submitted and never confirmed", at("submitted", timing.confirmMs, { hasLeftComposer: true }), {}, "unconfirmed"],
  ["submitted to an earlier process", at("submitted", 5, { launchId: "old" }), {}, "unconfirmed"],
])("a message %s", (_what, message, target, expected) => {
  const result = step(message, target);
  expect(result.state ?? result.do).toBe(expected);
});

test("no key is sent to a dialog or a draft, and a submitted message is never typed again", () => {
  const time = fc.nat(now);
  const progress = fc.record({
    step: fc.constantFrom("pasted", "submitted"),
    launchId: fc.constantFrom("l", "old"),
    at: time,
    presses: fc.nat(4),
  });
  const messages = fc.record({
    isCommand: fc.boolean(),
    isUrgent: fc.boolean(),
    pastes: fc.nat(4),
    progress: fc.option(progress, { freq: 3 }),
  });
  const targets = fc.record({
    status: fc.constantFrom(...statuses),
    isMidTurn: fc.boolean(),
    composer: fc.constantFrom("absent", "empty", "this message", "other text"),
    since: time,
    drawnAt: time,
    toolStartedAt: fc.option(time, { nil: undefined }),
  });
  const property = fc.property(messages, targets, (message, target) => {
    const action = step(message, target).do;
    if (action === "paste" || action === "submit") {
      expect(target.status).not.toBe("waiting");
      expect(target.composer).toBe(action === "paste" ? "empty" : "this message");
    }
    if (message.progress?.step === "submitted") expect(["paste", "requeue"]).not.toContain(action);
  });
  fc.assert(property, { seed: 2, numRuns: 5000 });
});
