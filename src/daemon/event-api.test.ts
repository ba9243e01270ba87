import { expect, test } from "bun:test";
import { call } from "@orpc/server";
import { Topic } from "../common/async";
import { limits } from "../common/limits";
import { openDatabase } from "../store/database";
import { EventLog, eventMigrations } from "../store/events";
import { eventApi } from "./event-api";

test.each([
  [limits.unreadEvents, { done: false, value: { seq: 1 } }],
  [limits.unreadEvents + 1, { done: true }],
])("a reader that is %d events behind then gets %j", async (behind, next) => {
  const published = new Topic();
  const stream = await call(eventApi({ events: { published } }).follow, {}, { context: {} });
  const first = stream.next();
  await Bun.sleep(0);
  published.emit({ seq: 0 });
  await first;
  for (let seq = 1; seq <= behind; seq++) published.emit({ seq });
  expect(await stream.next()).toMatchObject(next);
});

test("other work goes on while a reader catches up, and what it commits follows in order, once", async () => {
  using db = openDatabase(":memory:", [eventMigrations]);
  const events = new EventLog(db);
  const commit = () => events.commit({ type: "item.pruned", count: 1 });
  const stored = 1050;
  for (let count = 0; count < stored; count++) commit();

  const heard: number[] = [];
  let heardBeforeOtherWork = stored;
  for await (const { seq } of await call(eventApi({ events }).follow, { after: 0 })) {
    if (heard.push(seq) === stored + 2) break;
    if (heard.length === stored + 1) setTimeout(commit, 10);
    if (seq === 1)
      setImmediate(() => {
        heardBeforeOtherWork = heard.length;
        commit();
      });
  }
  expect(heardBeforeOtherWork).toBeLessThan(stored);
  expect(heard).toEqual(Array.from({ length: stored + 2 }, (_, at) => at + 1));
});
