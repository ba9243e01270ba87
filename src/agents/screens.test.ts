import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { listMenu } from "./menus";
import { findAgent } from "./registry";
import { readScreen } from "./screen";
import { readStatus } from "./status";

const folder = (agent) => join(import.meta.dir, "../../test/screens", agent);
const saved = (agent, file) => readFileSync(join(folder(agent), file), "utf8");
const read = (agent, source, signals?) => readStatus(findAgent(agent), readScreen(source), signals);

describe.each(readdirSync(folder("")))("recorded screens of %s", (agent) => {
  test.each(Bun.JSONL.parse(saved(agent, "scenes.jsonl")))("$file is $status", ({ file, title, status, draft }) => {
    const text = saved(agent, file);
    for (const source of [{ text, title }, { text }]) {
      const reading = read(agent, source);
      expect([reading.status, reading.composer?.text || null]).toEqual([status, draft]);
    }
    expect(read(agent, { text: Bun.stripANSI(text) }).status).toBe(status);
  });

  const dialogs = Bun.JSONL.parse(saved(agent, "scenes.jsonl")).filter(({ file }) =>
    /^(permission|question|trust)/.test(file),
  );
  test.each(dialogs)("$file has its choices", ({ file }) => {
    const { choices, selected } = (findAgent(agent).findMenu ?? listMenu)(readScreen({ text: saved(agent, file) }));
    expect(selected).toBe(0);
    if (file.startsWith("question")) expect(choices.slice(0, 2)).toEqual(["Green", "Blue"]);
    else expect(choices.slice(0, 4).join("\n")).toMatch(/^(Yes|Allow|Approve|Trust)/m);
    if (file.startsWith("permission")) expect(choices.join("\n")).toMatch(/^(No|Reject)/m);
  });

  test("a screen that no rule knows is unknown", () => {
    for (const text of ["", "Segmentation fault", "❯ \n› \n"]) expect(read(agent, { text }).status).toBe("unknown");
  });
});

describe("signals and the screen together", () => {
  const on = (scene, signals, agent = "claude") =>
    read(agent, { text: saved(agent, `${scene}-120x40.ansi`) }, signals).status;
  const live = (status) => ({ status, reason: "", source: "state file" });
  const hook = (status) => ({ status, reason: "" });

  test("the agent's own signal outranks the screen", () => {
    expect(on("fresh", { live: live("working") })).toBe("working");
    expect(on("streaming", { live: live("idle") })).toBe("idle");
    expect(on("fresh", { live: live("waiting") })).toBe("waiting");
  });

  test("a hook that Esc left behind decides nothing", () => {
    for (const stale of ["working", "waiting"]) {
      expect(on("interrupted", { hook: hook(stale), live: live("idle") })).toBe("idle");
      expect(on("interrupted", { hook: hook(stale) })).toBe("idle");
    }
  });

  test("a menu that the agent does not report is still waiting", () => {
    expect(on("menu", { live: live("idle") }, "codex")).toBe("waiting");
    expect(on("trust", { isStarting: true })).toBe("waiting");
  });

  test("a failed turn is not idle, unless it is only a resumed conversation's history", () => {
    expect(on("fresh", { live: live("idle"), hook: hook("error") })).toBe("error");
    expect(on("rate-limit", { live: live("idle") }, "codex")).toBe("limited");
    expect(on("rate-limit", { live: live("error"), isFresh: true }, "codex")).toBe("limited");
    expect(on("rate-limit", { live: live("idle"), isFresh: true }, "codex")).toBe("idle");
  });

  test("a composer alone does not end the start-up", () => {
    expect(on("fresh", { isStarting: true }, "codex")).toBe("starting");
    expect(on("fresh", { isStarting: true, live: live("idle") }, "codex")).toBe("idle");
  });
});

test.each([
  ["me@host:~$ ", "bash", "idle", ""],
  ["me@host:~$ git sta", "bash", "idle", "git sta"],
  ["me@host:~$ echo $ ", "bash", "idle", "echo $"],
  ["➜  repo git:(main) ✗ ", "zsh", "idle", ""],
  ["日本語 ❯ ls", "fish", "idle", "ls"],
  [">>> ", "python3", "idle", ""],
  ["", "bash", "working", undefined],
  ["frame 12", "sh", "working", undefined],
  ["Downloading 50% ", "curl", "working", undefined],
  ["rm: remove regular file 'x'? ", "rm", "waiting", undefined],
  ["Cluster to delete: ", "bash", "waiting", undefined],
  ["Continue? [Y/n] ", "apt", "waiting", undefined],
  ["[sudo] password for me: ", "sudo", "waiting", undefined],
])("a shell whose last line is %j under %s is %s", (line, program, status, draft) => {
  const reading = read("shell", { text: `earlier\n${line}`, program, cursor: { x: Bun.stringWidth(line), y: 1 } });
  expect([reading.status, reading.composer?.text]).toEqual([status, draft]);
});

test("a stray character beyond the cursor is no part of the draft, but one before it is", () => {
  const draft = (x) => read("codex", { text: "\n› ok      *\n\n  model · ~/repo", cursor: { x, y: 1 } }).composer.text;
  expect([draft(4), draft(11)]).toEqual(["ok", "ok      *"]);
});

test("only what is typed is a draft, and no dim suggestion", () => {
  const fresh = saved("codex", "fresh-120x40.ansi");
  const draft = (line) => read("codex", { text: fresh.replace("\x1b[2mAsk Codex to do anything", line) }).composer.text;
  const lines = [
    "\x1b[2mrun the tests\x1b[0m",
    "\x1b[7mr\x1b[0;2mun the tests",
    "run the tests",
    "run \x1b[2mthe tests",
  ];
  expect(lines.map(draft)).toEqual(["", "", "run the tests", "run"]);
});
