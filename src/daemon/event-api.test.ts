import { expect, test } from "bun:test";
import { call } from "@orpc/server";
import { Topic } from "../common/async";
import { limits } from "../common/limits";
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
