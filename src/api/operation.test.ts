import { expect, test } from "bun:test";
import { authorise } from "./operation";

test("an operation that declares no right is refused even to the user", () => {
  expect(() => authorise({ kind: "user" }, undefined)).toThrow();
  expect(() => authorise({ kind: "user" }, "control")).not.toThrow();
});
