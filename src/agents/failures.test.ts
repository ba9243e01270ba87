import { expect, test } from "bun:test";
import { classify } from "./failures";

test.each([
  [{ status: 401, message: "rate limit" }, "login"],
  [{ status: 529, message: "" }, "overload"],
  [{ status: 400, message: "please /login" }, "other"],
  [{ code: "rate_limit", message: "sign in" }, "limit"],
  [{ message: "OAuth token revoked · Please run /login" }, "login"],
  [{ message: "Unable to connect to API (ECONNREFUSED)" }, "network"],
  [{ message: "Prompt is too long" }, "other"],
])("%j is a failure of the kind %s", (error, kind) => {
  expect(classify(error).kind).toBe(kind);
});

test.each([
  ["Usage limit. Try again in 2 hours 5 minutes.", new Date(2030, 0, 10, 16, 5)],
  ["You've hit your limit · resets 3pm", new Date(2030, 0, 10, 15, 0, 59, 999)],
  ["Session limit reached, resets at 12:30 AM", new Date(2030, 0, 11, 0, 30, 59, 999)],
  ["Usage limit, try again at Jan 14th, 2030 9:15 AM", new Date(2030, 0, 14, 9, 15, 59, 999)],
  ["Usage limit, try again at 2:00 PM", new Date(2030, 0, 10, 14, 0, 59, 999)],
  ["Usage limit, try again at 1:59 PM", new Date(2030, 0, 10, 14, 1)],
  ["Usage limit, try again at Jan 10th, 2030 1:55 PM", new Date(2030, 0, 10, 14, 1)],
  ["Usage limit, try again at 1:54 PM", new Date(2030, 0, 11, 13, 54, 59, 999)],
  ["Rate limit reached. Please try again in 250ms.", new Date(2030, 0, 10, 14, 0, 0, 250)],
  ["Rate limit reached. Please try again in 1m30.5s.", new Date(2030, 0, 10, 14, 1, 30, 500)],
  ["Usage limit. Try again in 2 months", undefined],
  ["Rate limit exceeded", undefined],
])("%j resets at %p", (message, at) => {
  expect(classify({ message }, new Date(2030, 0, 10, 14).getTime()).resetsAt).toBe(at?.getTime());
});

test("a limit that ends in January is not over in December", () => {
  const { resetsAt } = classify({ message: "Weekly limit, resets Jan 2 at 9am" }, new Date(2030, 11, 30).getTime());
  expect(resetsAt).toBe(new Date(2031, 0, 2, 9, 0, 59, 999).getTime());
});

test("a limit that ended just before midnight is not a day away just after it", () => {
  const { resetsAt } = classify({ message: "Usage limit, resets 11:59pm" }, new Date(2030, 0, 10, 0, 0, 2).getTime());
  expect(resetsAt).toBe(new Date(2030, 0, 10, 0, 1, 2).getTime());
});
