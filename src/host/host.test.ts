import { afterAll, expect, test } from "bun:test";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Log } from "./log";
import { notifyCommand } from "./notify";
import { ownScope } from "./own-scope";
import { commandLineOf } from "./processes";

const dir = mkdtempSync(join(tmpdir(), "muster-"));
afterAll(() => rmSync(dir, { recursive: true }));

test("the log rotates by size, keeps three older files, and leaves out lower levels", () => {
  const log = new Log(join(dir, "logs/log"), 1);
  for (let number = 1; number <= 6; number++) log.info("line", { number });
  log.debug("left out");
  const numbers = readdirSync(join(dir, "logs"))
    .sort()
    .map((name) => JSON.parse(readFileSync(join(dir, "logs", name), "utf8")).number);
  expect(numbers).toEqual([6, 5, 4, 3]);
});

test("a command gets a unit of its own only where a systemd user manager runs", () => {
  writeFileSync(join(dir, "systemd-run"), "", { mode: 0o755 });
  const env = { PATH: dir, XDG_RUNTIME_DIR: dir };
  expect(ownScope("tmux", env)).toEqual([]);
  mkdirSync(join(dir, "systemd"));
  expect(ownScope("tmux", env).slice(0, 3)).toEqual([join(dir, "systemd-run"), "--user", "--scope"]);
});

test("a notification's text is only ever an argument", () => {
  const [title, body] = ['-a "b"', "<i>x</i>"];
  expect(notifyCommand(title, body, "linux").slice(-3)).toEqual(["--", title, "&lt;i&gt;x&lt;/i&gt;"]);
  expect(notifyCommand(title, body, "darwin").slice(-3)).toEqual(["--", title, body]);
});

// It reads /proc, and a skipped test fails CI.
if (process.platform === "linux")
  test("a thread is not taken for a process that once had its id", () => {
    const thread = readdirSync("/proc/self/task")
      .map(Number)
      .find((id) => id !== process.pid);
    expect(thread).toBeNumber();
    expect([commandLineOf(process.pid), commandLineOf(thread)]).toEqual([expect.stringContaining("test"), ""]);
  });
