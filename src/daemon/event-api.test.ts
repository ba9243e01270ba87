import { expect, test } from "bun:test";
import { call } from "@orpc/server";
import { openDatabase } from "../store/database";
import { EventLog, eventMigrations } from "../store/events";
import { eventApi } from "./event-api";

test("other work goes on while a reader catches up, and what it commits follows in order, once", async () => {
  using db = openDatabase(":memory:", [eventMigrations]);
  const events = new EventLog(db);
  const commit = () => events.commit({ type: "item.pruned", count: 1 });
  const stored = 1050;
  for (let count = 0; count < stored; count++) commit();

  const heard: number[] = [];
  let heardBeforeOtherWork = stored;
  for await (const { seq } of await call(eventApi({ events }).follow, { after: 0 })) {
    if (heard.push(seq) > stored) break;
    if (seq === 1)
      setImmediate(() => {
        heardBeforeOtherWork = heard.length;
        commit();
      });
  }
  expect(heardBeforeOtherWork).toBeLessThan(stored);
  expect(heard).toEqual(Array.from({ length: stored + 1 }, (_, at) => at + 1));
});
