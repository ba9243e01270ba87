import { expect, test } from "bun:test";
import { nextWrites } from "./placement";

const now = 1_000_000;
const wish = { name: "job", place: { repo: "shop" }, options: [], labels: [] };
const request = (more = {}) => ({
  id: "r",
  at: 1,
  wish,
  wanted: "run",
  machine: null,
  epoch: 0,
  refusals: {},
  ...more,
});
const machine = (id, { joinedAt = 0, assigned = 4, ...more } = {}) => ({
  id,
  member: { name: id, joinedAt },
  about: {
    silentMs: 30_000,
    offeredAt: 5,
    agents: [{ name: "claude", options: [], efforts: [] }],
    repos: ["shop"],
    labels: [],
    caps: { assigned },
    orphans: { sessions: [] },
  },
  seenAt: now,
  assignment: new Map(),
  report: new Map(),
  ...more,
});
const byId = (all) => new Map(all.map((one) => [one.id, one]));
const writes = (requests, machines) =>
  nextWrites({ requests: byId(requests), machines: byId(machines), unreadable: new Set(), now, hearingSince: 0 });

test("requests go oldest first to the largest free share, and a tie to the oldest machine", () => {
  const requests = [6, 5, 4, 3, 2, 1, 7].map((at) => request({ id: `r${at}`, at }));
  const placed = writes(requests, [machine("big", { joinedAt: 2 }), machine("small", { joinedAt: 1, assigned: 2 })]);
  expect(placed.map(({ value }) => `${value.at} ${value.machine}`).join()).toBe(
    "1 small,2 big,3 big,4 small,5 big,6 big",
  );
});

test("a machine that gave a request back is asked again only once its offers have changed", () => {
  const refusedAt = (offeredAt) => [request({ refusals: { m: { reason: "no", offeredAt } } })];
  expect(writes(refusedAt(5), [machine("m")])).toEqual([]);
  expect(writes(refusedAt(4), [machine("m")])).toMatchObject([{ value: { machine: "m", epoch: 1 } }]);
});

test("a new name is passed on once, and never takes back the word to end", () => {
  const renamed = { ...wish, name: "new" };
  const after = (told) =>
    writes(
      [request({ machine: "m", epoch: 1, wish: renamed })],
      [machine("m", { assignment: new Map([["r_1", told]]) })],
    );
  const [{ value }] = after({ isEnding: false, wish });
  expect(value).toEqual({ isEnding: false, wish: renamed });
  expect([after(value), after({ isEnding: true, wish })]).toEqual([[], []]);
});
