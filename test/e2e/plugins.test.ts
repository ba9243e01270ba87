import { describe, expect, test } from "bun:test";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { addClerk, heard } from "../support/clerk";
import { isAlive, projectRoot, until, World } from "../support/world";

const plugin = async (world, name) => (await world.muster("plugin", "ls")).find((one) => one.name === name);

function add(world, name: string, manifest: string, files = {}) {
  world.write(`${name}/plugin.toml`, `name = "${name}"\n${manifest}\n`);
  for (const [file, text] of Object.entries(files)) world.write(`${name}/${file}`, text, 0o755);
  return world.muster("plugin", "add", world.path(name), "--yes");
}

describe.skipIf(!Bun.which("python3"))("the example plugin", () => {
  test("follows events, goes on from its cursor after a crash, and is refused what it has no right to", async () => {
    await using world = new World();
    const example = join(projectRoot, "examples/worklog");
    const data = join(world.state, "plugins/data/worklog");
    const lines = () =>
      readdirSync(data).flatMap((name) => readFileSync(join(data, name), "utf8").match(/(?<=\d ).*(?= <!--)/g));
    await world.shell("before");
    const { stdout, stderr } = await world.run(["plugin", "add", example]);
    expect(stdout + stderr).toMatch(/Rights +events\.follow, sessions\.list[\s\S]*--yes/);
    await world.muster("plugin", "add", example, "--yes");
    await world.shell("tree", "--worktree");
    await until(() => lines().length === 2);

    process.kill((await plugin(world, "worklog")).pid, "SIGKILL");
    await until(async () => (await plugin(world, "worklog")).state === "restarting");
    await world.muster("rm", "before");
    await until(() => lines().length === 3);
    const { pid } = await plugin(world, "worklog");
    await world.killDaemon();
    await until(() => !isAlive(pid));
    await world.shell("later");
    await until(() => lines().length === 4);

    cpSync(example, world.path("narrower"), { recursive: true });
    world.write("narrower/plugin.toml", world.file("narrower/plugin.toml").replace(', "sessions.list"', ""));
    const { log } = await world.muster("plugin", "add", world.path("narrower"), "--yes");
    await world.shell("last", "--worktree");
    await until(() => lines().length === 5);
    expect(lines()).toEqual([
      "started before",
      "started tree (tree)",
      "removed before",
      "started later",
      "started last",
    ]);
    const refusal = "sessions.list: 403 The plugin worklog has no right to sessions.list";
    await until(() => readFileSync(log, "utf8").includes(refusal));

    const { pid: last } = await plugin(world, "worklog");
    await world.muster("plugin", "rm", "worklog");
    expect([isAlive(last), await world.muster("plugin", "ls"), lines().length]).toEqual([false, [], 5]);
  });
});

test("a plugin acts through the typed client or the CLI with only its rights, and none can ask for consent", async () => {
  await using world = new World();
  addClerk(world);
  await world.muster("new", "c");
  const main = `import { connect } from ${JSON.stringify(join(projectRoot, "src/client/plugin.ts"))};
    const api = await connect();
    await api.messages.send({ session: "c", text: "from a plugin" });
    const said = await api.sessions.stop({ session: "c" }).catch(({ message }) => message);
    const listing = Bun.spawnSync(["muster", "ls"]).stderr;
    await Bun.write(process.env.HOME + "/said", said + "\\n" + listing);
    await Bun.sleep(1e6);`;
  await add(world, "typed", `command = ["${process.execPath}", "main.ts"]\nrights = ["Messages.Send"]`, {
    "main.ts": main,
  });
  await until(() => world.file("said") && heard(world).length > 0);
  expect(world.file("said")).toMatch(/no right to sessions\.stop.*\n.*no right to sessions\.list/);
  expect(heard(world)).toEqual(["from a plugin"]);
  const stranger = await fetch("http://muster/sessions/list", {
    method: "POST",
    unix: join(world.state, "run/http.sock"),
  });
  expect(stranger.status).toBe(401);
  for (const right of ["inbox.answer", "web.pair", "plugins.add", "repos.set", "nothing"])
    await expect(add(world, "greedy", `rights = ["${right}"]`)).rejects.toThrow("No plugin can have the right");
  await expect(add(world, "broken", "command = python")).rejects.toThrow("line 2");
});

test("one that hangs, floods or cannot start harms nothing", async () => {
  await using world = new World();
  const call = 'curl -s --unix-socket "$MUSTER_PLUGIN_SOCKET" -H "Authorization: Bearer $MUSTER_PLUGIN_TOKEN" -X POST';
  await add(world, "hangs", 'command = ["./main"]\nrights = ["read"]', {
    main: `#!/bin/sh\ntrap '' TERM HUP\n${call} http://muster/events/follow | sleep 1000\n`,
  });
  await add(world, "prints", 'command = ["yes"]');
  await add(world, "calls", 'command = ["./main"]\nrights = ["read"]', {
    main: `#!/bin/sh\n${call} 'http://muster/daemon/status?[1-9999999]' >/dev/null\n`,
  });
  await add(world, "missing", 'command = ["./nothing"]');
  for (const [name, reason] of [
    ["prints", /printed more than 1 MB/],
    ["calls", /told to slow down/],
    ["missing", /code 127/],
  ])
    await until(async () => reason.test((await plugin(world, name)).reason));
  await world.shell("a");
  await world.deliver("a", "true");
  const { pid } = await plugin(world, "hangs");
  await world.muster("plugin", "rm", "hangs");
  expect(isAlive(pid)).toBe(false);
});

test("a plugin supplies an agent, issues and a notifier", async () => {
  await using world = new World();
  addClerk(world);
  const issue = '{"key": "T-1", "title": "Mend the gate", "body": "It squeaks $HOME"}';
  await add(world, "all", 'issues = ["./issues"]\nnotify = ["sh", "-c", "cat > ~/alert"]', {
    issues: `#!/bin/sh\ncase $(cat) in *'"search"'*) echo '[${issue}]' ;; *'"T-1"'*) echo '${issue}' ;; *) echo No such issue >&2; exit 1 ;; esac\n`,
    clerk: world.file("bin/clerk"),
    "agents/temp.toml": `command = "{plugin}/clerk"\n${world.file("muster/agents/clerk.toml")}`,
  });
  await world.muster("repo", "set", "tracker", "plugin:all");
  await world.muster("task", "--issue", "T-1", "--agent", "temp");
  await until(() => heard(world)[0]?.includes("It squeaks $HOME"));
  expect(await world.refusal("task", "--issue", "T-2")).toContain("The plugin all failed (No such issue)");

  await world.muster("config", "set", "alerts.quiet_hours", "false");
  world.write("muster/update.json", JSON.stringify({ from: "1", to: "2", step: "switching", at: 0, pid: 1 }));
  await world.muster("watchdog");
  expect(JSON.parse(world.file("alert")).body).toContain("The update to 2 stopped while switching");

  world.write("newer/plugin.toml", 'name = "all"\n');
  const config = world.file("muster/config.toml");
  for (const naming of [config.replace('"clerk"', '"temp"'), `${config}\n[agents.temp]\n`]) {
    world.configure(naming);
    expect(await world.refusal("plugin", "add", world.path("newer"), "--yes")).toContain("names its agent, temp");
    expect(await world.refusal("plugin", "rm", "all")).toContain("names its agent, temp");
  }
  expect(await world.muster("plugin", "add", world.path("all"), "--yes")).toMatchObject({ agents: ["temp"] });
  world.configure(config);
  await world.muster("plugin", "rm", "all");
  expect(await world.refusal("new", "x", "--agent", "temp")).toContain("no agent called");
});

test("a command in the config runs on an event, with it as text, and cannot act as the user", async () => {
  await using world = new World();
  world.configure(
    `[[on]]\nEvent = "session.status"\nstatus = "Exited"\nrun = 'cat > ~/event; muster rm -- "$MUSTER_NAME" 2> ~/said'\n[[on]]\nevent = "section.*"\nrun = "exit 3"\n`,
  );
  const name = "$(touch ~/ran) `touch ~/ran` \\n";
  await world.shell(name);
  await world.muster("section", "add", "s");
  await world.send(name, "exit");
  await until(() => world.file("said")?.includes("Only the user"));
  expect(JSON.parse(world.file("event"))).toMatchObject({ type: "session.status", name, status: "exited" });
  expect(world.file("ran")).toBeUndefined();
  expect((await world.run(["logs"])).stdout).toContain("a command under [[on]] failed");
});

test("docs/openapi.json describes the API as it is (UPDATE_DOCS=1 rewrites it)", async () => {
  await using world = new World();
  const [file, { stdout }] = [join(projectRoot, "docs/openapi.json"), await world.run(["plugin", "openapi"])];
  const { paths } = JSON.parse(stdout);
  expect(paths["/messages/send"].post.requestBody.content["application/json"].schema.required).toEqual([
    "session",
    "text",
  ]);
  expect(paths["/inbox/answer"]).toBeUndefined();
  if (process.env.UPDATE_DOCS) writeFileSync(file, stdout);
  expect(readFileSync(file, "utf8")).toBe(stdout);
});

test("a plugin's process that outlasts its daemon is not the user to the next, even before that starts its plugins", async () => {
  await using world = new World();
  await add(world, "left", 'command = ["sleep", "1000"]');
  await world.shell("a");
  await world.muster("daemon", "stop");
  const { stderr } = await world.run(["stop", "a"], { env: { MUSTER_PLUGIN_TOKEN: "of the last daemon" } });
  expect(stderr).toContain("Only the user may do that");
});

test("a plugin's seventeenth call at once is refused, and the others go through", async () => {
  await using world = new World();
  await world.shell("a");
  const main = `import { connect } from ${JSON.stringify(join(projectRoot, "src/client/plugin.ts"))};
    const api = await connect();
    const waits = Array.from({ length: 17 }, () =>
      api.sessions.wait({ session: "a", statuses: ["exited"] }).then(() => "done", ({ message }) => message));
    await Bun.write(process.env.HOME + "/first", await Promise.race(waits));
    await Bun.write(process.env.HOME + "/all", (await Promise.all(waits)).join("\\n"));
    await Bun.sleep(1e6);`;
  await add(world, "eager", `command = ["${process.execPath}", "main.ts"]\nrights = ["sessions.wait"]`, {
    "main.ts": main,
  });
  expect(await until(() => world.file("first"))).toContain("still working on your other requests");
  await world.press("a", "exit", "Enter");
  expect((await until(() => world.file("all"))).match(/^done$/gm)).toHaveLength(16);
});
