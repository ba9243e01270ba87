import { expect, test } from "bun:test";
import { StatusCodeReader } from "./status-codes";

test("each status code is read once, wherever the output is split", () => {
  const output =
    "text ]7501;state=fake \\033]7501;state=working:app=codex\\033\\134 more \\033]7501;state=done\\007 end";
  for (let size = 1; size <= output.length; size++) {
    const reader = new StatusCodeReader();
    const chunks = output.match(new RegExp(`.{1,${size}}`, "g"));
    expect(chunks.flatMap((chunk) => reader.push(chunk))).toEqual([
      { state: "working", app: "codex" },
      { state: "done" },
    ]);
  }
});
