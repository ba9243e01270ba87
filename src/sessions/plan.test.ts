import { expect, test } from "bun:test";
import fc from "fast-check";
import { endedByShutdown, gaveUp, nextAction } from "./plan";

const base = { wanted: "running", launch: { id: "l" }, exit: null, restarts: [], spec: { keepAlive: false } };
const pane = { launch: "l", isOrphan: false };
const exitAt = (at, more = {}) => ({ at, reason: "exited", isClean: false, ...more });

test.each([
  ["running as wanted", {}, pane, "nothing"],
  ["missing", {}, undefined, "start"],
  ["dead", {}, { ...pane, exit: { code: 1 } }, "record exit"],
  ["exited", { exit: exitAt(0) }, undefined, "nothing"],
  ["asked to stop", { wanted: "stopped" }, pane, "end"],
  [
    "stopped, though kept alive",
    { wanted: "stopped", exit: exitAt(0), spec: { keepAlive: true } },
    undefined,
    "nothing",
  ],
  ["asked to restart", { launch: null }, pane, "end"],
  ["killed from outside", {}, { ...pane, isOrphan: true }, "end"],
])("a session that is %s", (_what, session, observed, action) => {
  expect(nextAction({ ...base, ...session }, observed, 1e9).do).toBe(action);
});

/** Runs a kept-alive session whose process lasts as long as each of `lifetimes`, on a manual clock. */
function keepAlive(lifetimes) {
  let session = { ...base, spec: { keepAlive: true } };
  let now = 1e9;
  const [pauses, restartedAt] = [[], []];
  for (const lifetime of lifetimes) {
    now += lifetime;
    session = { ...session, exit: exitAt(now) };
    const next = nextAction(session, undefined, now);
    if (next.do === "give up") return { pauses, restartedAt, session };
    expect(nextAction(session, undefined, next.until - 1).do).toBe("wait");
    pauses.push((next.until - now) / 1000);
    now = next.until;
    restartedAt.push(now);
    session = { ...session, restarts: nextAction(session, undefined, now).restarts };
  }
  return { pauses, restartedAt };
}

test("keep-alive backs off, then gives up once", () => {
  const { pauses, session } = keepAlive(Array(10).fill(100));
  expect(pauses).toEqual([5, 30, 120, 600, 600]);
  expect(nextAction({ ...session, exit: { ...session.exit, reason: gaveUp } }, undefined, 1e12).do).toBe("nothing");
});

test("keep-alive starts afresh after an hour's good run", () => {
  expect(keepAlive([100, 100, 3_600_000]).pauses).toEqual([5, 30, 5]);
});

test("keep-alive never restarts more than five times in any hour", () => {
  const property = fc.property(fc.array(fc.nat(1_500_000), { minLength: 6, maxLength: 40 }), (lifetimes) => {
    const { restartedAt } = keepAlive(lifetimes);
    return restartedAt.slice(5).every((at, index) => at - restartedAt[index] >= 3_600_000);
  });
  fc.assert(property, { seed: 1 });
});

test("only an unclean exit just before the daemon's end is put down to a shutdown", () => {
  const exits = [exitAt(99_000), exitAt(99_000, { isClean: true }), exitAt(1000), null];
  expect(exits.map((exit) => endedByShutdown({ ...base, exit }, 100_000))).toEqual([true, false, false, false]);
});
