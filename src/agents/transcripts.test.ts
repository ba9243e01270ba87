import { expect, test } from "bun:test";
import { appendFileSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findAgent } from "./registry";
import { readTranscript } from "./transcripts";

const line = (text) => `${JSON.stringify({ type: "user", message: { content: text } })}\n`;

test("reading goes on from its cursor, past half lines and unknown records, and starts again in a new file", async () => {
  const dir = mkdtempSync(join(tmpdir(), "muster-"));
  const file = join(dir, "transcript");
  let cursor: unknown;
  const next = async () => {
    const read = await readTranscript(findAgent("claude").transcript, { file, id: "" }, cursor, 10_000);
    ({ cursor } = read);
    return read.entries.map(({ text }) => text);
  };
  const half = Buffer.from(line("日本"));
  writeFileSync(
    file,
    Buffer.concat([Buffer.from(`${line("one")}{"type":"novel"}\nnonsense\nnull\n`), half.subarray(0, -5)]),
  );
  expect([await next(), await next()]).toEqual([["one"], []]);
  appendFileSync(file, half.subarray(-5));
  expect(await next()).toEqual(["日本"]);
  writeFileSync(`${file}.new`, line("x".repeat(500)));
  renameSync(`${file}.new`, file);
  expect(await next()).toEqual(["x".repeat(500)]);
  writeFileSync(file, line("cut"));
  expect(await next()).toEqual(["cut"]);
  rmSync(dir, { recursive: true });
});
