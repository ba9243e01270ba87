import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { until, World } from "../support/world";

function sh(world: World, cwd: string, script: string): string {
  const { stdout, stderr, success } = Bun.spawnSync(["sh", "-ec", script], { cwd, env: world.env });
  if (!success) throw new Error(`${script}: ${stderr}`);
  return stdout.toString();
}

/** Every file with its mode and bytes, the index, and the commit. */
const stateOf = (world: World, dir: string) =>
  sh(
    world,
    dir,
    `git rev-parse HEAD; git status --porcelain --ignored -uall | sed /node_modules/d; git ls-files -sv
     find . -name node_modules -prune -o ! -name .git ! -type d -exec sh -c 'echo "$1 $(ls -ld "$1" | cut -c1-4) $(readlink "$1" || cksum < "$1")"' - {} \\; | sort`,
  );

test("archiving frees the worktree and its branch, and restoring brings back every byte and the index", async () => {
  await using world = new World();
  sh(
    world,
    world.repo,
    `printf '.env\\nnode_modules\\nbuild\\n' > .gitignore; echo '*.nb filter=strip' > .gitattributes
    git config filter.strip.clean 'head -1'; mkdir dir; for f in staged gone renamed mode hidden dir/a book.nb; do echo "$f" > $f; done; git add .; git commit -qm Files`,
  );
  const { dir } = await world.shell("a", "--worktree");
  await world.shell("tab", "--tab-of", "a");
  await world.muster("stop", "tab");
  const held = await world.send("tab", "echo held");
  sh(
    world,
    dir,
    `git commit -qm Unpushed --allow-empty; echo one > staged; git add staged; echo two > staged; rm gone; git mv renamed moved
    chmod +x mode; git update-index --assume-unchanged hidden; echo edit > hidden; echo output >> book.nb; git add book.nb
    echo x > intended; git add -N intended; printf 'a\\r\\n' > '-odd "name'; ln -s nowhere link; rm -r dir; echo file > dir
    echo KEY=1 > .env; mkdir build node_modules; echo mine > build/notes; echo big > node_modules/x; git init -q nested; echo n > nested/n`,
  );
  const before = stateOf(world, dir);

  expect((await world.run(["archive", "a", "--dry-run"])).stdout).toMatch(
    /Would archive.*Left out.*node_modules.*\.env/,
  );
  expect(await world.muster("archive", "a")).toMatchObject({
    sessions: ["a", "tab"],
    dropped: ["node_modules/"],
    keptBecause: null,
  });
  expect([existsSync(dir), await world.muster("ls"), world.git("worktree", "list").split("\n").length]).toEqual([
    false,
    [],
    1,
  ]);
  expect(sh(world, world.state, "find trash -name README.md -o -name node_modules")).toBe("");
  world.git("gc", "-q", "--prune=now");
  await world.killDaemon();

  await world.muster("restore", "tab");
  expect(stateOf(world, dir)).toBe(before);
  expect(world.git("-C", dir, "show", ":staged")).toBe("one");
  await world.reach("a", "idle");
  expect([
    (await world.session("tab")).status,
    await world.muster("trash"),
    world.git("for-each-ref", "refs/muster"),
  ]).toEqual(["stopped", [], ""]);
  expect(await world.muster("messages", "ls")).toMatchObject([{ session: "tab", text: "echo held" }]);
  expect((await world.receipt(held.id)).state).toBe("failed");
});

test("a branch or name that was put to other use meanwhile is left to it", async () => {
  await using world = new World();
  const { dir } = await world.shell("a", "--worktree");
  sh(world, dir, "echo unsaved > notes");
  await world.muster("archive", "a");
  sh(world, world.repo, "git switch -q a; git commit -qm Elsewhere --allow-empty");
  await world.shell("a");
  expect(await world.muster("restore", "a")).toMatchObject({ name: "a-2", branch: "a-2", movedFrom: "a" });
  expect([readFileSync(`${dir}/notes`, "utf8"), world.git("log", "-1", "--format=%s", "a")]).toEqual([
    "unsaved\n",
    "Elsewhere",
  ]);
});

test.each([
  [
    "a merge or rebase",
    "git switch -qc side; echo a > f; git add f; git commit -qm A; git switch -q a; echo b > f; git add f; git commit -qm B; git merge side || true",
  ],
  ["on no branch", "git switch -q --detach; git commit -qm Stray --allow-empty"],
  ["locked", "git worktree lock ."],
  ["another worktree", "git worktree add -q inner"],
])("a worktree that a snapshot would not hold stays in place (%s), even after a purge", async (reason, script) => {
  await using world = new World();
  const { dir } = await world.shell("a", "--worktree");
  sh(world, dir, script);
  const before = stateOf(world, dir);
  expect((await world.muster("archive", "a")).keptBecause).toContain(reason);
  await world.muster("restore", "a");
  await world.muster("archive", "a");
  await world.muster("purge", "a", "--yes");
  expect(stateOf(world, dir)).toBe(before);
  expect((await world.muster("repo", "strays")).find(({ path }) => path === dir).bytes).toBeGreaterThan(0);
});

test("purging asks first, and leaves the branch and a plain folder", async () => {
  await using world = new World();
  sh(world, (await world.shell("a", "--worktree")).dir, "echo unsaved > notes");
  await world.shell("plain");
  for (const name of ["a", "plain"]) await world.muster("archive", name);
  expect(await world.refusal("purge", "--all")).toMatch(/unsaved work of "a".*--yes/);
  expect(await world.refusal("purge", "a", "missing", "--yes")).toContain('no "missing"');
  expect(await world.muster("purge", "--older-than", "1", "--yes")).toEqual([]);
  expect(await world.muster("purge", "--all", "--yes")).toHaveLength(2);
  expect([
    sh(world, world.state, "ls trash"),
    world.git("branch", "--list", "a"),
    world.file("repo/README.md"),
  ]).toEqual(["", "a", "# Sample\n"]);
});

test("real claude is restored in its conversation", async () => {
  await using world = new World({ agents: true });
  await world.muster("new", "a", "--worktree", "--prompt", "remember this");
  await until(async () => (await world.session("a")).contextTokens);
  await world.muster("archive", "a");
  await world.muster("restore", "a");
  await world.deliver("a", "and now");
  await until(() => /remember this[\s\S]*and now/.test(world.model.requests.at(-1).history.join()));
});

test("no sequence of archive, restore, merge and rm loses work", async () => {
  await using world = new World();
  sh(world, world.repo, "echo '*.secret' > .gitignore; git add .; git commit -qm Ignore");
  const edits = {
    untracked: "echo $MARK > $MARK.txt",
    dirty: "echo $MARK >> README.md",
    "staged only": "echo $MARK > $MARK.txt; git add $MARK.txt; echo other > $MARK.txt",
    ignored: "echo $MARK > $MARK.secret",
    unpushed: "echo $MARK > $MARK.txt; git add $MARK.txt; git commit -qm Work $MARK.txt",
    detached: "git switch -q --detach; echo $MARK > $MARK.txt; git add $MARK.txt; git commit -qm Stray $MARK.txt",
  };
  const verbs = { archive: ["archive"], restore: ["restore"], merge: ["rm", "--merge"], rm: ["rm"] };
  const step = fc.tuple(
    fc.constantFrom("owner", "owner", "guest"),
    fc.oneof(fc.constantFrom(...Object.keys(edits)), fc.constantFrom("archive", "restore", ...Object.keys(verbs))),
  );
  let [round, marks, stowed] = [0, 0, 0];

  async function play([isShared, steps]) {
    const names = { owner: `owner-${++round}`, guest: `guest-${round}` };
    const idle = ["--agent", "shell", "--", "sleep", "600"];
    const { dir } = await world.muster("new", names.owner, "--worktree", ...idle);
    if (isShared) await world.muster("new", names.guest, "--dir", dir, ...idle);
    const made = [];
    for (const [who, what] of steps) {
      if (verbs[what]) {
        const { code } = await world.run([...verbs[what], names[who]]);
        if (what === "archive" && code === 0 && !existsSync(dir)) stowed++;
      } else if (existsSync(dir)) {
        made.push(`mark-${++marks}-end`);
        sh(world, dir, `MARK=${made.at(-1)}; ${edits[what]}`);
      }
    }
    await world.run(["restore", names.owner]);
    sh(world, world.repo, "git reflog expire --expire=now --all; git gc -q --prune=now");
    const inPlace = existsSync(dir) ? sh(world, dir, "cat * 2>/dev/null || true; git diff --cached; git log -p") : "";
    const found = inPlace + world.git("log", "-p", "--branches");
    expect(made.filter((mark) => !found.includes(`${mark}\n`) && !found.endsWith(mark))).toEqual([]);
  }
  await fc.assert(fc.asyncProperty(fc.tuple(fc.boolean(), fc.array(step, { minLength: 4, maxLength: 10 })), play), {
    seed: 5,
    numRuns: 40,
    endOnFailure: true,
  });
  expect([marks > 50, stowed > 5]).toEqual([true, true]);
});

test("a restore runs the setup again, but that cannot overwrite what was kept, nor git convert it or run its hooks", async () => {
  await using world = new World();
  sh(
    world,
    world.repo,
    "printf '.env\\nnode_modules\\n' > .gitignore; git add .; git commit -qm Ignore; git config core.hooksPath hooks; git config core.autocrlf true",
  );
  world.write("repo/.env", "main");
  await world.muster(
    "repo",
    "add",
    "--setup",
    'ln -sf "$REPO_DIR/.env" .env; mkdir -p node_modules; touch node_modules/x',
  );
  const { dir } = await world.shell("a", "--worktree");
  sh(
    world,
    dir,
    `rm .env; echo precious > .env; echo '# Sample' > README.md; git switch -qc other
    mkdir hooks; printf '#!/bin/sh\\ntouch ~/hooked' > hooks/reference-transaction; chmod +x hooks/*`,
  );
  const before = stateOf(world, dir);
  expect((await world.muster("archive", "a")).branch).toBe("other");
  expect(await world.muster("restore", "a")).toMatchObject({ movedFrom: null, setupProblem: null });
  expect([stateOf(world, dir), existsSync(`${dir}/node_modules/x`)]).toEqual([before, true]);
  expect([world.file("repo/.env"), world.file("hooked")]).toEqual(["main", undefined]);
});

test("a restore that was killed goes on in its own folder and branch, and keeps edits made in between", async () => {
  await using world = new World();
  world.write("repo/.git/info/exclude", "node_modules\n");
  await world.muster(
    "repo",
    "add",
    "--setup",
    "mkdir -p node_modules/x; touch node_modules/x/y; if rm ~/hang; then sleep 600; fi",
  );
  const { dir } = await world.shell("a", "--worktree");
  sh(world, dir, "echo unsaved > notes");
  const before = stateOf(world, dir);
  await world.muster("archive", "a");
  world.write("hang", "");
  const killed = world.run(["restore", "a"]);
  await until(() => world.file("hang") === undefined);
  await world.killDaemon();
  await killed;
  sh(world, dir, "echo later > notes");

  const { setAside, ...restored } = await world.muster("restore", "a");
  expect(restored).toMatchObject({ dir, branch: "a", movedFrom: null });
  expect([stateOf(world, dir), readFileSync(`${setAside}/notes`, "utf8")]).toEqual([before, "later\n"]);
  expect(await world.muster("repo", "strays")).toMatchObject([{ path: setAside, branch: null }]);
});

test("a restore does not run a setup script that was changed in the worktree", async () => {
  await using world = new World();
  world.write("repo/.git/info/exclude", "node_modules\n");
  await world.muster("repo", "add");
  const { dir } = await world.shell("a", "--worktree");
  sh(world, dir, "mkdir .muster node_modules; touch node_modules/x; echo 'touch ~/ran' > .muster/setup");
  await world.muster("archive", "a");
  expect([(await world.muster("restore", "a")).setupProblem, world.file("ran")]).toEqual([
    "its script has not been allowed",
    undefined,
  ]);
});

test("a purge keeps commits whose branch has gone, and a deleted folder is made again from its branch", async () => {
  await using world = new World();
  const { dir } = await world.shell("a", "--worktree");
  sh(world, dir, `git commit -qm Precious --allow-empty; rm -r "$PWD"`);
  await world.muster("archive", "a");
  await world.muster("restore", "a");
  expect(existsSync(`${dir}/README.md`)).toBe(true);
  await world.muster("archive", "a");
  world.git("branch", "-D", "a");
  await world.muster("purge", "a", "--yes");
  expect(world.git("log", "--branches", "--format=%s")).toContain("Precious");
});
