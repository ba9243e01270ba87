import { expect, test } from "bun:test";
import { existsSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { relative } from "node:path";
import { until, World } from "../support/world";

const branches = (world) => world.git("branch", "--format=%(refname:short)").split("\n");

test("a clean worktree goes with its last tab, and its branch and commits stay", async () => {
  await using world = new World();
  const { dir, branch } = await world.shell("Fix the login!", "--worktree");
  expect(branch).toBe("Fix-the-login");
  expect(dir).toStartWith(world.state);
  expect((await world.shell("tab", "--tab-of", "Fix the login!")).dir).toBe(dir);
  world.write(`${relative(world.home, dir)}/.gitignore`, "node_modules\n");
  world.write(`${relative(world.home, dir)}/node_modules/x`, "");
  world.git("-C", dir, "add", ".");
  world.git("-C", dir, "commit", "-m", "Unpushed");

  expect((await world.muster("rm", "Fix the login!")).worktree).toBeNull();
  expect(existsSync(dir)).toBe(true);
  expect((await world.run(["rm", "tab"])).stdout).toContain("The branch Fix-the-login stays");
  expect(existsSync(dir)).toBe(false);
  expect(world.git("log", "-1", "--format=%s", branch)).toBe("Unpushed");

  expect((await world.shell("Fix the login!", "--worktree")).branch).toBe("Fix-the-login-2");
});

test("a worktree that was moved, with a link left behind, takes a new conversation", async () => {
  await using world = new World();
  const { dir, branch } = await world.shell("a", "--worktree");
  renameSync(dir, world.path("elsewhere"));
  symlinkSync(world.path("elsewhere"), dir);
  expect(await world.muster("restart", "a", "--new")).toMatchObject({ dir, branch });
});

test.each([
  ["an edit", ({ write }) => write("README.md"), "uncommitted changes"],
  ["a staged file", ({ write, git }) => write("new") && git("add", "new"), "uncommitted changes"],
  [
    "an untracked file that the config hides",
    ({ write, git }) => write("new") && git("config", "status.showUntrackedFiles", "no"),
    "uncommitted changes",
  ],
  ["an ignored .env", ({ write }) => write(".env"), "such as .env"],
  [
    "an edit that git was told to overlook",
    ({ write, git }) => write("README.md") && git("update-index", "--assume-unchanged", "README.md"),
    "not to look",
  ],
  [
    "a commit on no branch",
    ({ git }) => [git("checkout", "-q", "--detach"), git("commit", "--allow-empty", "-m", "x")],
    "on no branch",
  ],
  ["a lock", ({ git }) => git("worktree", "lock", "."), "locked"],
  ["another session", ({ world, dir }) => world.shell("other", "--dir", dir), "another session"],
])("rm keeps a worktree that holds %s, and says so", async (_what, prepare, reason) => {
  await using world = new World();
  world.write("repo/.git/info/exclude", ".env\n");
  const { dir } = await world.shell("a", "--worktree");
  const write = (name) => world.write(`${relative(world.home, dir)}/${name}`, "work");
  await prepare({ world, dir, write, git: (...args) => world.git("-C", dir, ...args) });
  const { stdout } = await world.run(["rm", "a"]);
  expect(stdout).toContain("Its worktree stays");
  expect(stdout).toContain(reason);
  expect(existsSync(`${dir}/README.md`)).toBe(true);
  expect(await world.session("a")).toBeUndefined();
});

test("rm sees what a session writes as it ends", async () => {
  await using world = new World();
  const { dir } = await world.shell(
    "a",
    "--worktree",
    "--",
    "sh",
    "-c",
    "trap '' HUP; trap 'echo x > saved; exit' TERM; echo ready; while :; do sleep 1; done",
  );
  await world.shows("a", "ready");
  await world.muster("rm", "a");
  expect(existsSync(`${dir}/saved`)).toBe(true);
});

test("rm never removes the main checkout or a worktree that Muster did not make, and copes with one that is gone", async () => {
  await using world = new World();
  world.git("worktree", "add", "-q", world.path("mine"));
  await world.shell("theirs", "--dir", world.path("mine"));
  await world.muster("rm", "theirs");
  await world.shell("main");
  await world.muster("rm", "main");
  expect([world.file("mine/README.md"), world.file("repo/README.md")]).toEqual(["# Sample\n", "# Sample\n"]);

  rmSync((await world.shell("a", "--branch", "topic/a")).dir, { recursive: true });
  expect((await world.muster("rm", "a")).worktree).toMatchObject({ branch: "topic/a", keptBecause: null });
  expect(world.git("worktree", "list").split("\n")).toHaveLength(2);
});

test("a row shows the branch that its worktree was switched to, also while the daemon was down", async () => {
  await using world = new World();
  const { dir } = await world.shell("a", "--worktree");
  world.git("-C", dir, "switch", "-qc", "topic/other");
  await until(async () => (await world.session("a")).branch === "topic/other");
  await world.killDaemon();
  world.git("-C", dir, "switch", "-qc", "third");
  expect((await world.session("a")).branch).toBe("third");
});

test("a session started in a subfolder works in the same one of its worktree", async () => {
  await using world = new World({ env: { MUSTER_WORKTREE_DIR: "~/trees" } });
  world.write("repo/web/index.html", "");
  world.git("add", ".");
  world.git("commit", "-m", "Add web");
  expect((await world.shell("a", "--worktree", "--dir", "web")).dir).toBe(world.path("trees/repo/a/web"));
});

test("a checkout that fails leaves no worktree, branch or session", async () => {
  await using world = new World();
  world.write("repo/.git/hooks/post-checkout", "#!/bin/sh\necho hook refused >&2; exit 1\n", 0o755);
  expect(await world.run(["new", "a", "-a", "shell", "-w"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("hook refused"),
  });
  expect(branches(world)).toEqual(["main"]);
  expect(world.git("worktree", "list").split("\n")).toHaveLength(1);
  expect(await world.muster("ls")).toEqual([]);
});

test("a program that the new worktree lacks leaves no worktree, branch or session", async () => {
  await using world = new World();
  world.write("repo/uncommitted.sh", "#!/bin/sh\n", 0o755);
  expect(await world.run(["new", "a", "-a", "shell", "-w", "--", "./uncommitted.sh"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Cannot find the program"),
  });
  expect(branches(world)).toEqual(["main"]);
  expect(world.git("worktree", "list").split("\n")).toHaveLength(1);
  expect(await world.muster("ls")).toEqual([]);
});

test("rm keeps a worktree for a file in an ignored build folder, a commit left behind, or a shell that went there", async () => {
  await using world = new World();
  world.write("repo/.git/info/exclude", "build\n");
  const keptBecause = async (name, prepare) => {
    await prepare((await world.shell(name, "--worktree")).dir);
    return (await world.muster("rm", name)).worktree.keptBecause;
  };
  const commit = (dir, ...flags) =>
    world.git("-C", dir, "commit", "-q", "--allow-empty", "-m", crypto.randomUUID(), ...flags);
  expect(await keptBecause("a", (dir) => Bun.write(`${dir}/build/notes.md`, "mine"))).toContain("build/");
  const strand = (dir) => [
    world.git("-C", dir, "switch", "-qd"),
    commit(dir),
    world.git("-C", dir, "switch", "-q", "b"),
  ];
  expect(await keptBecause("b", strand)).toContain("on no branch");
  expect(await keptBecause("c", (dir) => [commit(dir), commit(dir, "--amend")])).toBeNull();
  await world.shell("visitor");
  const visit = (dir) =>
    world.deliver("visitor", `cd ${dir}; echo at-$((1 + 1))`).then(() => world.shows("visitor", "at-2"));
  expect(await keptBecause("d", visit)).toContain("another session");
});

test("a merge is refused, and nothing ends, while either side has uncommitted changes", async () => {
  await using world = new World();
  const { dir, pid } = await world.shell("a", "--worktree");
  await world.shell("tab", "--tab-of", "a");
  const refusal = async (...flags) => (await world.run(["rm", "a", "--merge", ...flags])).stderr;
  expect(await refusal()).toContain("--all-tabs");
  await Bun.write(`${dir}/new`, "work");
  expect(await refusal("--all-tabs")).toContain(`${dir} has uncommitted changes`);
  world.git("-C", dir, "add", ".");
  world.git("-C", dir, "commit", "-qm", "Work");
  world.write("repo/README.md", "edited");
  expect(await refusal("--all-tabs")).toContain(`${world.repo} has uncommitted changes`);
  world.git("commit", "-qam", "Edit");
  await world.muster("rm", "a", "--merge", "--all-tabs", "--dry-run");
  expect([(await world.session("a")).pid, world.file("repo/new")]).toEqual([pid, undefined]);

  expect((await world.muster("rm", "a", "--merge", "--all-tabs")).worktree).toMatchObject({
    mergedInto: "main",
    keptBecause: null,
  });
  expect([world.file("repo/new"), world.file("repo/README.md"), await world.muster("ls")]).toEqual([
    "work",
    "edited",
    [],
  ]);
});

test.each([
  ["subdir", "repo/.worktrees/a"],
  ["sibling", "repo-a"],
])("worktree_location %s puts it in %s, unseen by the repository", async (location, path) => {
  await using world = new World();
  await world.muster("config", "set", "worktree_location", location);
  expect((await world.shell("a", "--worktree")).dir).toBe(world.path(path));
  expect(world.git("status", "--porcelain")).toBe("");
});

test("a commit that is made during the merge keeps the worktree, and rm says so", async () => {
  await using world = new World();
  const { dir } = await world.shell("a", "--worktree");
  world.git("-C", dir, "commit", "-qm", "Work", "--allow-empty");
  world.write(
    "repo/.git/hooks/post-merge",
    `#!/bin/sh\nenv -i HOME=$HOME git -C ${dir} commit -qm Late --allow-empty\n`,
    0o755,
  );
  expect((await world.muster("rm", "a", "--merge")).worktree.keptBecause).toContain("during the merge");
});
