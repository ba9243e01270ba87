import { expect, test } from "bun:test";
import { openOn } from "../../support/terminal";
import { until, World } from "../../support/world";

test("the path completes like a shell's, and a worktree's branch follows the name", async () => {
  await using world = new World({ env: { MUSTER_DEFAULT_AGENT: "shell" } });
  for (const dir of ["project-one/x", "project-two/x", "project-two/sub/x"]) world.write(`repo/${dir}`, "");
  world.git("add", ".");
  world.git("commit", "-qm", "Projects");
  const tui = await openOn(world, []);
  tui.type("nFix it!\t/p\t");
  await tui.shows(/~\/repo\/project- [\s\S]*project-one\/[\s\S]*project-two\//);
  tui.press("Down", "Down", "Up", "Down", "Tab");
  await tui.shows(/~\/repo\/project-two\/ [\s\S]*sub\//);
  await tui.escape("sub/");
  tui.press("Tab", "Tab", "BTab", "Tab", "Space");
  await tui.shows(/Branch +Fix-it /);
  tui.type("\t bad\r");
  await tui.shows(/not a valid branch name\. Choose[\s│]+another\./);
  tui.press("BSpace", "BSpace", "BSpace", "BSpace", "2", "Enter");
  await tui.hides("New session");
  expect(await world.muster("ls")).toMatchObject([
    { name: "Fix it!", branch: "Fix-it2", dir: expect.stringMatching(/Fix-it2\/project-two$/) },
  ]);
});

test("recent sessions fill in the form, and can be forgotten", async () => {
  await using world = new World();
  world.write("other/x", "");
  await world.shell("old", "--dir", world.path("other"));
  await world.muster("rm", "old");
  const tui = await openOn(world, ["newer"]);
  tui.type("n\x12");
  await tui.shows(/newer {2}shell[\s\S]*old {2}shell · ~\/other/);
  tui.press("C-d");
  await tui.hides("newer  shell");
  await tui.escape("Recent sessions");
  tui.type("\x12");
  await tui.shows("old  shell");
  tui.type("other\r");
  await tui.shows(/Path +~\/other[\s\S]*◉ shell/);
  tui.press("Enter");
  await tui.selects("old");
});

test.each([
  ["claude", "--dangerously-skip-permissions --continue", "--resume"],
  ["codex", "--yolo resume --last", "resume"],
])("the form's choices reach %s, and a modified session changes only at its restart", async (agent, flags, resume) => {
  await using world = new World({ env: { MUSTER_DEFAULT_AGENT: agent } });
  world.write(`bin/${agent}`, `#!/bin/sh\necho "$PWD $*" > ~/launched\nexec cat\n`, 0o755);
  world.write("other/x", "");
  const tui = await openOn(world, [], { hasMouse: true });
  tui.type("na");
  await tui.clickOn("○ continue");
  await tui.clickOn("[ ] Auto-approve");
  tui.type("\t\tbig-model\r");
  expect(await until(() => world.file("launched"))).toEndWith(`--model big-model ${flags}\n`);
  await tui.selects("a");
  const { pid } = await world.session("a");

  tui.press("m");
  await tui.shows(/◉ same[\s\S]*\[x\] Auto-approve[\s\S]*big-model/);
  tui.type("2\t\x15~/other\r");
  await tui.shows("Press R to restart with the changes");
  tui.press("m");
  await tui.shows(/~\/other[\s\S]*◉ new/);
  tui.press("Tab", "Tab", "Tab", "Left", "Tab", "Space", "Enter");
  await tui.hides("Modify");
  expect(await world.session("a2")).toMatchObject({ pid, dir: world.repo, modified: true });
  tui.type("R\r");
  await until(() => world.file("launched").startsWith(world.path("other")));
  expect(world.file("launched")).toEndWith(`--model big-model ${resume}\n`);
  expect(await world.session("a2")).toMatchObject({ dir: world.path("other"), modified: false });
});

test("rename, stop and refresh; an operation under way shows on its row in every TUI", async () => {
  await using world = new World();
  await world.shell("slow", "--", "sh", "-c", "trap '' HUP TERM; echo ready; until [ -e ../go ]; do sleep 0.05; done");
  const [tui, other] = [await openOn(world, []), await openOn(world, [])];
  await tui.shows("ready");
  tui.type("r\x15\r");
  await tui.shows("must not be empty");
  tui.type("late\r");
  await other.lists("late");
  await tui.hides("Rename session");
  tui.type("xn");
  tui.type("x\r");
  for (const each of [tui, other]) await each.shows(/⟳ late +stopping…/);
  world.write("go", "");
  await tui.shows(/■ late +stopped/);
  tui.press("Enter");
  await tui.shows("is not running");
  tui.type("do it\r\x11\x12");
  await tui.shows("Refreshed");
  await tui.shows("ready");
});

test("killing a worktree's session keeps, removes or merges; a conflict keeps everything", async () => {
  await using world = new World();
  const dirs = {};
  for (const name of ["kept", "removed", "merged", "clashing"]) {
    dirs[name] = (await world.shell(name, "--worktree")).dir;
    await Bun.write(`${dirs[name]}/README.md`, `# ${name}\n`);
    world.git("-C", dirs[name], "commit", "-qam", name);
  }
  const tui = await openOn(world, []);
  tui.type("d\r");
  await tui.shows("you chose to keep it");
  tui.type("dx");
  await tui.shows("is gone too");
  tui.type("dm");
  await tui.shows("Merged merged into main");
  tui.type("dm");
  await tui.shows("clashing conflicts with main in README.md");

  const present = await Promise.all(Object.values(dirs).map((dir) => Bun.file(`${dir}/README.md`).exists()));
  expect(present).toEqual([true, false, false, true]);
  expect([world.file("repo/README.md"), world.git("status", "--porcelain")]).toEqual(["# merged\n", ""]);
  expect(world.git("branch", "--format=%(refname:short)").split("\n")).toHaveLength(5);
  expect(await world.muster("ls")).toMatchObject([{ name: "clashing", status: "idle" }]);
});

test("the row counts a workspace's changes, and c shows them, without touching the repository", async () => {
  await using world = new World();
  const { dir } = await world.shell("work", "--worktree");
  const tui = await openOn(world, []);
  tui.press("c");
  await tui.shows("No changes.");
  tui.press("q");
  await world.deliver(
    "work",
    String.raw`printf 'one\ntwo\n' > README.md; git commit -qam x; printf 'new\033]0;owned\007\n' > é.txt; sleep 0.3`,
  );
  await tui.shows("+3 -1");
  tui.press("c");
  await tui.shows(/work against main · 2 files \+3 -1[\s\S]*-# Sample[\s\S]*\+two[\s\S]*é\.txt[\s\S]*\+new␛\]0;owned␇/);
  tui.press("y");
  await until(() => tui.clipboard.startsWith("diff --git a/README.md"));
  expect(world.git("-C", dir, "status", "--porcelain")).toStartWith("??");
});

test("e opens the folder in a windowed editor, or lends the terminal to any other", async () => {
  await using world = new World();
  const dir = world.path("it's $HOME; x");
  world.write("it's $HOME; x/file", "");
  await world.shell("a", "--dir", dir);
  const tui = await openOn(world, []);
  tui.press("e");
  await tui.shows("No editor is set");

  await world.muster("editor", world.write("code", '#!/bin/sh\necho "$*" > ~/opened\n', 0o755), "-n");
  await tui.until(() => (tui.press("e") ?? world.file("opened")) === `-n ${dir}\n`);
  await world.muster(
    "editor",
    world.write("ed", '#!/bin/sh\necho editing; read -r line; echo "$line" > ~/typed\n', 0o755),
  );
  tui.press("C-r");
  await tui.shows("Refreshed");
  tui.type("e");
  await tui.shows("editing");
  tui.type("q words\r");
  await tui.selects("a");
  expect(world.file("typed")).toBe("q words\n");
  tui.tmux("send-keys", "e");
  await tui.hides("Muster");
  await tui.until(() => tui.screen.split("editing").length === 3);
  tui.press("C-c");
  await tui.shows("ended with code 130");
  await world.muster("editor", "");
  expect(await world.muster("editor")).toEqual({ editor: null });
});

test("killing a workspace spares a tab that was added while the question was open", async () => {
  await using world = new World();
  const tui = await openOn(world, ["a"]);
  tui.type("D");
  await tui.shows('Kill "a"?');
  await world.shell("late", "--tab-of", "a");
  tui.press("Enter");
  await tui.lists("late");
});
