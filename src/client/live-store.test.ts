import { expect, test } from "bun:test";
import { LiveStore } from "./live-store";

const status = (id, word) => ({ type: "session.status", sessionId: id, id, status: word });

/** Resolves to the statuses that were on show as each event was heard. */
async function shownDuring(events) {
  const sessions = ["a", "b", "c"].map((id) => ({ id, status: "starting" }));
  const [opened, done] = [Promise.withResolvers(), Promise.withResolvers()];
  async function* watch() {
    yield { type: "snapshot", sessions, layout: {}, preferences: {}, inbox: [] };
    await opened.promise;
    yield* events;
    await new Promise(() => {});
  }
  const store = await LiveStore.open((follow) => follow({ events: { watch } }));
  const shown = [];
  store.heard.on(() => {
    if (shown.push(store.sessions.map(({ status }) => status).join(" ")) === events.length) done.resolve(shown);
  });
  opened.resolve();
  return done.promise;
}

test("the first status of a burst shows at once, and the rest together", async () => {
  expect(await shownDuring([status("a", "idle"), status("b", "idle"), status("c", "working")])).toEqual([
    "idle starting starting",
    "idle idle working",
    "idle idle working",
  ]);
});

test("no other event overtakes a status that waits", async () => {
  const events = [status("a", "idle"), status("b", "idle"), { type: "session.removed", sessionId: "b" }];
  expect((await shownDuring(events)).at(-1)).toBe("idle starting");
});
