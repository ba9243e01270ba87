import { expect, test } from "bun:test";
import { Topic } from "./async";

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
