import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { addClerk, committing, heard } from "../support/clerk";
import { isAlive, until, World } from "../support/world";

function withRemote() {
  const world = new World();
  addClerk(world);
  world.git("clone", "-q", "--bare", ".", world.path("remote.git"));
  world.git("remote", "add", "origin", world.path("remote.git"));
  return world;
}

function commit(world: World, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) world.write(`repo/${name}`, text);
  world.git("add", ".");
  world.git("commit", "-qm", "More");
}

test("settings are read as people type them, and a bad one changes nothing", async () => {
  await using world = new World();
  expect(await world.refusal("repo", "show")).toContain("muster repo add");
  expect(await world.refusal("repo", "add", world.home)).toContain("not in a git repository");
  world.git("remote", "add", "origin", "https://me:secret@git.example.invalid/team/shop.git");
  const added = await world.muster("repo", "add", "~/repo");
  expect(added).toMatchObject({
    name: "repo",
    base: "main",
    forge: "none",
    forge_url: "https://git.example.invalid",
    project: "team/shop",
    auto_merge: false,
    dependabot: false,
  });
  expect(await world.muster("repo", "set", "repo", "Auto-Merge", " ON ")).toMatchObject({ auto_merge: true });
  for (const [key, value, words] of [
    ["auto_merge", "maybe", "true or false"],
    ["colour", "red", "not a repository's setting"],
    ["remote", "upstream", "no remote called"],
    ["base", "a..b", "not a valid branch"],
    ["copy", "../secrets", "inside it"],
  ])
    expect(await world.refusal("repo", "set", key, value)).toContain(words);
  await world.muster("repo", "set", "auto_merge", "");
  await world.killDaemon();
  expect(await world.muster("repo", "ls")).toEqual([added]);

  world.git("clone", "-q", ".", "repo");
  const namesake = await world.muster("repo", "add", "repo", "--setup", "make dev");
  expect(namesake).toMatchObject({ dir: world.path("repo/repo"), setup: "make dev" });
  expect(await world.muster("repo", "ls")).toEqual([added, namesake]);

  await world.shell("inside");
  await world.deliver("inside", "muster repo set auto_merge on");
  await world.shows("inside", "Only the user");
});

test("a worktree starts from the fetched base, or offline from the local one, with its own ports and copied files", async () => {
  await using world = withRemote();
  commit(world, { ".gitignore": ".env\n*.key\n", upstream: "new" });
  world.git("push", "-q", "origin", "main");
  world.git("reset", "-q", "--hard", "HEAD~");
  world.git("update-ref", "-d", "refs/remotes/origin/main");
  commit(world, { ".gitignore": ".env\n*.key\nlocal-secret\n", unpushed: "mine" });
  for (const name of [".env", "deep/a.key", "local-secret", "other.key"]) world.write(`repo/${name}`, name);
  await world.muster("repo", "add", "--copy", ".env, deep/*.key, local-secret");

  const files = (dir: string) =>
    [...new Bun.Glob("**").scanSync({ cwd: dir, dot: true })].filter((name) => !name.startsWith(".git")).sort();
  const online = await world.shell("online", "--worktree");
  expect(files(online.dir)).toEqual([".env", "README.md", "deep/a.key", "upstream"]);
  world.git("remote", "set-url", "origin", world.path("nowhere"));
  expect(files((await world.shell("offline", "--worktree")).dir)).toContain("unpushed");

  for (const [name, ports] of [
    ["online", "20000-20009"],
    ["offline", "20010-20019"],
  ]) {
    await world.deliver(name, "echo $MUSTER_PORT-$MUSTER_LAST_PORT");
    await world.shows(name, ports);
  }
  expect((await world.muster("rm", "online")).worktree.keptBecause).toBeNull();
});

test("a repository's setup script runs only with consent to that very content, and shows its progress", async () => {
  await using world = new World();
  addClerk(world);
  const script =
    'echo "$REPO_DIR" > ~/ran; muster stop a 2> ~/refused; echo half way; until [ -f ~/go ]; do sleep 0.1; done\n';
  commit(world, { ".muster/setup": script });
  await world.muster("task", "the first prompt", "--name", "a", "--yes");
  const entry = await world.entry(/setup script/);
  expect([entry.detail, (await world.session("a")).status, world.file("ran")]).toEqual([
    `# .muster/setup\n${script}`,
    "waiting",
    undefined,
  ]);

  await world.muster("approve", entry.id);
  await until(async () => (await world.session("a")).reason === "setting up: half way");
  expect([await world.screen("a"), world.file("ran"), heard(world)]).toEqual(["half way", `${world.repo}\n`, []]);
  expect(world.file("refused")).toContain("Only the user");
  await world.killDaemon("SIGTERM");
  world.write("go", "");
  await world.reach("a", "idle");
  expect(heard(world)).toEqual(["the first prompt"]);
  await world.shell("same", "--worktree");

  commit(world, { ".muster/setup": "touch ~/changed" });
  await world.muster("new", "changed", "--worktree");
  await world.muster("reject", (await world.entry(/setup script/)).id);
  await world.reach("changed", "idle");
  expect(await world.refusal("repo", "allow")).toContain("--yes");
  expect(world.file("changed")).toBeUndefined();
  await world.muster("repo", "allow", "--yes");
  await world.shell("allowed", "--worktree");
  expect(world.file("changed")).toBe("");
});

test("a setup that fails keeps the agent from starting until a restart, and one that hangs ends with its session", async () => {
  await using world = new World();
  await world.muster("repo", "add", "--setup", "test -f ~/fixed || { echo no database; exit 3; }");
  await world.muster("new", "a", "--worktree", "--agent", "shell");
  const entry = await world.entry(/setup script failed: no database/);
  world.write("fixed", "");
  await world.muster("answer", entry.id, "restart");
  await world.reach("a", "idle");

  await world.muster("repo", "set", "setup", "sleep 600 & echo $! > ~/pid; wait");
  await world.muster("new", "b", "--worktree", "--agent", "shell");
  const orphan = Number(await until(() => world.file("pid")));
  await world.killDaemon();
  await until(() => !isAlive(orphan));
  await world.muster("daemon", "start");
  const pid = await until(() => [Number(world.file("pid"))].find((pid) => pid !== orphan));
  await world.muster("rm", "b");
  await until(() => !isAlive(pid));
});

test("a script is asked about however the command reaches it, and runs however an editor saved it", async () => {
  await using world = new World();
  commit(world, {
    ".gitignore": ".env",
    "scripts/go.sh": "true",
    ".muster/setup": "\ufeff#!/bin/bash\r\n[[ -f README.md ]] && mkdir out\r\n",
  });
  world.write("repo/.env", "SECRET=1");
  await world.muster("repo", "add", "--copy", ".muster/* scripts/** .env");
  for (const command of [
    "cd scripts && . ./go.sh",
    'cp "$REPO_DIR/.env" .; sh "$WORKTREE_DIR"/scripts/go.sh',
    "sh $REPO_DIR/scripts/*.sh",
  ]) {
    await world.muster("repo", "set", "setup", command);
    expect((await world.muster("repo", "show")).script.text).toBe(`# The command: ${command}\n# scripts/go.sh\ntrue`);
  }
  await world.muster("repo", "set", "setup", "");
  await world.muster("repo", "allow", "--yes");
  const { dir } = await world.shell("a", "--worktree");
  expect([existsSync(`${dir}/out`), world.git("-C", dir, "status", "--porcelain")]).toEqual([true, ""]);
});

test("one task fans out over repositories and agents, or starts nowhere if any cannot", async () => {
  await using world = withRemote();
  world.git("clone", "-q", ".", world.path("second"));
  world.write("muster/agents/other.toml", `command = "clerk"\n${world.file("muster/agents/clerk.toml")}`);
  const both = ["task", "Rename the thing's label", "-r", ".", "-r", "~/second", "-a", "clerk"];
  expect(await world.refusal(...both, "-a", "shell")).toContain("A shell would run");
  expect(await world.refusal(...both, "-r", "missing")).toContain("does not exist");
  expect(await world.refusal("task", " ")).toContain("Say what to do");
  await world.muster(...both, "--dry-run");
  expect([await world.muster("ls"), await world.muster("repo", "ls")]).toEqual([[], []]);

  const { stdout, stderr } = await world.run([...both, "-a", "other"]);
  expect(stdout.match(/(?<=Started ")[^"]+/g)).toEqual(
    ["repo-clerk", "repo-other", "second-clerk", "second-other"].map((end) => `rename-the-things-label-${end}`),
  );
  expect(stderr).toContain("no forge for second. Name it with `muster repo set second forge github`");
  await until(() => heard(world).length === 4);
});

test("two worktrees that would conflict are both warned, until one no longer would", async () => {
  await using world = new World();
  addClerk(world);
  commit(world, { list: "1\n2\n3\n4\n5\n6\n7\n8\n9\n" });
  for (const name of ["a", "b", "c"]) await world.muster("new", name, "--worktree");
  await world.deliver("a", `do: sed -i.old s/1/one/ list; rm list.old; ${committing("other")}`);
  await world.deliver("c", "do: sed -i.old s/9/nine/ list");
  await world.deliver("b", "do: sed -i.old s/1/first/ list; rm list.old");
  const warnings = async () => (await world.muster("ls")).map(({ conflictsWith }) => conflictsWith);
  await until(async () => (await warnings())[0].length > 0);
  expect(await warnings()).toEqual([[{ name: "b", files: ["list"] }], [{ name: "a", files: ["list"] }], []]);
  await world.deliver("b", "do: git checkout -q list");
  await until(async () => (await warnings()).flat().length === 0);
});

test("skills are offered once, and never overwrite an edit", async () => {
  await using world = new World({ agents: true });
  await world.muster("task", "hello", "--name", "first");
  await world.muster("reject", (await world.entry(/skills/)).id);
  await world.killDaemon();
  expect([await world.muster("inbox"), world.file(".claude/skills/muster/SKILL.md")]).toEqual([[], undefined]);

  const installed = await world.muster("skills", "install");
  expect(installed.map(({ state }) => state)).toEqual(Array(8).fill("installed"));
  world.write(".claude/skills/muster/SKILL.md", "mine");
  await world.muster("skills", "install");
  const left = (await world.muster("skills", "remove")).filter(({ state }) => state !== "not installed");
  expect(left.map(({ file, state }) => [readFileSync(file, "utf8"), state])).toEqual([["mine", "yours"]]);
});
