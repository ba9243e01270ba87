import { describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, utimesSync } from "node:fs";
import { openOn } from "../support/terminal";
import { isAlive, until, World } from "../support/world";

const toy = `#!/bin/bash
echo "$*" >> ~/launches
while read -rep 'toy> ' line; do
  case $line in
    ask) read -p 'Go on? (y/n) ' said; echo "said $said" ;;
    keys) read -n1 -p "First? (y/n)" one; echo; read -p "Second? (y/n)" two; echo "got $one $two" ;;
    crash) exit 3 ;;
    slow) echo thinking; until [ -e ~/go ]; do sleep 0.05; done; echo finished ;;
    *) echo "heard $line" ;;
  esac
done`;

const definition = String.raw`command = "toy"
new = ["--new", "{id}"]
resume = ["--resume", "{id}"]
model = ["--model={model}"]
prompt = '^toy> '

[[rules]]
status = "waiting"
reason = "asks whether to go on"
cursor_line = '\(y/n\)$'

[[rules]]
status = "working"
bottom = '^thinking(?![\s\S])'
`;

function toyWorld() {
  const world = new World();
  world.write("bin/toy", toy, 0o755);
  world.write("muster/agents/toy.toml", definition);
  return world;
}

const actions = async (world: World, ...args: string[]) =>
  Object.fromEntries((await world.muster(...args)).map(({ name, action, reason }) => [name, `${action}: ${reason}`]));

describe("an agent from a TOML file", () => {
  test("is added to a running daemon, and is followed, messaged, answered and resumed", async () => {
    await using world = new World();
    await world.muster("daemon", "start");
    world.write("bin/toy", toy, 0o755);
    world.write("muster/agents/Toy.toml", `\ufeff${definition.replaceAll("\n", "\r\n")}`);
    const { conversationId } = await world.muster("new", "a", "--agent", "toy", "--model", "big", "--prompt", "slow");
    await world.reach("a", "working");
    expect((await world.send("a", "ask", "--now", "--timeout", "1.5")).state).toBe("queued");
    world.write("go", "");
    await world.muster("answer", (await world.entry(/whether to go on/)).id, "yes");
    await world.shows("a", "said y");
    await world.muster("restart", "a");
    await world.reach("a", "idle");
    expect(world.file("launches")).toBe(
      `--model=big --new ${conversationId}\n--model=big --resume ${conversationId}\n`,
    );
  });

  test("has only one question answered at a time, and is in the inbox if it crashes", async () => {
    await using world = toyWorld();
    await world.muster("new", "a", "--agent", "toy", "--prompt", "keys");
    for (const choice of ["no", "yes"]) await world.muster("answer", (await world.entry()).id, choice);
    await world.shows("a", "got n y");
    await world.deliver("a", "crash");
    await world.muster("answer", (await world.entry(/code 3/)).id, "restart");
    await world.reach("a", "idle");
  });

  test("keeps its last good state while its file is broken, and its sessions when the file is gone", async () => {
    await using world = toyWorld();
    await world.muster("new", "a", "--agent", "toy");
    world.write("muster/agents/toy.toml", "prompt = '('");
    expect((await world.run(["config", "check"])).stderr).toMatch(/toy\.toml is not a valid agent: prompt: /);
    await world.deliver("a", "hello");
    await Bun.file(world.path("muster/agents/toy.toml")).delete();
    await world.killDaemon();
    expect((await world.run(["restart", "a"])).stderr).toContain('no agent called "toy"');
    await world.muster("rm", "a");
  });

  test("or a rule for a built-in one, applies to what is already running", async () => {
    await using world = new World();
    await world.shell("a");
    world.write("muster/agents/shell.toml", '[[rules]]\nid = "prompt"\nstatus = "waiting"\nreason = "mine"');
    expect((await world.reach("a", "waiting")).reason).toBe("mine");
  });
});

test("model, effort, compaction and named options come from the config, unless the session has its own", async () => {
  await using world = new World({ agents: true });
  world.amend(
    "",
    '[agents.claude]\nmodel = "sonnet"\neffort = "low"\nautocompact = 200000\noptions.plan = ["--permission-mode", "plan"]',
  );
  const command = async (...flags) => (await world.muster("new", "a", "--dry-run", ...flags)).argv.join(" ");
  expect(await command()).toContain("--model sonnet --effort low --autocompact 200000");
  expect(await command("--effort", "high", "--option", "Plan")).toMatch(/--effort high .*--permission-mode plan$/);
  expect(await command()).not.toContain("dangerously");
  expect((await world.run(["new", "a", "--option", "nope"])).stderr).toContain("[agents.claude.options]");

  const found = Object.fromEntries((await world.muster("detect")).map(({ name, ...rest }) => [name, rest]));
  expect([found.claude.models, found.claude.efforts, found.codex.efforts]).toEqual(
    [["opus"], ["low", "max"], ["high"]].map(expect.arrayContaining),
  );
  expect([found.kimi.program, world.model.requests]).toEqual([null, []]);
});

test("trust spares both agents their question, and undo puts their files back", async () => {
  await using world = new World({ agents: true });
  const dir = world.path('new "repo"');
  world.git("init", "-q", dir);
  const files = () => [world.file(".claude.json"), world.file(".codex/config.toml")];
  const before = files();
  await world.muster("trust", dir, "--dry-run");
  expect(files()).toEqual(before);
  await world.muster("trust", dir);
  expect(await world.muster("trust")).toHaveLength(2);
  await world.muster("trust", dir, "--undo");
  expect([files(), await world.muster("trust")]).toEqual([before, []]);

  // As Claude Code saves: it takes the lock, reads, and writes back all that it read.
  const lock = world.path(".claude.json.lock");
  mkdirSync(lock);
  const trusting = world.muster("trust", dir);
  await world.muster("trust", dir, "--agent", "codex");
  expect(world.file(".claude.json")).toBe(before[0]);
  world.write(".claude.json", JSON.stringify({ ...JSON.parse(before[0]), numStartups: 7 }));
  // And as it leaves the lock when it is killed.
  utimesSync(lock, 0, 0);
  await trusting;
  expect([JSON.parse(world.file(".claude.json")).numStartups, existsSync(lock)]).toEqual([7, false]);
  for (const agent of ["claude", "codex"]) {
    await world.muster("new", agent, "--agent", agent, "--dir", dir);
    await world.reach(agent, "idle");
  }
  world.write(".codex/config.toml", "broken =");
  expect((await world.run(["trust", world.home])).stderr).toContain("left as it is");
  expect(JSON.parse(world.file(".claude.json")).projects[world.home]).toBeUndefined();
});

test("real codex in its sandbox can commit in a worktree and reach Muster, but not write to the store", async () => {
  await using world = new World({ agents: true });
  const attempt = `git commit -qm Inside --allow-empty; ${world.state}/bin/muster ls > listed; touch ${world.state}/intruder; touch done`;
  await world.muster("new", "a", "--agent", "codex", "--worktree", "--prompt", `[[confined: ${attempt}]]`);
  await until(
    () => world.file("muster/worktrees/repo/a/done") === "",
    () => world.screen("a"),
  );
  expect(world.git("log", "-1", "--format=%s", "a")).toBe("Inside");
  expect(world.file("muster/worktrees/repo/a/listed")).toMatch(/a +codex/);
  expect(world.file("muster/intruder")).toBeUndefined();
});

test("declared sessions are started by up, and take a changed declaration at a refresh", async () => {
  await using world = toyWorld();
  const declare = (model) =>
    world.configure(
      `refresh_idle_minutes = 0\n[[sessions]]\nName = "a"\ndir = "~/repo"\nagent = "toy"\nmodel = "${model}"\n[[sessions]]\nname = "lost"\ndir = "/nowhere"\n`,
    );
  declare("small");
  const up = await world.run(["up", "--json"]);
  expect([up.code, JSON.parse(up.stdout).map(({ action }) => action)]).toEqual([1, ["create", "failed"]]);
  expect(await world.reach("a", "idle")).toMatchObject({ keepAlive: true });
  for (const model of ["other", "small"]) {
    declare(model);
    await world.run(["up"]);
  }
  expect((await world.session("a")).modified).toBe(false);
  declare("big");
  await world.run(["refresh"]);
  await until(() => /--model=small.*\n--model=big/.test(world.file("launches")));
  await world.muster("down");
  await world.run(["up"]);
  await world.reach("a", "idle");
});

test("refresh restarts only what is idle, untouched and out of date", async () => {
  await using world = toyWorld();
  const names = ["idle", "busy", "asking", "draft", "split", "quit", "stopped"];
  for (const name of names) await world.muster("new", name, "--agent", "toy");
  for (const name of names) await world.reach(name, "idle");
  await Promise.all([
    world.deliver("busy", "slow"),
    world.deliver("asking", "ask"),
    world.press("draft", "x"),
    world.press("quit", "C-d"),
  ]);
  world.tmux("split-window", "-d", "-t", `=${(await world.session("split")).id}:`, "cat");
  await world.muster("stop", "stopped");
  await world.shell("once", "--", "sleep", "0.5");
  await world.reach("once", "exited");
  await Promise.all([world.reach("quit", "exited"), world.reach("asking", "waiting"), world.shows("draft", "toy> x")]);
  expect((await actions(world, "refresh", "--dry-run")).idle).toBe("leave: it is up to date");
  world.write("bin/toy", `${toy}\n# A new version`, 0o755);
  expect((await actions(world, "refresh", "--dry-run")).idle).toBe("leave: it has not been idle for long");

  world.configure("refresh_idle_minutes = 0");
  const { pid, conversationId } = await world.session("idle");
  expect(await actions(world, "refresh")).toEqual({
    idle: "restart: its program or launch settings have changed",
    busy: "leave: it is working",
    asking: "leave: it is waiting",
    draft: "leave: it has a draft",
    split: "leave: its window is split",
    quit: "restart: it had exited",
    once: "leave: its command has run",
    stopped: "leave: it is stopped",
  });
  expect([isAlive(pid), (await world.session("idle")).conversationId]).toEqual([false, conversationId]);

  const tui = await openOn(world, []);
  tui.press("Enter");
  await until(async () =>
    (await actions(world, "refresh", "--unless-active", "--dry-run")).busy.includes("someone has typed"),
  );
});

test("real claude starts afresh past a context size, and never twice on one conversation", async () => {
  await using world = new World({ agents: true });
  world.amend("refresh_idle_minutes = 0\nfresh_context_tokens = 500");
  await world.muster("new", "a", "--prompt", "hello");
  await until(async () => (await world.session("a")).contextTokens);
  const { conversationId } = await world.reach("a", "idle");
  await world.muster("stop", "a");
  await world.shell("outside", "--", "claude", "--resume", conversationId);
  await world.shows("outside", "for shortcuts");
  await until(
    async () =>
      (await world.muster("stop", "a")) && (await world.run(["restart", "a"])).stderr.includes("is open in process"),
  );
  await world.muster("rm", "outside");
  await world.muster("restart", "a");
  await world.reach("a", "idle");
  expect((await actions(world, "refresh")).a).toStartWith("fresh");
  expect(await world.reach("a", "idle")).toMatchObject({
    conversationId: expect.not.stringContaining(conversationId),
    contextTokens: null,
  });
});

test("an idle agent falls asleep, but not with a draft, and wakes when it is opened", async () => {
  await using world = toyWorld();
  for (const name of ["a", "draft"]) await world.muster("new", name, "--agent", "toy");
  await world.shell("sh");
  await world.deliver("a", "hello");
  await world.press("draft", "x");
  await world.shows("draft", "toy> x");
  world.configure("sleep_after_minutes = 0.005");
  await world.reach("a", "asleep");
  await world.killDaemon();
  const tui = await openOn(world, []);
  await tui.shows(/☾ a +asleep/);
  await tui.shows("heard hello");
  tui.press("Enter");
  await tui.shows(/○ a +idle/);
  expect((await world.muster("ls")).map(({ status }) => status)).toEqual(["idle", "idle", "idle"]);
});

test.each(["claude", "codex"])(
  "a fork of real %s has the history, in a worktree and a conversation of its own",
  async (agent) => {
    await using world = new World({ agents: true });
    await world.muster("new", "a", "--agent", agent);
    expect((await world.run(["fork", "a", "b"])).stderr).toContain("no conversation to fork yet");
    await world.deliver("a", "the shared start");
    const original = await world.reach("a", "idle");
    await world.muster("fork", "a", "b", "--worktree");
    await world.deliver("b", "only in the fork");
    const fork = await world.reach("b", "idle");
    expect(world.model.requests.at(-1).history.join()).toMatch(/the shared start[\s\S]*only in the fork/);
    expect([fork.branch, fork.conversationId === original.conversationId]).toEqual(["b", false]);
  },
);

test("adopt gives a row to each existing worktree, which stays the user's", async () => {
  await using world = toyWorld();
  world.git("worktree", "add", "-q", world.path("feature"));
  expect(await world.muster("adopt", "--agent", "toy", "--dry-run")).toMatchObject([
    { name: "feature", conversationId: null },
  ]);
  await world.muster("adopt", "--agent", "toy");
  expect([await world.muster("adopt", "--agent", "toy"), (await world.session("feature")).status]).toEqual([
    [],
    "asleep",
  ]);
  await world.deliver("feature", "hello");
  await world.muster("rm", "feature");
  expect(world.file("feature/README.md")).toBe("# Sample\n");
});

test("past a cap, sessions are queued in the open, and start in order as room is made", async () => {
  await using world = new World();
  world.configure("max_running = 2");
  for (const name of "abcd") await world.shell(name, "--", "cat");
  const running = async () => (await world.muster("ls")).flatMap(({ name, pid }) => (pid ? name : [])).join("");
  expect(await world.session("c")).toMatchObject({
    status: "starting",
    reason: "queued: max_running allows 2 at once",
  });
  await world.muster("restart", "b");
  await world.killDaemon();
  expect(await running()).toBe("ab");
  await world.muster("rm", "a");
  await until(async () => (await running()) === "bc");
  world.configure("");
  await until(async () => (await running()) === "bcd");
});

test("real codex with a job in the background is not put to sleep", async () => {
  await using world = new World({ agents: true });
  await world.muster("new", "a", "--agent", "codex", "--prompt", "[[background: exec sleep 60]]");
  await world.muster("approve", (await world.entry(/sleep 60/)).id);
  await world.reach("a", "idle");
  expect((await world.run(["sleep", "a"])).stderr).toContain("background job");
});
