import { expect, test } from "bun:test";
import fc from "fast-check";
import { CopyReader, pickedText } from "./copying";
import { PagedText, searchPattern } from "./paged-text";

const all = (rows, cols, source) =>
  pickedText(
    {
      rows,
      cols,
      ends: [
        { x: cols, y: rows.length },
        { x: 0, y: 0 },
      ],
    },
    source,
  );

test("whatever is wrapped for the pager is copied as it was", () => {
  const line = fc
    .array(fc.stringMatching(/^[a-z(.$日本]{3,12}$/), { minLength: 1, maxLength: 30 })
    .map((words) => words.map((word, index) => word + index).join(" "));
  const property = fc.property(line, fc.integer({ min: 20, max: 60 }), (text, cols) => {
    const rows = new PagedText(text, cols).rows(0, 100).map((row) => row.trimEnd());
    expect(all(rows, cols, text)).toBe(text);
  });
  fc.assert(property, { seed: 3 });
});

test("lines that were never one stay apart", () => {
  expect(all(["1", "2"], 20, "1\n2\n12")).toBe("1\n2");
  expect(all(["a".repeat(20), "b"], 20, `${"a".repeat(20)}\nb`)).toBe(`${"a".repeat(20)}\nb`);
});

test("an agent's indented wrap of Markdown is joined", () => {
  expect(all(["● Run git push origin", "  main now"], 24, "Run `git push origin main` **now**")).toBe(
    "● Run git push origin main now",
  );
});

test("a search finds text that runs across a wrap, and takes no symbol as a pattern", () => {
  const text = new PagedText("first\n0123456\x1b[1m7(9\x1b[0mabc", 8);
  expect([
    text.rowCount,
    text.rowsMatching(searchPattern("7(9A")),
    text.rowsMatching(searchPattern("7(9a")).length,
  ]).toEqual([3, [], 1]);
});

test("clipboard writes are found wherever the output is cut", () => {
  const output = Buffer.from(`a\x1b[1m\x1b]52;c;${btoa("one")}\x07\x1b]52;c;?\x07é\x1b]52;;${btoa("two!")}\x1b\\z`);
  const property = fc.property(fc.uniqueArray(fc.nat(output.length)), (cuts) => {
    const reader = new CopyReader();
    const ends = [0, ...cuts.sort((a, b) => a - b), output.length];
    expect(ends.slice(1).flatMap((end, index) => reader.push(output.subarray(ends[index], end)))).toEqual([
      "one",
      "two!",
    ]);
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});
