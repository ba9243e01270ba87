import { expect, test } from "bun:test";
import { pollUntil, Topic } from "./async";

test("a wait whose caller has already gone ends at once", async () => {
  const waiting = new Topic().until(() => false, { signal: AbortSignal.abort() });
  expect(Bun.peek(waiting)).toBe(false);
});

test("a listener that throws keeps the news from no other", () => {
  const [topic, heard] = [new Topic<string>(), []];
  topic.on(() => {
    throw new Error("the disk is full");
  });
  topic.on((news) => heard.push(news));
  expect(() => topic.emit("idle")).toThrow("the disk is full");
  expect(heard).toEqual(["idle"]);
});

test("a poll does not count the time for which it was suspended, and still gives up", async () => {
  let looks = 0;
  const polling = pollUntil(() => ++looks === 4, 200);
  setTimeout(() => Bun.sleepSync(300));
  expect([await polling, await pollUntil(() => false, 20)]).toEqual([true, false]);
});
