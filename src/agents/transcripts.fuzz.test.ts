import { Database } from "bun:sqlite";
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

test("OpenCode's rows are followed once each, and a scan misses none, whenever they are read and rewritten", async () => {
  const { transcript } = findAgent("opencode");
  const source = { file: join(dir, "opencode.db"), id: "ours" };
  using db = new Database(source.file);
  db.run(`PRAGMA synchronous = OFF; CREATE TABLE message (id PRIMARY KEY, session_id, time_updated, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_updated, data);
    INSERT INTO message VALUES ('m', 'ours', 1, '{"role":"user","time":{"created":1798802553237}}')`);
  const write = fc.record({ row: fc.nat(3), session: fc.constantFrom("ours", "ours", "other"), laterMs: fc.nat(2) });
  const property = fc.asyncProperty(fc.array(fc.array(write, { maxLength: 4 }), { maxLength: 5 }), async (batches) => {
    db.run("DELETE FROM part");
    let [at, count, followed, scanned] = [1, 0];
    for (const batch of batches) {
      const rows = new Map();
      for (const { row, session, laterMs } of batch) {
        at += laterMs;
        const [id, text] = [`${session} ${row}`, `words ${count++}`];
        const data = JSON.stringify({ type: "text", text });
        db.run("INSERT OR REPLACE INTO part VALUES (?, 'm', ?, ?, ?)", [id, session, at, data]);
        if (session === "ours") rows.set(id, { text, at });
      }
      const textsOf = (list) => list.map(({ text }) => text).sort();
      // The follower passes over what shares a millisecond with its last row, as a repeat would confirm a message twice.
      const later = [...rows.values()].filter((row) => row.at > (followed?.cursor.offset ?? 0));
      followed = await readTranscript(transcript, source, followed?.cursor, 0);
      [scanned] = readOnwards(transcript, source, scanned?.cursor);
      expect(textsOf(followed.entries)).toEqual(textsOf(later));
      expect(textsOf(scanned.entries)).toEqual(expect.arrayContaining(textsOf([...rows.values()])));
    }
  });
  await fc.assert(property, { ...fuzzing, numRuns: Math.ceil(fuzzing.numRuns / 3) });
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
