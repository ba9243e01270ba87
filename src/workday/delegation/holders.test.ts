import { expect, jest, test } from "bun:test";
import { failAsFullDisk } from "../../../test/support/full-store";
import { pollUntil, Topic } from "../../common/async";
import { followHolders } from "./holders";

/** A daemon with one idle session, and these pages in its notebook. */
function daemonWith(pages) {
  const session = { id: "s", spec: { agent: "claude", guard: { may: [] } }, conversation: { isUsed: true } };
  const [statusChanged, moved, done] = [new Topic(), new Topic(), []];
  const tabs = [session];
  const trash = { archive: () => done.push("archived") };
  const { start } = followHolders({
    ledger: { held: () => [], moved },
    sessions: {
      get: () => session,
      require: () => session,
      tabsOf: () => tabs,
      update: (_, change) => Object.assign(session, change),
      changed: new Topic(),
    },
    workspaces: { get: () => ({ dir: "/repo" }) },
    views: { of: () => ({ status: "idle" }), statusChanged },
    monitor: { look: async () => ({ reading: {} }) },
    panes: new Map(),
    works: new Map(),
    messages: { next() {} },
    viewers: { isDriven: () => false },
    notebook: pages,
    lifecycle: { restart: async () => done.push("given back") },
    trash,
    log: { failure: () => (error) => done.push(error) },
  });
  const closeItem = () => moved.emit({ isOpen: false, fields: { delegation: { sessionId: "s" } } });
  return { start, tabs, trash, done, closeItem, becomeIdle: () => statusChanged.emit({ id: "s", to: "idle" }) };
}

/** No release gets past its first wait until the last step has been taken. */
async function withReleasesAfter(...steps) {
  jest.useFakeTimers();
  for (const step of steps) {
    step();
    jest.advanceTimersByTime(1500);
  }
  jest.useRealTimers();
  await Bun.sleep(0);
}

test("a lent session that is twice due to be released is given back once, and never archived", async () => {
  const { becomeIdle, closeItem, done } = daemonWith(new Map([["loans", [{ sessionId: "s" }]]]));
  await withReleasesAfter(becomeIdle, becomeIdle);
  // Its restart has yet to take the review's guard off.
  await withReleasesAfter(closeItem);
  expect(done).toEqual(["given back"]);
});

test("a finished review's session is archived by the next daemon, if the first ends too soon", async () => {
  const pages = new Map();
  const [first, next] = [daemonWith(pages), daemonWith(pages)];
  await withReleasesAfter(() => {
    first.closeItem();
    jest.clearAllTimers();
  }, next.start);
  expect([first.done, next.done, pages.get("finished")]).toEqual([[], ["archived"], []]);
});

test("a finished review's session stays if the user has added a tab to it since", async () => {
  const { closeItem, tabs, done } = daemonWith(new Map());
  await withReleasesAfter(() => {
    closeItem();
    tabs.push({ id: "own" });
  });
  expect(done).toEqual([]);
});

test("a lent session that is due to be released on a full disk is given back once there is room", async () => {
  const pages = new Map([["loans", [{ sessionId: "s" }]]]);
  const { becomeIdle, done } = daemonWith(pages);
  jest.spyOn(pages, "set").mockImplementationOnce(failAsFullDisk);
  await withReleasesAfter(becomeIdle);
  await pollUntil(() => done.length > 0, 10_000);
  expect(done).toEqual(["given back"]);
});

test("a finished review's session that cannot be archived on a full disk is, once there is room", async () => {
  const { closeItem, trash, done } = daemonWith(new Map());
  jest.spyOn(trash, "archive").mockImplementationOnce(failAsFullDisk);
  await withReleasesAfter(closeItem);
  await pollUntil(() => done.length > 0, 10_000);
  expect(done).toEqual(["archived"]);
});
