import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { executable, isAlive, until, World } from "../support/world";

describe("the daemon", () => {
  test("is started once by commands that race, and refuses a second", async () => {
    await using world = new World();
    expect(await world.run(["daemon", "status"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not running"),
    });
    const statuses = await Promise.all(Array.from({ length: 6 }, () => world.muster("daemon", "start")));
    expect(new Set(statuses.map(({ pid }) => pid)).size).toBe(1);
    expect(statuses[0]).toMatchObject({
      version: expect.stringMatching(/^\d+\.\d+/),
      tmuxSocket: join(world.state, "run/tmux.sock"),
    });
    expect(await world.run(["daemon", "run"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("already running"),
    });
    for (const name of ["run", "muster.db", "config.toml", "logs"])
      expect(statSync(join(world.state, name)).mode & 0o077).toBe(0);
  });

  test("stops without its sessions, and `down` stops both", async () => {
    await using world = new World();
    const { pid } = await world.shell("a");
    const daemon = await world.muster("daemon", "stop");
    expect([isAlive(daemon.pid), isAlive(pid)]).toEqual([false, true]);
    expect(await world.reach("a", "idle")).toMatchObject({ pid });

    const down = await world.muster("down");
    expect([isAlive(down.pid), isAlive(pid)]).toEqual([false, false]);
    await until(() => world.tmux("list-sessions") === "");
    expect((await world.session("a")).status).toBe("stopped");
  });

  test("keeps one control client, through crashes of itself and of the client", async () => {
    await using world = new World();
    const { pid } = await world.shell("a", "--", "sh", "-c", "while :; do date; sleep 0.01; done");
    const clients = () => world.tmux("list-clients", "-F", "#{client_pid}").trim().split("\n");
    await world.killDaemon();
    await world.reach("a", "working");
    await until(() => clients().length === 1);
    const [client] = clients();
    world.tmux("detach-client", "-s", "muster-hub");
    await until(() => ![client, ""].includes(clients()[0]));
    expect(await world.reach("a", "working")).toMatchObject({ pid });
  });

  test("finds its tmux server again if the socket file is deleted", async () => {
    await using world = new World();
    const { pid } = await world.shell("a");
    await world.killDaemon();
    rmSync(join(world.state, "run/tmux.sock"));
    expect(await world.reach("a", "idle")).toMatchObject({ pid });
  });

  test("adopts running sessions if the store is lost", async () => {
    await using world = new World();
    await world.shell("old name", "--worktree", "--env", "A=1");
    await world.muster("rename", "old name", "new name");
    const { section: _, ...before } = await world.session("new name");
    await world.killDaemon();
    for (const name of readdirSync(world.state)) if (name.startsWith("muster.db")) rmSync(join(world.state, name));
    expect(await world.reach("new name", "idle")).toEqual({ ...before, since: expect.closeTo(before.since, -4) });
  });

  test("refuses a store from a newer Muster, or a damaged one, and leaves it as it is", async () => {
    await using world = new World();
    await world.muster("down");
    const db = new Database(join(world.state, "muster.db"));
    db.run("UPDATE migrations SET version = 999");
    db.close();
    expect((await world.run(["ls"])).stderr).toContain("written by a newer Muster");
    for (const name of readdirSync(world.state)) if (name.startsWith("muster.db")) rmSync(join(world.state, name));
    world.write("muster/muster.db", "not a database, though long enough to pass for the start of one");
    expect((await world.run(["ls"])).stderr).toMatch(/^muster: Cannot open the store .*move it aside/);
    expect(world.file("muster/muster.db")).toStartWith("not a database");
  });

  test("says so when tmux is missing or too old", async () => {
    await using world = new World();
    expect((await world.run(["ls"], { env: { PATH: world.path("bin") } })).stderr).toMatch(
      /^muster: tmux is not on PATH\. Install/,
    );
    world.write("bin/tmux", "#!/bin/sh\necho tmux 3.1c\n", 0o755);
    expect((await world.run(["ls"], { env: { PATH: world.path("bin") } })).stderr).toContain(
      "needs tmux 3.2 or later, and found tmux 3.1c",
    );
  });

  test("uses the XDG folders without MUSTER_HOME, and works in a home too deep for a socket", async () => {
    await using world = new World();
    delete world.env.MUSTER_HOME;
    world.env.XDG_STATE_HOME = world.path("deep/".repeat(30));
    await world.shell("a");
    const { tmuxSocket } = await world.muster("daemon", "status");
    await world.muster("down");
    expect(existsSync(world.path(".config/muster/config.toml"))).toBe(true);
    expect(existsSync(join(world.env.XDG_STATE_HOME, "muster/muster.db"))).toBe(true);
    expect(tmuxSocket.length).toBeLessThan(100);
  });

  test("is replaced by a newer build, which disturbs no session", async () => {
    await using world = new World();
    const { pid } = await world.shell("a");
    const old = await world.muster("daemon", "status");
    await Bun.$`${process.execPath} scripts/build.ts ${world.path("newer/muster")}`
      .cwd(join(executable, "../.."))
      .quiet();
    world.program = world.path("newer/muster");
    expect(await world.reach("a", "idle")).toMatchObject({ pid });
    const replacement = await world.muster("daemon", "status");
    expect([isAlive(old.pid), replacement.pid === old.pid]).toEqual([false, false]);
    world.program = executable;
    expect((await world.muster("daemon", "status")).pid).toBe(replacement.pid);
  });

  test("logs a background feature that cannot start, and starts the others", async () => {
    await using world = new World();
    world.write("plugin/plugin.toml", 'name = "later"\ncommand = ["sleep", "1000"]\n');
    await world.muster("plugin", "add", world.path("plugin"), "--yes");
    await world.muster("daemon", "stop");
    using store = new Database(world.path("muster/muster.db"));
    store.run("DROP TABLE stints");
    expect(await world.muster("ls")).toEqual([]);
    await until(async () => (await world.muster("plugin", "ls"))[0].pid);
    expect(world.file("muster/logs/muster.log")).toMatch(/starting insight failed.*no such table: stints/);
  });

  test("outlasts a client that speaks nonsense", async () => {
    await using world = new World();
    const { pid } = await world.muster("daemon", "start");
    for (const text of [
      "not json\n",
      '{"protocol":999}\n',
      '{"protocol":1,"overrides":{}}\n[}\n',
      "x".repeat(17 * 1024 * 1024),
    ]) {
      const closed = Promise.withResolvers();
      const socket = (await import("node:net")).connect(join(world.state, "run/api.sock"));
      socket
        .on("error", () => {})
        .on("close", closed.resolve)
        .resume()
        .end(text);
      await closed.promise;
    }
    expect((await world.muster("daemon", "status")).pid).toBe(pid);
  });
});

describe("a caller inside a session", () => {
  const attempts =
    "for c in ls 'read b' 'send b hi' 'new c -a shell' 'stop b' 'rm b' 'attach b' 'rename b c' down; do $M $c > /dev/null 2>> ../errors; printf $?; done";

  test.each([
    ["as it is", (script) => script],
    ["with its environment cleared", (script, world) => `env -i MUSTER_HOME=${world.state} ${script}`],
    ["orphaned, with its environment cleared", (script, world) => `(env -i MUSTER_HOME=${world.state} ${script} &)`],
    ["detached from the terminal", (script) => `(perl -MPOSIX -e 'fork and exit; setsid; exec @ARGV' ${script} &)`],
  ])("may read but not control, %s", async (_how, wrap) => {
    await using world = new World();
    await world.shell("a");
    const other = await world.shell("b");
    const script = world.write("try", `#!/bin/sh\nM=${executable}\n(${attempts}; echo .) > ../codes\n`, 0o755);
    await world.deliver("a", wrap(script, world));
    expect(await until(() => world.file("codes").includes(".") && world.file("codes"))).toBe("001111111.\n");
    expect(new Set(world.file("errors").trim().split("\n")).size).toBe(1);
    expect(world.file("errors")).toContain("inside a Muster session");
    expect(await world.session("b")).toMatchObject({ pid: other.pid });
  });

  test("and a program that the daemon runs, is not the user", async () => {
    await using world = new World();
    await world.shell("a");
    world.write(
      "repo/.git/hooks/post-checkout",
      `#!/bin/sh\n${executable} stop a 2> ${world.path("errors")}; true\n`,
      0o755,
    );
    await world.shell("b", "--worktree");
    expect(world.file("errors")).toContain("Only the user may do that");
  });
});

test("events are stored in order, and --follow adds changes of status without a gap across a crash", async () => {
  await using world = new World();
  await world.muster("daemon", "start");
  const output = world.follow("events", "--follow");
  await until(() => output.text.includes("daemon.started"));
  await world.shell("a");
  await until(() => output.text.includes('"status":"idle"'));
  await world.killDaemon();
  await world.muster("rm", "a");
  await until(() => output.text.includes("session.removed"));
  const followed = output.text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const stored = await world.events();
  expect(followed.filter(({ seq }) => seq)).toEqual(stored);
  expect(stored.map(({ seq }) => seq)).toEqual(stored.map((_, index) => index + 1));
  expect((await world.run(["events", "--after", String(stored.length - 1)])).stdout).toBe(
    `${JSON.stringify(stored.at(-1))}\n`,
  );
});

test("logs are structured, and can be followed with the daemon down", async () => {
  await using world = new World();
  const output = world.follow("logs", "--follow");
  const { pid } = await world.muster("daemon", "start");
  await until(() => output.text.includes(`info  daemon started pid=${pid}`));
  await world.muster("daemon", "stop");
  const records = (await world.run(["logs", "--json"])).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(records).toMatchObject([{ level: "info", message: "daemon started", pid }, { message: "daemon stopping" }]);
});

test("every command has --help", async () => {
  await using world = new World();
  const help = (await world.run(["--help"])).stdout;
  const commands = [...help.split("Commands:")[1].matchAll(/^ {2}([a-z-]+)/gm)]
    .map(([, name]) => name)
    .filter((name) => name !== "help");
  expect(commands).toEqual(
    expect.arrayContaining([
      "new",
      "ls",
      "send",
      "wait",
      "read",
      "attach",
      "rename",
      "stop",
      "restart",
      "rm",
      "explain",
      "events",
      "daemon",
      "down",
    ]),
  );
  for (const command of commands) {
    expect(await world.run([command, "--help"])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(new RegExp(`^Usage: muster ${command}[^]*--json`)),
    });
  }
  expect(existsSync(world.state)).toBe(false);
});

describe("the config", () => {
  test("starts as a commented file with a JSON Schema, and is valid with its examples switched on", async () => {
    await using world = new World();
    const { schema } = await world.muster("config", "check");
    expect(Object.keys((await Bun.file(schema).json()).properties)).toContainValues([
      "default_agent",
      "theme",
      "env",
      "agents",
    ]);
    world.configure(world.file("muster/config.toml").replace(/^# (?=\[|\w+ = )/gm, ""));
    expect((await world.muster("config", "check")).agents[0]).toMatchObject({
      name: "claude",
      variables: ["EDITOR", "HTTPS_PROXY"],
    });
  });

  test("check prints the command that is then launched, and no secret", async () => {
    await using world = new World();
    world.write("my agent", '#!/bin/sh\nprintf "%s\\n" "$0" "$@" > ../argv; exec cat\n', 0o755);
    world.configure('[agents.codex]\ncommand = "~/my agent"\nargs = ["--search"]\nenv = { KEY = "hunter2" }\n');
    const { argv } = (await world.muster("config", "check")).agents.find(({ name }) => name === "codex");
    await world.muster("new", "a", "--agent", "codex");
    await until(() => world.file("argv") === `${argv.join("\n")}\n`);
    const { stdout } = await world.run(["config", "check"]);
    expect(stdout).toContain(`'${world.path("my agent")}' --search --no-daemon`);
    expect(stdout).toMatch(/^budget\.daily +0[\s\S]*^learning\.at +18:30/m);
    expect(stdout).not.toContain("hunter2");
  });

  test("reloads when saved, through a link too, and keeps the last good one while broken", async () => {
    await using world = new World();
    world.configure("");
    rmSync(join(world.state, "config.toml"));
    symlinkSync(world.write("dotfiles/muster.toml", ""), join(world.state, "config.toml"));
    const output = world.follow("events", "--follow");
    await until(() => output.text.includes("daemon.started"));

    renameSync(world.write("dotfiles/saving", 'default_agent = "shell"\n'), world.path("dotfiles/muster.toml"));
    await until(() => output.text.includes("config.reloaded"));
    world.write("dotfiles/muster.toml", "default_agent = codex\n");
    await until(() => output.text.includes("config.rejected"));
    expect(await world.run(["config", "check"])).toMatchObject({ code: 1, stderr: expect.stringContaining("line 1") });
    expect(await world.run(["new", "a"])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("(shell)"),
      stderr: expect.stringContaining("last good config"),
    });
  });

  test("that is broken from the start gets one error, and makes nothing", async () => {
    await using world = new World();
    world.configure('[agents.claude]\ncomand = "x"\n');
    const { code, stderr } = await world.run(["new", "a", "-a", "shell", "-w"]);
    expect([code, stderr]).toEqual([
      1,
      `muster: ${world.state}/config.toml is not valid: agents.claude.comand is not a known setting. Fix it, then run \`muster config check\`.\n`,
    ]);
    world.configure("");
    expect(await world.muster("ls")).toEqual([]);
    expect(world.git("branch", "--format=%(refname:short)")).toBe("main");
  });

  test("gives way to the environment of the one command", async () => {
    await using world = new World();
    expect((await world.run(["new", "a"], { env: { MUSTER_DEFAULT_AGENT: "Shell" } })).stdout).toContain("(shell)");
    expect((await world.muster("config", "check")).settings.default_agent).toBe("claude");
    expect((await world.run(["new", "b"], { env: { MUSTER_DEFAULT_AGENT: "nobody" } })).stderr).toContain(
      "MUSTER_DEFAULT_AGENT is not valid",
    );
  });
});

test("down stops the sessions even when the config is broken", async () => {
  await using world = new World();
  const { pid } = await world.shell("a");
  await world.muster("daemon", "stop");
  world.configure("default_agent = shell\n");
  await world.muster("down");
  expect(isAlive(pid)).toBe(false);
});
