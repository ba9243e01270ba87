import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { resolveBindings } from "./bindings";
import { commands } from "./commands";
import { keyReference } from "./reference";
import { labelOf, parseStroke } from "./strokes";

test.each([
  ["R", "R"],
  ["shift+r", "R"],
  ["Ctrl+Q", "Ctrl+Q"],
  ["control-q", "Ctrl+Q"],
  [" Alt + Left ", "Alt+←"],
  ["ctrl++", "Ctrl++"],
  ["-", "-"],
  ["PgUp", "PgUp"],
  ["f12", "F12"],
  ["ctrl+", undefined],
  ["shift+1", undefined],
  ["hyper+x", undefined],
  ["constructor", undefined],
  ["\x1b", undefined],
])("the key %j is %j", (written, label) => {
  const stroke = parseStroke(written);
  expect(stroke && labelOf(stroke)).toBe(label);
});

test("every default key is a key, and has one meaning", () => {
  const labels = commands.flatMap(({ keys }) => keys.map((key) => labelOf(parseStroke(key))));
  expect(labels).toEqual([...new Set(labels)]);
});

test("a key that the user gives to one command is taken from its default owner", () => {
  const bindings = resolveBindings({ kill: "n", restart: "n", quit: [] });
  expect(["kill", "new", "restart", "quit"].map((name) => bindings.label(name))).toEqual(["n", "", "R", ""]);
  expect(bindings.problems).toEqual([expect.stringContaining("keys.restart: n is already given to kill")]);
});

test.each([{ leave: "q" }, { leave: "ctrl+h" }, { leave: "ctrl+shift+q" }, { leave: [] }, { quit: "ctrl+q" }])(
  "%j still leaves a way out of a session",
  (keys) => {
    const bindings = resolveBindings(keys);
    expect([bindings.label("leave", true), bindings.problems.length]).toEqual(["Ctrl+Q", 1]);
  },
);

test("docs/keys.md lists the commands as they are (UPDATE_DOCS=1 rewrites it)", () => {
  const file = join(import.meta.dir, "../../../docs/keys.md");
  const sections = keyReference(resolveBindings()).map(([group, entries]) => {
    const rows = entries.map(({ keys, does, name }) => `| \`${keys}\` | ${does} |${name ? ` \`${name}\` |` : ""}\n`);
    return `\n## ${group}\n\n${entries[0].name ? "| Keys | Does | Name |\n|-|-|-|" : "| Keys | Does |\n|-|-|"}\n${rows.join("")}`;
  });
  const expected = readFileSync(file, "utf8").split("\n## ")[0] + sections.join("");
  if (process.env.UPDATE_DOCS) writeFileSync(file, expected);
  expect(readFileSync(file, "utf8")).toBe(expected);
});
