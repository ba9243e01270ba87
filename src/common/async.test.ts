import { expect, test } from "bun:test";
import { Topic } from "./async";

test("a wait whose caller has already gone ends at once", async () => {
  const waiting = new Topic().until(() => false, { signal: AbortSignal.abort() });
  expect(Bun.peek(waiting)).toBe(false);
});
