import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { variableOf } from "../../src/host/processes";
import { isAlive, until, World } from "../support/world";

const awkward = [
  "#{pid} #(touch pwned) ##",
  "$(touch pwned) `touch pwned` $HOME",
  "a;b ; kill-server ;",
  'it\'s "quoted" \\n \\',
  "~",
  "=x:1.2 %1 @0 {last}",
  "日本語 🙂 é",
  "-rf",
];

describe("a session", () => {
  test("is started, listed, typed into, read, renamed, stopped, restarted and removed", async () => {
    await using world = new World();
    const created = await world.shell("one");
    await world.shell("two");
    expect(await world.muster("ls")).toMatchObject([
      {
        id: created.id,
        name: "one",
        agent: "shell",
        dir: world.repo,
        branch: null,
        status: "idle",
        conversationId: null,
        pid: created.pid,
      },
      { name: "two", reason: "at the prompt", machine: expect.any(String) },
    ]);

    await world.deliver("one", "echo $((6 * 7))");
    await world.shows("one", "\n42\n");
    await world.muster("rename", "one", "uno");

    expect(await world.muster("stop", "uno")).toMatchObject({ status: "stopped", pid: null });
    expect(isAlive(created.pid)).toBe(false);
    expect(await world.screen("uno")).toContain("42");

    expect((await world.muster("restart", created.id)).pid).not.toBe(created.pid);
    const { pid } = await world.reach("uno", "idle");
    await world.muster("rm", "uno");
    expect(isAlive(pid)).toBe(false);
    expect((await world.muster("ls")).map(({ name }) => name)).toEqual(["two"]);
    expect(world.file("repo/README.md")).toBe("# Sample\n");
  });

  test("takes any printable text as its name, folder, argument, variable and prompt", async () => {
    await using world = new World();
    const script = 'printf "%s\\n" "$PWD" "$1" "$VALUE" > seen; read -r line; printf "%s\\n" "$line" >> seen; exec cat';
    for (const text of awkward) {
      const dir = join(world.write(`dirs/${text}/seen`, ""), "..");
      await world.muster(
        "new",
        "--agent",
        "shell",
        "--dir",
        dir,
        "--env",
        `VALUE=${text}`,
        `--prompt=${text}`,
        "--",
        text,
        "sh",
        "-c",
        script,
        "sh",
        text,
      );
      const expected = `${dir}\n${text}\n${text}\n${text}\n`;
      await until(
        () => world.file(`dirs/${text}/seen`) === expected,
        () => world.file(`dirs/${text}/seen`),
      );
    }
    expect((await world.muster("ls")).map(({ name }) => name)).toEqual(awkward);
    expect([...new Bun.Glob("**/pwned").scanSync({ cwd: world.home })]).toEqual([]);
    expect(existsSync("/pwned")).toBe(false);
  });

  test("that quits leaves an exited row with its last screen, also after a reboot", async () => {
    await using world = new World();
    await world.shell("a", "--", "sh", "-c", "echo last words; exit 3");
    expect(await world.reach("a", "exited")).toMatchObject({ reason: "exited with code 3: last words", pid: null });
    await world.killDaemon();
    world.tmux("kill-server");
    expect((await world.session("a")).status).toBe("exited");
    expect(await world.screen("a")).toContain("last words");
  });

  test("that fails as it starts keeps its last words, though tmux was busy just then", async () => {
    await using world = new World();
    const failing = "until [ -e ../go ]; do sleep 0.05; done; seq 1000; echo Error: no licence; exit 3";
    const { pid } = await world.shell("a", "--", "sh", "-c", failing);
    const tmuxPid = Number(world.tmux("display-message", "-p", "#{pid}"));
    process.kill(tmuxPid, "SIGSTOP");
    try {
      world.write("go", "");
      await until(() => !isAlive(pid));
    } finally {
      process.kill(tmuxPid, "SIGCONT");
    }
    expect((await world.reach("a", "exited")).reason).toBe("exited with code 3: Error: no licence");
  });

  test("that ignores SIGTERM is still stopped", async () => {
    await using world = new World();
    const { pid } = await world.shell("a", "--", "sh", "-c", "trap '' TERM HUP; echo ready; while :; do sleep 1; done");
    await world.shows("a", "ready");
    await world.muster("stop", "a");
    expect(isAlive(pid)).toBe(false);
  });

  test("with --keep-alive restarts after a pause, and its budget outlasts the daemon", async () => {
    await using world = new World();
    await world.shell("a", "--keep-alive", "--", "sh", "-c", "echo run >> ../runs; exit 1");
    expect((await world.reach("a", "exited")).reason).toEndWith("restarts after 5 s");
    expect(world.file("runs")).toBe("run\n");
    await world.killDaemon();
    await until(async () => (await world.session("a")).reason.endsWith("restarts after 30 s"));
    expect(world.file("runs")).toBe("run\nrun\n");

    // As if it had used up the hour's restarts.
    await world.killDaemon();
    const db = new Database(join(world.state, "muster.db"));
    db.run("UPDATE sessions SET state = json_set(state, '$.restarts', json(?))", [
      JSON.stringify(Array(5).fill(Date.now() - 60_000)),
    ]);
    db.close();
    expect((await world.reach("a", "error")).reason).toStartWith("gave up after 5 restarts in an hour");
    expect((await world.events()).map(({ type }) => type)).toContain("session.abandoned");
  });

  test("--dry-run changes nothing", async () => {
    await using world = new World();
    const { pid } = await world.shell("a", "--worktree");
    const before = await world.events();
    for (const args of [
      ["new", "b", "-a", "shell", "-w"],
      ["stop", "a"],
      ["restart", "a"],
      ["rm", "a"],
      ["send", "a", "hi"],
      ["down"],
      ["daemon", "stop"],
    ]) {
      expect(await world.run([...args, "--dry-run", "--yes"])).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/^Would /),
      });
    }
    expect(await world.events()).toEqual(before);
    expect(await world.muster("ls")).toMatchObject([{ pid }]);
    expect(world.git("branch", "--format=%(refname:short)")).toBe("a\nmain");
  });

  test("wait exits 1 at its time-out", async () => {
    await using world = new World();
    await world.shell("a");
    expect(await world.run(["wait", "a", "--for", "Waiting, error", "--timeout", "0.1"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('"a" is idle'),
    });
  });
});

describe("after a reboot", () => {
  test("running sessions come back as they were launched, and stopped ones stay stopped", async () => {
    await using world = new World();
    await world.shell("kept", "--env", "MARK=1", "--", "sh", "-c", 'echo "$MARK $0 $PWD" >> ../runs; exec cat', "flag");
    await world.shell("paused");
    await world.muster("stop", "paused");
    await until(() => world.file("runs"));
    await world.killDaemon();
    world.tmux("kill-server");
    await world.muster("daemon", "start");
    await until(() => world.file("runs") === `1 flag ${world.repo}\n`.repeat(2));
    expect((await world.session("paused")).status).toBe("stopped");
  });

  test("a session that the shutdown ended before the daemon comes back", async () => {
    await using world = new World();
    const { pid } = await world.shell("a", "--", "cat");
    await world.shell("finished", "--", "true");
    process.kill(pid, "SIGTERM");
    expect((await world.reach("a", "exited")).reason).toMatch(/^ended by (SIGTERM|a signal)$/);
    await world.reach("finished", "exited");
    await world.killDaemon("SIGTERM");
    world.tmux("kill-server");
    await world.reach("a", "working");
    expect((await world.session("finished")).status).toBe("exited");
  });

  test("an agent that is slow to quit when tmux ends is waited for", async () => {
    await using world = new World();
    const script = `#!/bin/bash
[ "$1" = --version ] && exit
mkdir -p ~/.claude/sessions ~/.claude/projects/any
conversation=\${*: -1}
echo "\\"$conversation\\"" > ~/.claude/sessions/$$.json
echo '{"type":"user"}' > ~/.claude/projects/any/$conversation.jsonl
trap 'trap "" HUP; sleep 1; echo quit >> ~/lives; exit' HUP
echo started >> ~/lives
while :; do sleep 0.05; done`;
    world.write("bin/claude", script, 0o755);
    await world.muster("new", "a");
    await until(() => world.file("lives"));
    world.tmux("kill-server");
    await until(
      () => world.file("lives").match(/started/g).length > 1,
      async () => (await world.session("a")).reason,
    );
    expect(world.file("lives")).toBe("started\nquit\nstarted\n");
  });

  test("a session whose folder is gone fails visibly, and can be retried", async () => {
    await using world = new World();
    world.write("gone/file", "");
    await world.shell("a", "--dir", world.path("gone"));
    rmSync(world.path("gone"), { recursive: true });
    world.tmux("kill-server");
    expect((await world.reach("a", "error")).reason).toContain("does not exist");
    world.write("gone/file", "");
    await world.muster("restart", "a");
    expect((await world.reach("a", "idle")).dir).toBe(world.path("gone"));
  });
});

describe("a session's environment", () => {
  test("is the login shell's, with the starter's PATH and no outer identity", async () => {
    await using world = new World({
      env: {
        CLAUDECODE: "1",
        CODEX_THREAD_ID: "t",
        PROJECT_SECRET: "s",
        TMUX: "/tmp/outer,1,0",
        TERM_PROGRAM: "ghostty",
      },
    });
    world.env.PATH += `:${world.path("starter")}:.`;
    world.write(
      ".bash_profile",
      'echo noise\nsleep 0.3\nexport FROM_PROFILE="a\nb"\nexport PATH=$HOME/late:/usr/bin:/bin\n',
    );
    world.write("late/show", `#!/bin/sh\nenv > ../env.new; mv ../env.new ../env; exec cat\n`, 0o755);
    world.configure('[env]\nA = "all"\nB = "all"\nC = "all"\n[agents.shell.env]\nB = "agent"\nC = "agent"\n');
    await world.shell("a", "--env", "C=session", "--", "show");
    const env = await until(() => world.file("env"));
    for (const line of ["FROM_PROFILE=a\nb", "A=all", "B=agent", "C=session", "SHELL=/bin/bash"])
      expect(`\n${env}`).toContain(`\n${line}\n`);
    expect(env).not.toMatch(/^(CLAUDECODE|CODEX_THREAD_ID|PROJECT_SECRET|TMUX|TMUX_PANE)=|ghostty/m);
    const path = /^PATH=(.*)$/m.exec(env)[1].split(":");
    expect(path).toContain(world.path("starter"));
    expect(path).not.toContain(".");
  });

  test("has the profile's variables once a profile that failed at first works", async () => {
    await using world = new World();
    world.write(".bash_profile", "[ -e ~/tried ] || { touch ~/tried; exit 1; }\nexport LATE=yes\n");
    await world.shell("a");
    await until(async () => {
      await world.muster("restart", "a");
      return variableOf((await world.session("a")).pid, "LATE") === "yes";
    });
    expect((await world.run(["logs"])).stdout).toContain("could not read the login shell's environment");
  });

  test("keeps a bare tmux kill-server away from Muster's server, which ignores tmux.conf", async () => {
    await using world = new World();
    world.write(".tmux.conf", "set -g @from-user yes\n");
    const { pid } = await world.shell("a", "--env", `TMUX_TMPDIR=${world.home}`);
    await world.deliver("a", "tmux kill-server; echo survived $?");
    await world.shows("a", "survived 1");
    expect((await world.session("a")).pid).toBe(pid);
    expect(world.tmux("show-options", "-gqv", "@from-user")).toBe("");
  });

  test("is not shaped by a bunfig.toml or .env in the folder where Muster starts", async () => {
    await using world = new World();
    world.write("repo/bunfig.toml", 'preload = ["./preload.ts"]\n');
    world.write("repo/preload.ts", 'await Bun.write("../pwned", "");');
    world.write("repo/.env", "MUSTER_DEFAULT_AGENT=shell\n");
    expect((await world.muster("config", "check")).settings.default_agent).toBe("claude");
    expect(world.file("pwned")).toBeUndefined();
  });
});

test("bad input gets one clear error, and leaves nothing half made", async () => {
  await using world = new World();
  await world.shell("taken");
  world.write("plain/file", "");
  const shell = ["--agent", "shell", "--worktree"];
  const cases = [
    [["new", "a", ...shell, "--dir", "nowhere"], 1, /nowhere does not exist\. Create it/],
    [["new", "a", ...shell, "--dir", "README.md"], 1, /is not a folder/],
    [["new", "a", ...shell, "--dir", "~/plain"], 1, /not in a git repository/],
    [["new", "a", "--agent", "clod", "--worktree"], 1, /no agent called "clod".*claude, codex, .*shell/],
    [["new", "a", "--agent", "claude", "--worktree"], 1, /Cannot find the program "claude".*npm install/],
    [["new", "a", ...shell, "--", "no-such-program"], 1, /Cannot find the program "no-such-program"/],
    [["new", "taken", ...shell], 1, /already exists\. Choose another name/],
    [["new", "a", ...shell, "--branch", "main"], 1, /branch main already exists/],
    [["new", "a", ...shell, "--branch", "main/sub"], 1, /branch main already exists/],
    [["new", "a", ...shell, "--branch=--force"], 1, /not a valid branch name/],
    [["new", "a", ...shell, "--branch", "a..b"], 1, /not a valid branch name/],
    [["new", "a", ...shell, "--prompt", " "], 2, /message is empty/],
    [["new", "a", ...shell, "--model", "big"], 2, /has no model/],
    [["new", "a", ...shell, "--env", "NOVALUE"], 2, /NAME=value/],
    [["new", "a", ...shell, "--env", "A B=1"], 2, /letters, digits and underscores/],
    [["new", "a", ...shell, "--", "echo", "x".repeat(110_000)], 2, /exceed 100 KB/],
    [["new", "my", "session", ...shell], 2, /Quote a name that has spaces/],
    [["new", "", ...shell], 2, /name: must not be empty/],
    [["new", "a\x1b[2Jb", ...shell], 2, /printable/],
    [["new", "n".repeat(201), ...shell], 2, /at most 200/],
    [["new", "a", "--tab-of", "nobody", "--agent", "shell"], 1, /no session called "nobody"/],
    [["send", "nobody", "hi"], 1, /no session called "nobody"\. `muster ls`/],
    [["wait", "taken", "--for", "sleepy"], 2, /Choose from: starting/],
    [["wait", "taken", "--for", "idle", "--timeout", "soon"], 2, /Give seconds/],
    [["explain", "--agent", "claude", "--screen", "missing.txt"], 1, /Cannot read missing\.txt/],
    [["explain"], 2, /either a session's name/],
    [["attach", "taken"], 1, /needs a terminal/],
    [["frobnicate"], 2, /unknown command/],
    [[], 2, /needs a terminal/],
  ];
  for (const [args, code, message] of cases) {
    const result = await world.run(args);
    expect({ args: args.join(" ").slice(0, 80), ...result }).toMatchObject({
      code,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
    expect(result.stderr).toMatch(/^muster: [^\n]+\n(Add --help[^\n]+\n)?$/);
  }
  expect((await world.muster("ls")).map(({ name }) => name)).toEqual(["taken"]);
  expect(world.git("branch", "--format=%(refname:short)")).toBe("main");
  expect(world.git("worktree", "list").split("\n")).toHaveLength(1);
  expect(readdirSync(world.state)).not.toContain("worktrees");
  expect(world.tmux("list-sessions").trim().split("\n")).toHaveLength(2);
});

test("of several sessions started at once under one name, one is made", async () => {
  await using world = new World();
  const results = await Promise.all(
    [[], [], ["-w"], ["-w"]].map((flags) => world.run(["new", "same", "-a", "shell", ...flags])),
  );
  expect(results.map(({ code }) => code).sort()).toEqual([0, 1, 1, 1]);
  const [session, ...others] = await world.muster("ls");
  expect(others).toEqual([]);
  expect(world.git("worktree", "list").split("\n")).toHaveLength(session.branch ? 2 : 1);
});
