import { afterAll, describe, expect, test } from "bun:test";
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expectFailure, fuzzing, mutated, textFrom } from "../../test/support/fuzz";
import { dayOf } from "../common/periods";
import { allAgents, findAgent } from "./registry";
import { folderOf, readOnwards, readTranscript } from "./transcripts";

const dir = mkdtempSync(join(tmpdir(), "muster-"));
const source = { file: join(dir, "transcript"), id: "" };
afterAll(() => rmSync(dir, { recursive: true }));

const withoutOutput = (entries) => entries.filter(({ by, isFailed }) => by !== "output" || isFailed);
// The end of a limit is counted from the moment of reading.
const timeless = (entries) => entries.map((entry) => ({ ...entry, failure: entry.failure?.message }));

function expectEntry({ by, text, at, model, contextTokens, usage, failure }) {
  if (by) expect(text).toBeString();
  if (model !== undefined) expect(model).toBeString();
  if (at !== undefined) expect(dayOf(at)).toMatch(/^\d{4}-\d\d-\d\d$/);
  if (failure) expectFailure(failure);
  const { key = "", isFallback: _, ...counts } = usage ?? {};
  expect(key).toBeString();
  for (const count of [contextTokens, ...Object.values(counts)])
    expect(count ?? 0).toSatisfy((number) => Number.isSafeInteger(number) && number >= 0);
}

describe.each(allAgents().filter(({ transcript }) => transcript))("transcripts of $name", ({ name, transcript }) => {
  const records = Bun.JSONL.parse(readFileSync(join(import.meta.dir, `../../test/transcripts/${name}.jsonl`), "utf8"));

  test("the recorded one has a prompt, an answer and what they cost", () => {
    const entries = records.flatMap(transcript.read);
    expect(entries.map(({ by }) => by)).toEqual(expect.arrayContaining(["user", "agent"]));
    expect(entries.some(({ usage }) => usage?.input > 0 && usage.output > 0)).toBe(true);
  });

  test("a damaged record gives well-formed entries, or none", () => {
    const property = fc.property(mutated(records), (record) => transcript.read(record).forEach(expectEntry));
    fc.assert(property, { ...fuzzing, numRuns: fuzzing.numRuns * 10 });
  });

  if (transcript.rows) return;
  test("a file gives its whole lines' entries once each, however it is split into reads", async () => {
    const whole = mutated(records).map((record) => ({
      text: JSON.stringify(record),
      entries: transcript.read(record),
    }));
    const cut = fc
      .tuple(whole, fc.nat())
      .map(([{ text }, at]) => ({ text: text.slice(0, at % text.length), entries: [] }));
    const lines = fc.array(fc.oneof(whole, whole, cut), { maxLength: 6 });
    const [start, end] = [fc.constantFrom("", "\ufeff"), fc.constantFrom("\n", "\r\n", "\n\n")];
    const stops = fc.array(fc.noBias(fc.nat()), { maxLength: 4 });
    const property = fc.asyncProperty(lines, start, end, stops, async (lines, start, end, stops) => {
      const bytes = Buffer.from(start + lines.map(({ text }) => text + end).join(""));
      const [followed, scanned] = [{ entries: [] }, { entries: [] }];
      const keep = (reader, { entries, cursor }) => Object.assign(reader, { cursor }).entries.push(...entries);
      let written = 0;
      writeFileSync(source.file, "");
      for (const stop of [...stops.map((at) => at % (bytes.length + 1)).sort((a, b) => a - b), bytes.length]) {
        appendFileSync(source.file, bytes.subarray(written, stop));
        written = stop;
        keep(followed, await readTranscript(transcript, source, followed.cursor, bytes.length));
        for (const piece of readOnwards(transcript, source, scanned.cursor)) keep(scanned, piece);
      }
      const expected = timeless(lines.flatMap(({ entries }) => entries));
      expect(timeless(followed.entries)).toEqual(expected);
      expect(withoutOutput(timeless(scanned.entries))).toEqual(withoutOutput(expected));
    });
    await fc.assert(property, { ...fuzzing, numRuns: Math.ceil(fuzzing.numRuns / 3) });
  });
});

test("a long line is read whole, and one past the limit costs only itself", () => {
  const line = (length) => `${JSON.stringify({ type: "user", message: { content: "x".repeat(length) } })}\n`;
  writeFileSync(source.file, [1, 5_000_000, 2, 17_000_000, 3].map(line).join(""));
  const pieces = [...readOnwards(findAgent("claude").transcript, source, undefined)];
  expect(pieces.flatMap(({ entries }) => entries.map(({ text }) => text.length))).toEqual([1, 5_000_000, 2, 3]);
});

test("a damaged file has an absolute folder, or none", async () => {
  const property = fc.asyncProperty(textFrom(["/a", "\\", "\\u", '"', "\n", "\t"]), async (text) => {
    writeFileSync(source.file, `{"cwd":"/${text}"}`);
    expect((await folderOf({ ...source, at: 0 })) ?? "/").toStartWith("/");
  });
  await fc.assert(property, fuzzing);
});
