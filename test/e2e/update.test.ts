import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync, readFileSync, readlinkSync, rmSync, statSync } from "node:fs";
import { basename } from "node:path";
import { buildReleases, filesIn, first, installed, later, plainHome, runInstaller } from "../support/releases";
import { executable, isAlive, matrix, until } from "../support/world";

let releases = { url: "", remove() {} };
beforeAll(async () => {
  releases = await buildReleases();
}, 120_000);
afterAll(() => releases.remove());

const versionOf = async (world) => [
  basename(readlinkSync(world.path(".local/share/muster/current"))),
  (await world.muster("daemon", "start")).version,
];
const pids = async (world) => (await world.muster("ls")).map(({ name, pid }) => [name, pid]);
const titles = async (world) => (await world.muster("ledger", "ls")).map(({ title }) => title).sort();

test("install, init, run, update with a migration, roll back and uninstall", async () => {
  await using world = plainHome({ agents: true });
  const other = world.path("other");
  world.git("clone", "-q", world.repo, other);
  const before = filesIn(world.home);
  expect((await runInstaller(world, "--from", releases.url, "--dry-run")).stdout).toContain(
    `Would install Muster ${later}`,
  );
  expect(filesIn(world.home)).toEqual(before);
  expect(await runInstaller(world, "--from", releases.url, "--unattended", first)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Done."),
  });
  world.program = world.path(".local/bin/muster");
  await world.muster(
    "init",
    "--yes",
    "--answers",
    world.write("answers.json", JSON.stringify({ repos: ["~/other"], trust: true })),
  );
  expect(world.file(".claude.json")).toContain(other);
  expect(world.file(".claude/skills/muster/SKILL.md")).toBeDefined();

  await world.muster("new", "agent", "--prompt", "[[say: one]]");
  await world.shell("tree", "--worktree");
  await world.deliver("tree", "echo work > unsaved");
  await world.reach("agent", "idle");
  const running = await pids(world);

  expect(await world.muster("update", "--check")).toEqual({ from: first, to: later, isAvailable: true });
  expect(await world.muster("update", "--dry-run")).toMatchObject({ migrations: ["later 0 to 2"], restarts: [] });
  expect(await world.refusal("update")).toContain("--yes");
  expect(await versionOf(world)).toEqual([first, first]);

  const written = [];
  let isUpdating = true;
  const writing = (async () => {
    for (let n = 10; isUpdating; n++) written.push((await world.muster("ledger", "add", "task", `item ${n}`)).title);
  })();
  const { summary } = await world.muster("update", "--yes").finally(() => {
    isUpdating = false;
  });
  await writing;
  const [backup] = await world.muster("backup", "ls");
  expect(readFileSync(`${backup.dir}/summary.md`, "utf8")).toBe(`${summary}\n`);
  expect(await versionOf(world)).toEqual([later, later]);
  await world.deliver("agent", "[[say: two]]");
  written.push((await world.muster("ledger", "add", "task", "since the update")).title);
  expect(await world.refusal("update", first, "--yes")).toContain("muster rollback");

  await world.muster("daemon", "stop");
  const store = readFileSync(`${world.state}/muster.db`);
  expect(Bun.spawnSync([executable, "daemon", "run"], { env: world.env }).stderr.toString()).toContain(
    "written by a newer Muster",
  );
  expect(readFileSync(`${world.state}/muster.db`).equals(store)).toBe(true);

  await world.muster("rollback", "--yes");
  expect(await versionOf(world)).toEqual([first, first]);
  expect((await world.muster("ledger", "export")).map(({ title }) => title).sort()).toEqual(written.sort());
  await world.deliver("agent", "[[say: three]]");
  expect(await pids(world)).toEqual(running);
  expect(await world.refusal("rollback", "--yes")).toContain("no earlier version");

  const { dir } = await world.session("tree");
  const plan = (await world.run(["uninstall", "--dry-run"])).stdout;
  expect(plan).toMatch(
    /2 sessions: agent, tree[\s\S]*take back claude's trust[\s\S]*take back the skill[\s\S]*It keeps:/,
  );
  expect(await world.refusal("uninstall")).toContain("Nothing was changed");
  const { stays } = await world.muster("uninstall", "--yes");
  expect(running.filter(([, pid]) => isAlive(pid))).toEqual([]);
  expect(stays.map((path) => basename(path)).sort()).toEqual(["backups", "config.toml", "muster.db", "worktrees"]);
  expect(readFileSync(`${dir}/unsaved`, "utf8")).toBe("work\n");
  expect(world.file(".claude.json")).not.toContain(other);
  const isKept = (path) => stays.some((kept) => `${path}/`.startsWith(`${kept}/`) || kept.startsWith(`${path}/`));
  const left = filesIn(world.home).filter((path) => !before.includes(path) && !isKept(world.path(path)));
  // The rest is the agents' own, and git's.
  expect(
    left.filter(
      (path) => /muster/i.test(path.replace(basename(world.home), "")) && !path.startsWith(".claude/projects/"),
    ),
  ).toEqual([]);
  expect(
    left.filter((path) => path.startsWith(".local/") && !/^\.local\/(share(\/applications)?$|.*claude)/.test(path)),
  ).toEqual([]);
}, 180_000);

test("a bad checksum, a failing migration or a daemon that does not start leaves the old version, with all its data", async () => {
  await using world = await installed(releases.url);
  await world.shell("a");
  await world.muster("ledger", "add", "task", "kept");
  const running = await pids(world);
  const isAsBefore = async () =>
    expect([await versionOf(world), await pids(world), await titles(world)]).toEqual([
      [first, first],
      running,
      ["kept"],
    ]);

  expect(await world.refusal("update", "98.0.0", "--yes")).toContain("does not have its published checksum");
  expect(await world.refusal("update", "97.0.0", "--yes")).toContain("could not fetch");
  expect(filesIn(world.path(".local/share/muster/versions"))).toEqual([first, `${first}/muster`]);
  world.write("break-migration", "");
  expect(await world.refusal("update", "--yes")).toMatch(/failed its rehearsal, so nothing was changed.*syntax error/);
  await isAsBefore();
  rmSync(world.path("break-migration"));
  world.write("break-daemon", "");
  expect(await world.refusal("update", "--yes")).toContain(`It is broken. Muster is back on ${first}`);
  await isAsBefore();
  expect(await world.refusal("rollback", "--yes")).toContain("no earlier version");
  expect((await world.run(["doctor"])).stdout).toContain(`the change to ${later} was undone`);

  await world.deliver("a", "muster update --yes 2> ~/said");
  await until(() => world.file("said")?.includes("Only the user may update Muster"));
});

test("a clone is installed at its own commit, and a new source is kept though it has nothing newer", async () => {
  await using world = await installed(releases.url);
  const clone = world.path("clone");
  world.git("clone", "-q", ".", clone);
  world.git("-C", clone, "tag", "-am", "First", "v1");
  world.git("-C", clone, "commit", "-qm", "Mine", "--allow-empty");
  for (const wanted of [[], ["main"], ["v1"], ["origin/main"]]) {
    const commit = world.git("-C", clone, "rev-parse", `${wanted[0] ?? "HEAD"}^{}`);
    const { stdout } = await runInstaller(world, "--resolve", "--from", clone, ...wanted);
    expect(stdout.trim()).toBe(`git-${commit.slice(0, 12)}`);
  }

  const [moved, source] = [`${releases.url}/`, () => world.file(".local/share/muster/source").trim()];
  await world.muster("update", first, "--from", moved, "--check");
  expect(source()).toBe(releases.url);
  await world.muster("update", first, "--from", moved);
  expect(source()).toBe(moved);
});

test("an update that is killed at any step leaves a working Muster, and the next one finishes", async () => {
  await using world = await installed(releases.url);
  await world.shell("a");
  const [running, items] = [await pids(world), []];
  for (const step of matrix(
    ["fetching", "switching", "undoing"],
    ["rehearsing", "stopping", "backing up", "starting"],
  )) {
    if (step === "undoing") world.write("break-daemon", "");
    const child = world.spawn(["update", "--yes"]);
    for await (const said of child.stderr.pipeThrough(new TextDecoderStream()))
      if (said.includes(step)) child.kill("SIGKILL");
    await child.exited;
    expect([step, child.signalCode]).toEqual([step, "SIGKILL"]);
    if (!["fetching", "rehearsing"].includes(step))
      expect((await world.run(["watchdog"])).stdout).toContain("Run `muster update` to finish or undo it");
    if (step === "undoing") expect(await world.refusal("update", "--yes")).toContain("Undid the interrupted change");
    rmSync(world.path("break-daemon"), { force: true });
    items.push((await world.muster("ledger", "add", "task", step)).title);
    await world.muster("update", "--yes");
    expect([await versionOf(world), await pids(world), await titles(world)]).toEqual([
      [later, later],
      running,
      items.sort(),
    ]);
    expect((await world.muster("watchdog")).findings).toEqual([]);
    await world.muster("rollback", "--yes");
  }
  expect(await world.muster("backup", "ls")).toHaveLength(3);
}, 180_000);

test("a fetch that has outlived its update leaves alone the version that the next one fetched", async () => {
  await using world = plainHome();
  const program = world.path(`.local/share/muster/versions/${later}/muster`);
  const fetch = () => runInstaller(world, "--fetch", "--from", releases.url);
  world.write("slow/sync", "#!/bin/sh\nmkdir ~/held || exit 0\nuntil [ -e ~/go ]; do sleep 0.05; done\n", 0o755);
  world.env.PATH = `${world.path("slow")}:${world.env.PATH}`;
  const orphan = fetch();
  await until(() => existsSync(world.path("held")));
  await fetch();
  const { ino } = statSync(program);
  world.write("go", "");
  expect([(await orphan).code, statSync(program).ino]).toEqual([0, ino]);
});

test("a session that the new version starts otherwise is restarted once idle; a reshaped store goes back to its backup", async () => {
  await using world = await installed(releases.url, { agents: true });
  await world.muster("config", "set", "refresh_idle_minutes", "0");
  await world.muster("new", "busy", "--prompt", "[[hold: gate]]");
  const { pid, conversationId } = await world.reach("busy", "working");
  for (const name of ["rewire", "reshape"]) world.write(name, "");
  expect((await runInstaller(world, "--unattended")).stdout).toContain(
    "Restarted once idle, in the same conversation: busy.",
  );
  expect((await world.run(["doctor"])).stdout).toContain("still to be restarted once idle: busy");
  expect((await world.session("busy")).pid).toBe(pid);
  world.model.release("gate");
  await until(async () => (await world.session("busy")).pid !== pid);
  expect(await world.reach("busy", "idle")).toMatchObject({ conversationId });

  await world.muster("config", "set", "refresh_idle_minutes", "30");
  await world.shell("newer");
  await world.muster("ledger", "add", "task", "only in a backup");
  const running = await pids(world);
  expect((await world.run(["rollback", "--yes"])).stdout).toContain("What was written since stays only in a backup");
  expect([await pids(world), await titles(world)]).toEqual([running, []]);
});
