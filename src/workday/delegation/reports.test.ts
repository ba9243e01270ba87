import { expect, jest, test } from "bun:test";
import { Topic } from "../../common/async";
import { followHolders } from "./reports";

test("a lent session that is twice due to be released is given back once, and never archived", async () => {
  const session = { id: "s", spec: { agent: "claude" }, conversation: { isUsed: true } };
  const [look, done] = [Promise.withResolvers(), []];
  const statusChanged = new Topic();
  let loans = [{ sessionId: "s" }];
  followHolders({
    ledger: { held: () => [], moved: new Topic() },
    sessions: { get: () => session, require: () => session, update() {}, changed: new Topic() },
    workspaces: { get: () => ({ dir: "/repo" }) },
    views: { of: () => ({ status: "idle" }), statusChanged },
    monitor: { look: () => look.promise },
    panes: new Map(),
    works: new Map(),
    messages: { next() {} },
    viewers: { isDriven: () => false },
    notebook: {
      get: () => loans,
      set(_, left) {
        loans = left;
      },
    },
    lifecycle: { restart: () => done.push("given back") },
    trash: { archive: () => done.push("archived") },
    log: { failure: () => (error) => done.push(error) },
  });
  jest.useFakeTimers();
  for (const _ of [1, 2]) {
    statusChanged.emit({ id: "s", to: "idle" });
    jest.advanceTimersByTime(1500);
  }
  jest.useRealTimers();
  look.resolve({ reading: {} });
  await Bun.sleep(0);
  expect(done).toEqual(["given back"]);
});
