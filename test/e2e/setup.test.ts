import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { pairByHand } from "../support/browser";
import { addClerk } from "../support/clerk";
import { filesIn, plainHome } from "../support/releases";
import { openOn, Terminal } from "../support/terminal";
import { executable, until, World } from "../support/world";

const byName = (checks) => Object.fromEntries(checks.map(({ name, state }) => [name, state]));

test("preflight lists all that is missing at once, and changes nothing", async () => {
  await using world = new World();
  world.configure("theme = \n");
  world.write("bin/git", "#!/bin/sh\necho git version 2.20.1\n", 0o755);
  const before = filesIn(world.home);
  const { stdout, code } = await world.run(["preflight", "--json"], { env: { PATH: world.path("bin") } });
  expect([code, byName(JSON.parse(stdout))]).toMatchObject([
    1,
    { tmux: "missing", git: "missing", config: "missing", PATH: "note", state: "ok" },
  ]);
  expect((await world.run(["preflight"], { env: { PATH: world.path("bin") } })).stdout).toMatch(
    /tmux +not on PATH\n +Run `.*install tmux`[\s\S]*line 1/,
  );
  expect(filesIn(world.home)).toEqual(before);
  world.configure("");
});

test("doctor finds a missing token, an untrusted folder, a dead daemon and a damaged store, which a backup mends", async () => {
  await using world = new World({ agents: true });
  world.git("clone", "-q", world.repo, "../other");
  world.git("-C", "../other", "remote", "set-url", "origin", "https://github.com/example/other.git");
  await world.muster("repo", "add", world.path("other"));
  const check = async () => byName(JSON.parse((await world.run(["doctor", "--json"])).stdout));
  expect(await check()).toMatchObject({
    daemon: "ok",
    "tmux server": "ok",
    "claude login": "ok",
    trust: "note",
    token: "missing",
    store: "ok",
    disk: "ok",
    service: "note",
  });

  const { pid } = await world.shell("a");
  await world.muster("backup");
  await world.killDaemon();
  for (const suffix of ["", "-wal"]) writeFileSync(`${world.state}/muster.db${suffix}`, "damaged".repeat(1000));
  expect(await check()).toMatchObject({ daemon: "missing", store: "missing" });
  await world.muster("backup", "restore", "latest", "--yes");
  expect(await check()).toMatchObject({ daemon: "ok", store: "ok" });
  expect((await world.session("a")).pid).toBe(pid);
});

test("a restore ends no agent, starts none, repeats no message, lets no browser back in, and can be undone", async () => {
  await using world = new World();
  for (const name of ["restarted", "removed"]) await world.shell(name);
  await world.muster("stop", "restarted");
  const held = await world.send("restarted", "echo once >> ~/heard");
  await pairByHand(world);
  const { id } = await world.muster("backup");
  await world.muster("restart", "restarted");
  await until(() => world.file("heard"));
  await world.muster("rm", "removed");
  await world.shell("newer");
  await world.muster("web", "revoke", "test");
  await world.muster("config", "set", "theme", "nord");
  const [restarted, newer] = await world.muster("ls");

  const { saved } = await world.muster("backup", "restore", id, "--yes");
  expect((await world.muster("ls")).map(({ name, pid }) => [name, pid])).toEqual([
    ["restarted", restarted.pid],
    ["removed", null],
    ["newer", newer.pid],
  ]);
  expect((await world.receipt(held.id)).state).toBe("unconfirmed");
  expect(await world.muster("web", "devices")).toEqual([]);
  expect(world.file("muster/config.toml")).not.toContain('"nord"');
  await world.muster("backup", "restore", saved, "--yes");
  expect(world.file("muster/config.toml")).toContain('"nord"');
  expect(world.file("heard")).toBe("once\n");
  expect(await world.refusal("update")).toContain("runs from a checkout");
});

test("init recommends from what the machine shows, says why, asks, and can be run again", async () => {
  await using world = plainHome({ agents: true });
  for (let n = 0; n < 20; n++) {
    const file = world.write(
      `.codex/sessions/2026/01/01/rollout-x-${crypto.randomUUID()}.jsonl`,
      `${JSON.stringify({ payload: { cwd: n < 19 ? world.repo : "/gone" } })}\n`,
    );
    const at = new Date();
    at.setUTCDate(at.getUTCDate() - at.getUTCDay() - 7 + 2 + (n % 2));
    at.setUTCHours(n < 10 ? 10 : 15);
    utimesSync(file, at, at);
  }
  world.env.TZ = "UTC";
  const before = filesIn(world.home);
  expect(JSON.parse((await world.run(["init", "--print-answers"])).stdout)).toMatchObject({
    default_agent: "codex",
    repos: [world.repo],
    days: "tue,wed",
    start: "10:00",
    end: "16:00",
    trust: false,
  });
  expect((await world.run(["init"])).stdout).toMatch(
    /codex\. You had 20 conversations[\s\S]*This would:[\s\S]*default_agent = "codex"[\s\S]*add the repository/,
  );
  expect(await world.refusal("init", "--answers", world.write("a.json", '{\n"start": "8:00"\n"end": 3}'))).toContain(
    "line 3",
  );
  expect(await world.refusal("init", "--yes", "--answers", world.write("a.json", '{"start": "late"}'))).toContain(
    "must be a time of day",
  );
  expect(filesIn(world.home)).toEqual([...before, "a.json"].sort());

  const tui = new Terminal(world, ["init"]);
  for (const [question, answer] of [
    ["Which agent", "\r"],
    ["Which repositories", "\r"],
    ["trust them", "\r"],
    ["the workday", "\r"],
    ["skills?", "n"],
    [/This will:[\s\S]*Go on/, "y"],
  ]) {
    await tui.shows(question);
    tui.type(answer);
  }
  await tui.shows(/Done\.\n\[ended 0/);
  expect((await world.muster("repo", "ls"))[0].dir).toBe(world.repo);
  expect(world.file(".config/muster/config.toml")).toMatch(
    /default_agent = "codex"[\s\S]*\[env][\s\S]*start = "10:00"/,
  );
  expect(await world.muster("init", "--answers", world.write("a.json", '{"skills": false}'))).toMatchObject({
    changes: [],
  });

  world.write(".config/muster/mine.txt", "");
  world.write(".local/state/muster/bin/mine", "");
  const { stays } = await world.muster("uninstall", "--purge", "--yes");
  expect([stays, filesIn(world.state)]).toEqual([
    [`${world.state}/bin`, world.path(".config/muster/mine.txt")],
    ["bin", "bin/mine"],
  ]);
});

const theme = `name = "mine"\n${"bg panel panel_alt selection_bg text text_muted accent shadow dim_fg status_running status_waiting status_idle status_error".replace(/(\w+) ?/g, '$1 = "#0b0d12"\n')}`;
const theirs = {
  ".config/bosun/config.toml":
    'theme = "mine"\ndivider_x = 50\ntmux_socket = "bosun"\n[agents]\ncodex = "codex-nightly"\n',
  ".config/bosun/themes/mine.toml": theme,
  ".config/bosun/bosun.env":
    '# Hours\nBOSUN_AWAKE_UNTIL="19:00"\nexport BOSUN_MODEL="opus" # the usual\nBOSUN_CLAUDE_FLAGS="--verbose"\nBOSUN_EFFORT="$(touch ~/ran)"\nBOSUN_ODD="1"\n',
  ".config/bosun/sessions.yml":
    'sessions:\n  - name: "shop"\n    dir: "~/repo"\n  - name: "api"\n    dir: "~/repo"\n    harness: "codex"\n    effort: "high"\n',
  ".aeolus/trierarch/config.json":
    '{\n"caps": { "ships": 6, "running": 2 },\n"repositories": { "shop": { "path": "~/repo" } },\n"harnesses": { "codex": { "flags": ["--yolo"] } }\n}\n',
};

test("import brings over all three tools, runs nothing, keeps your own settings, and says what it left", async () => {
  await using world = new World({ agents: true });
  world.amend("divider_x = 30 # mine");
  for (const [name, text] of Object.entries(theirs)) world.write(name, text);
  world.write("bin/codex-nightly", "#!/bin/sh\n", 0o755);
  expect(await world.refusal("import")).toContain("--yes");
  const { unmapped } = await world.muster("import", "--yes");
  expect(unmapped.join("\n")).toMatch(
    /divider_x: your config has its own\ntmux_socket: [\s\S]*BOSUN_EFFORT: its value is worked out by the shell\nBOSUN_ODD: [\s\S]*--option fleet/,
  );
  expect(Bun.TOML.parse(world.file("muster/config.toml"))).toMatchObject({
    theme: "mine",
    divider_x: 30,
    workday: { end: "19:00" },
    agents: { codex: { command: "codex-nightly", options: { fleet: ["--yolo"] } } },
    sessions: [
      { name: "shop", agent: "claude", model: "opus", args: ["--verbose"] },
      { name: "api", agent: "codex", effort: "high" },
    ],
  });
  expect(await world.muster("fleet", "offer")).toMatchObject({
    agents: ["codex"],
    repos: { shop: world.repo },
    caps: { assigned: 6, running: 2 },
  });
  await world.muster("config", "check");
  expect(world.file("ran")).toBeUndefined();
  const config = world.file("muster/config.toml");
  await world.muster("import", "--yes");
  expect(world.file("muster/config.toml")).toBe(config);
});

const variants = {
  BOM: (text) => `\ufeff${text}`,
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  "blank lines": (text) => `\n${text.replaceAll("\n", "\n  \n")}`,
  "single quotes": (text) => text.replaceAll('"', "'"),
  "other letter case": (text) =>
    text.replace(
      /^([ -]*"?|export )([a-z_]+)(?="? ?[=:])/gim,
      (_, lead, key) => lead + (key === key.toUpperCase() ? key.toLowerCase() : key.toUpperCase()),
    ),
};

test("files as people save them read like the clean ones, or name the line at fault", async () => {
  await using world = new World();
  const own = {
    "muster/config.toml": 'theme = "own"\n[workday]\nstart = "8:30"\n',
    "muster/themes/own.toml": theme.replace("mine", "own"),
  };
  const all = { ...theirs, ...own };
  const save = (change = (text) => text) => Object.entries(all).map(([name, text]) => world.write(name, change(text)));
  const read = async () => [
    await world.muster("import", "--dry-run"),
    (await world.muster("config", "check")).settings,
  ];
  save();
  const clean = await read();
  for (const [name, change] of Object.entries(variants)) {
    save(change);
    expect([name, await read()]).toEqual([name, clean]);
  }
  for (const [name, text] of Object.entries(all)) {
    save();
    world.write(name, text.replace(/"([^"]*)"/, "“$1”"));
    const line = text.slice(0, text.indexOf('"')).split("\n").length;
    const { stdout, stderr } = await world.run(name in own ? ["config", "check"] : ["import", "--dry-run"]);
    expect(stdout + stderr).toMatch(new RegExp(`${name}.* line ${line}\\b`));
  }
});

test("a bug report, from the CLI or Ctrl+B, holds no prompt, screen, name or secret", async () => {
  await using world = new World();
  world.configure('[env]\nDATABASE = "planted-in-the-config"\n[agents.shell]\nargs = ["--norc"]\n');
  world.write(".bash_profile", "export GH_TOKEN=planted-in-the-profile\n");
  const tui = await openOn(world, ["planted-name"]);
  await world.deliver("planted-name", "echo planted-message");
  await world.refusal("new", "x", "--dir", "/planted-folder");
  const { file, text } = await world.muster(
    "bug-report",
    "It hung with planted-in-the-profile, planted-in-the-config and sk-ant-planted0123456789",
  );
  expect(readFileSync(file, "utf8")).toBe(text);
  expect(text).toMatch(
    /It hung with[\s\S]*tmux \d[\s\S]*s-\w+ shell [\s\S]*env\.DATABASE = ••[\s\S]*message\.delivered[\s\S]*daemon started/,
  );
  expect(text).not.toContain("planted");
  expect(text).not.toContain(world.home);
  tui.press("C-b");
  await tui.shows(/Saved as .*bug-reports[\s\S]*Nothing has been sent/);
});

const shells = {
  bash: [["--norc"], 'PS1="> "; source <(muster completions bash)'],
  zsh: [["-f"], 'PS1="> "; autoload compinit; compinit -uD; source <(muster completions zsh)'],
  fish: [["--no-config", "--private"], "muster completions fish | source"],
};

for (const [shell, [flags, load]] of Object.entries(shells)) {
  test.skipIf(!Bun.which(shell))(`${shell} completes commands, options and session names, as text`, async () => {
    await using world = new World();
    const name = "zq $(touch ran)";
    await world.shell(name);
    symlinkSync(executable, `${dirname(world.write("bin/.keep", ""))}/muster`);
    world.program = Bun.which(shell);
    const tui = new Terminal(world, flags, { env: { PATH: `${world.path("bin")}:${world.env.PATH}` } });
    world.program = executable;
    await tui.shows(/\S/);
    tui.type(`${load}; echo loaded-"-"it\r`);
    await tui.shows("loaded--it");
    for (const [typed, shown] of [
      ["muster rena\t", "muster rename"],
      ["zq\t", "touch"],
      ["done --js\t", "--json"],
      ["\r", '"name":"done"'],
    ]) {
      tui.type(typed);
      await tui.shows(shown);
    }
    expect(world.file("repo/ran")).toBeUndefined();
  });
}

test("a restore keeps what was archived since, and runs no job again", async () => {
  await using world = new World();
  addClerk(world);
  const { dir } = await world.shell("w", "--worktree");
  await world.muster("job", "add", "yearly", "true", "--cron", "@yearly", "--gate", "touch ~/ran; exit 1");
  const backup = await world.muster("backup");
  {
    using db = new Database(`${backup.dir}/muster.db`);
    db.run("UPDATE jobs SET body = json_set(body, '$.dueAt', body ->> 'dueAt' - 400 * 86400000)");
  }
  await Bun.write(`${dir}/unsaved`, "kept");
  await world.muster("archive", "w");
  await world.muster("backup", "restore", backup.id, "--yes");
  expect(await world.muster("ls")).toEqual([]);
  const restored = await world.muster("restore", "w");
  expect(await Bun.file(`${restored.dir}/unsaved`).text()).toBe("kept");
  await world.reach("w", "idle");
  expect((await world.events()).filter(({ type }) => type === "job.due")).toEqual([]);
});
