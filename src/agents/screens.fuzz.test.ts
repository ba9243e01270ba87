import { afterAll, describe, expect, test } from "bun:test";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expectVerdict, fuzzing, textFrom } from "../../test/support/fuzz";
import { loadAgents } from "./custom";
import { listMenu } from "./menus";
import { findAgent } from "./registry";
import { readScreen } from "./screen";
import { readStatus } from "./status";

const recorded = join(import.meta.dir, "../../test/screens");
const noise = textFrom([
  ..."─│┃╭╰╹❯›>!●✻⠋日😀 \t\r",
  "\x1b",
  "\x1b[2m",
  "\x1b[7m",
  "\x1b[0m",
  "\x1b]8;;",
  "1. ",
  "2. ",
]);
const place = fc.noBias(fc.nat());
const cursor = fc.option(fc.record({ x: fc.nat(130), y: fc.nat(45) }), { nil: undefined });

describe.each(readdirSync(recorded))("screens of %s", (name) => {
  const agent = findAgent(name);
  const saved = (file) => readFileSync(join(recorded, name, file), "utf8");
  const scenes = Bun.JSONL.parse(saved("scenes.jsonl")).map((scene) => ({ ...scene, text: saved(scene.file) }));
  const scene = fc.constantFrom(...scenes);
  const anyLine = fc.oneof(fc.constantFrom(...new Set(scenes.flatMap(({ text }) => text.split("\n")))), noise);
  const read = (text) => readStatus(agent, readScreen({ text }));

  /** Lines are lost, cut short, drawn over and brought in from other screens, as in a redraw that is caught halfway. */
  const damaged = fc.tuple(scene, fc.array(fc.tuple(place, place, fc.nat(3), anyLine))).map(([{ text }, changes]) => {
    const lines = text.trimEnd().split("\n");
    for (const [row, column, kind, other] of changes) {
      const at = row % (lines.length || 1);
      const start = (lines[at] ?? "").slice(0, column % 130);
      lines.splice(at, 1, ...[[], [start], [start + other], [other, lines[at] ?? ""]][kind]);
    }
    return lines.join("\n");
  });

  test("a damaged one is read well-formed, and is idle only with a composer", () => {
    const property = fc.property(damaged, cursor, (text, cursor) => {
      const screen = readScreen({ text, cursor });
      const reading = readStatus(agent, screen);
      expectVerdict(reading);
      expect(reading.evidence.filter(({ decided }) => decided)).toHaveLength(1);
      if (reading.status === "idle") expect(reading.composer).toBeDefined();
      const { top = 0, bottom = 0 } = reading.composer ?? {};
      expect(0 <= top && top <= bottom && bottom <= screen.lines.length).toBe(true);
      const menu = (agent.findMenu ?? listMenu)(screen);
      if (menu) expect(menu.choices[menu.selected]).toMatch(/\S/);
      expect(readStatus(findAgent("shell"), { ...screen, program: "cat" }).status).not.toBe("unknown");
    });
    fc.assert(property, fuzzing);
  });

  test("text that it did not draw is never idle", () => {
    const property = fc.property(fc.array(fc.string({ unit: "grapheme" })), (lines) => {
      expect(read(lines.join("\n")).status).toBe("unknown");
    });
    fc.assert(property, fuzzing);
  });

  test("nothing that an earlier answer quotes makes it idle", () => {
    const busy = fc.constantFrom(...scenes.filter(({ status }) => status !== "idle"));
    const property = fc.property(
      busy,
      fc.oneof(
        scene.map(({ text }) => text),
        damaged,
      ),
      ({ text }, other) => {
        const quoted = readScreen({ text: other }).lines.map((line) => `      ${line.replace(/\p{Cc}/gu, "")}\n`);
        expect(read(quoted.join("") + text).status).not.toBe("idle");
      },
    );
    fc.assert(property, fuzzing);
  });

  test("one that was saved with CRLF or blank lines at its end reads the same", () => {
    for (const { text } of scenes) expect(read(`${text}\n\n`.replaceAll("\n", "\r\n"))).toEqual(read(text));
  });
});

const dir = mkdtempSync(join(tmpdir(), "muster-"));
afterAll(() => rmSync(dir, { recursive: true }));

test("a pattern that would stall the daemon is refused", () => {
  writeFileSync(join(dir, "own.toml"), String.raw`prompt = '(\w+\s?)+:$'`);
  expect(loadAgents([dir], [], []).problems).toEqual([expect.stringContaining("prompt: is too slow")]);
});

test("a user's agent file is named as broken, or else reads any screen, and a blank one never as idle", () => {
  const pattern = textFrom([..."^$.*+?|()[]> a", "(?i)", "\\s", "\\"], 5).map((text) => JSON.stringify(text));
  const region = fc.constantFrom("screen", "bottom", "above", "footer", "cursor_line", "title", "reason", "id");
  const rule = fc
    .tuple(fc.constantFrom("working", "Waiting", "error", "nonsense"), region, pattern)
    .map(([status, key, value]) => `[[rules]]\nstatus = "${status}"\n${key} = ${value}\n`);
  const property = fc.property(
    pattern,
    fc.array(rule, { maxLength: 2 }),
    noise,
    cursor,
    (prompt, rules, text, cursor) => {
      writeFileSync(join(dir, "own.toml"), `prompt = ${prompt}\n${rules.join("")}`);
      const { agents, problems } = loadAgents([dir], [], []);
      if (agents.length === 0)
        return void expect(problems).toEqual([expect.stringContaining("own.toml is not a valid agent")]);
      expectVerdict(readStatus(agents[0], readScreen({ text, cursor, title: text })));
      expect(readStatus(agents[0], readScreen({ text: "\n", cursor })).status).not.toBe("idle");
    },
  );
  fc.assert(property, fuzzing);
});
