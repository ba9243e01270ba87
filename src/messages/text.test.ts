import { expect, test } from "bun:test";
import fc from "fast-check";
import { findAgent } from "../agents/registry";
import { essence } from "../common/text";
import { cleanText, composerHolds, promptHolds, textToType } from "./text";

test.each(["claude", "codex"])("nothing typed into %s can act as a key or a command", (agent) => {
  const piece = fc.oneof(
    fc.constantFrom("!", "/", " ", "\n", "\r", "\u200b", "\ufeff", "\x1b[201~", "\x9b", "\\"),
    fc.string({ unit: "binary", maxLength: 3 }),
  );
  const property = fc.property(fc.array(piece), (pieces) => {
    const text = cleanText(`${pieces.join("")}x`);
    const typed = textToType({ text, isCommand: false }, findAgent(agent).input);
    expect(typed).not.toMatch(/[^\P{Cc}\t\n]/u);
    const visible = typed.replace(/\p{Cf}/gu, "");
    expect(visible).not.toMatch(/^!|^\s*\//);
    expect(essence(typed)).toEndWith(essence(text));
  });
  fc.assert(property, { seed: 3, numRuns: 2000 });
});

test("ordinary text is typed exactly as sent", () => {
  const text = "  Fix a/b.ts, see shot.png.\n\tThen stop!";
  expect(textToType({ text, isCommand: false }, findAgent("claude").input)).toBe(text);
});

test.each([
  ["fix the\nlogin page", true],
  ["[Pasted text #2 +40 lines]", true],
  ["the\nlogin\npage", true],
  ["login\npage", false],
  ["fix the", false],
  ["page", false],
  ["fix the login pagex", false],
  ["my draft fix the login page", false],
  ["my draft [Pasted text #2 +40 lines]", false],
])("a composer showing %j holds only the message: %p", (composer, expected) => {
  const typed = { essence: essence("fix the login page"), isCommand: false };
  expect(composerHolds(composer, typed, findAgent("claude").input.collapsed)).toBe(expected);
});

test("an old unconfirmed message is not confirmed by a prompt that merely contains it", () => {
  expect(promptHolds("please continue with it", "continue", { isLate: true })).toBe(false);
  expect(promptHolds("continue", "continue", { isLate: true })).toBe(true);
});
