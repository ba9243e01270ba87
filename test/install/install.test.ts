// These reach the npm registry, with the developer's own npm settings. Muster itself still runs isolated.
import { expect, test } from "bun:test";
import { cpSync, existsSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { runInstaller } from "../support/releases";
import { Terminal } from "../support/terminal";
import { isFull, projectRoot, World } from "../support/world";

const slow = 300_000;

/** The checkout as it is now, uncommitted changes included, as a repository of its own. */
async function freshClone(world) {
  const clone = world.path("the clone");
  const files = await Bun.$`git ls-files -z --cached --others --exclude-standard`.cwd(projectRoot).text();
  for (const file of files.split("\0").filter((name) => name && existsSync(join(projectRoot, name)))) {
    cpSync(join(projectRoot, file), join(clone, file));
  }
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "Snapshot"],
  ])
    world.git("-C", clone, ...args);
  return clone;
}

async function runsASession(world) {
  await world.shell("a");
  await world.deliver("a", "echo installed-$((1 + 1))");
  await world.shows("a", "installed-2");
  await new Terminal(world).shows("installed-2");
}

test(
  "installed from npm pack's tarball, it runs a session",
  async () => {
    await using world = new World();
    const tarball = (
      await Bun.$`npm pack --silent --pack-destination ${world.home}`.cwd(await freshClone(world)).text()
    ).trim();
    await Bun.$`npm install --global --prefer-offline --loglevel=error --prefix ${world.path("prefix")} ${world.path(tarball)}`
      .cwd(world.home)
      .quiet();
    world.program = world.path("prefix/bin/muster");
    await runsASession(world);
    expect(readdirSync(world.path("prefix/lib/node_modules/muster"))).not.toContain("test");
  },
  slow,
);

if (isFull)
  test(
    "installed from a git URL without install scripts, it runs a session",
    async () => {
      await using world = new World();
      symlinkSync(await freshClone(world), world.path("origin"));
      const url = `git+file://${world.path("origin")}`;
      await Bun.$`npm install --global --ignore-scripts --prefer-offline --loglevel=error --prefix ${world.path("prefix")} ${url}`
        .cwd(world.home)
        .quiet();
      world.program = world.path("prefix/bin/muster");
      await runsASession(world);
      expect((await world.run(["--version"])).stderr).toBe("");
    },
    slow,
  );

if (isFull)
  test(
    "install.sh builds a git URL, and an update sees its new commits",
    async () => {
      await using world = new World();
      const clone = await freshClone(world);
      const npm = JSON.parse(await Bun.$`npm config list --json`.text());
      const network = Object.entries(process.env).filter(([name]) => /proxy|^npm_config|CERT|^PATH$/i.test(name));
      const own = { ...world.env };
      Object.assign(world.env, Object.fromEntries(network), {
        npm_config_cache: npm.cache,
        npm_config_userconfig: npm.userconfig,
        npm_config_prefer_offline: "true",
      });
      expect(await runInstaller(world, "--from", `git+file://${clone}`)).toMatchObject({ code: 0 });
      Object.assign(world.env, own);
      world.program = world.path(".local/bin/muster");
      await runsASession(world);
      expect(await world.muster("update")).toMatchObject({ isAvailable: false });
      world.git("-C", clone, "commit", "-qm", "Later", "--allow-empty");
      const to = `git-${world.git("-C", clone, "rev-parse", "--short=12", "HEAD")}`;
      expect(await world.muster("update", "--check")).toMatchObject({ isAvailable: true, to });
    },
    slow,
  );

test(
  "in a fresh clone, npm start installs and builds, and the launcher rebuilds only after an edit",
  async () => {
    await using world = new World();
    const clone = await freshClone(world);
    const { version } = await Bun.file(join(clone, "package.json")).json();
    const env = { ...process.env, npm_config_prefer_offline: "true" };
    expect(await Bun.$`npm start --silent -- --version`.cwd(clone).env(env).text()).toBe(`${version}\n`);
    world.program = join(clone, "bin/muster");
    await runsASession(world);
    expect((await world.run(["ls"])).stderr).toBe("");
    world.write("the clone/src/main.ts", `${world.file("the clone/src/main.ts")}\n`);
    expect(await world.run(["ls"])).toMatchObject({ code: 0, stderr: "Building Muster ...\n" });
  },
  slow,
);

test.each([
  ["root", "0", {}, "update -qq\ninstall -y -qq tmux\n"],
  ["a user in CI", "1000", { CI: "true" }, "update -qq\ninstall -y -qq tmux\n"],
  ["a user who cannot be asked", "1000", {}, undefined],
])("a missing tmux, for %s", async (_who, uid, env, installed) => {
  await using world = new World();
  world.write("bin/id", `#!/bin/sh\necho ${uid}\n`, 0o755);
  world.write("bin/sudo", '#!/bin/sh\nexec "$@"\n', 0o755);
  symlinkSync("/bin/sh", world.path("bin/sh"));
  const aptGet = world.write("bin/apt-get", `#!/bin/sh\necho "$*" >> ${world.path("apt")}\n`, 0o755);
  const { success, stderr } = Bun.spawnSync(["/bin/sh", "-c", ". scripts/tools.sh; ensure_tmux"], {
    cwd: projectRoot,
    env: { PATH: dirname(aptGet), ...env },
  });
  expect([success, world.file("apt")]).toEqual([installed !== undefined, installed]);
  if (!success) expect(stderr.toString()).toContain("Run `sudo apt-get update");
});
