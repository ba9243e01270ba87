// What the morning run and the watchdog ask of the machine.

import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { pathsIn } from "../../src/config/paths";
import { configSchema } from "../../src/config/schema";
import { alertSettings } from "../../src/config/workday";
import { awakeCommand, keepAwake, wakeCommand } from "../../src/host/awake";
import { waitForNetwork } from "../../src/host/network";
import { notifyCommand } from "../../src/host/notify";
import { Launcher } from "../../src/sessions/launcher";
import { notifiersFor } from "../../src/workday/notifiers";
import { describeStep, runSetupStep } from "../../src/workday/setup-steps";
import { runUserCommand } from "../../src/workday/user-command";
import { freePort, ntfyProgram as ntfy } from "../support/servers";
import { isAlive, projectRoot, until, World } from "../support/world";

const awkward = `-é "$(touch pwned)" 100% 'x' \\n 🎉`;

const envOf = (world, more = {}) => ({ ...world.env, PATH: `${world.path("bin")}:/usr/bin:/bin`, ...more });
const standIn = (world, name, script) => world.write(`bin/${name}`, `#!/bin/sh\n${script}\n`, 0o755);
const listen = (port = 0) => Bun.listen({ hostname: "127.0.0.1", port, socket: { data() {} } });

function runStep(world, step, env = {}) {
  const login = { get: async () => envOf(world, env), refresh: async () => envOf(world, env) };
  const launcher = new Launcher(pathsIn(world.state), { current: () => configSchema(["claude"]).parse({}) }, login);
  return runSetupStep(step, { launcher, login });
}

test("what keeps the machine awake outlives its starter, and a refusal is passed on", async () => {
  await using world = new World();
  const [name] = awakeCommand(1);
  expect(await keepAwake(60, { PATH: world.path("bin") })).toContain(`${name} is not on PATH`);
  standIn(world, name, "echo Access denied >&2; exit 1");
  expect(await keepAwake(60, envOf(world))).toContain(`${name} failed: Access denied.`);

  standIn(world, name, 'echo $$ "$@" > "$HOME/awake"; exec sleep 30');
  const script = `console.log(await (await import("${projectRoot}/src/host/awake")).keepAwake(59.5, process.env))`;
  expect(await Bun.spawn([process.execPath, "-e", script], { env: envOf(world) }).stdout.text()).toBe("undefined\n");
  const [pid, ...args] = world.file("awake").trim().split(" ");
  expect(isAlive(pid)).toBe(true);
  process.kill(Number(pid));
  expect(args.at(-1)).toBe("60");
  expect(awakeCommand(60, "darwin").join(" ")).toBe("caffeinate -i -s -t 60");
});

test("the line that wakes the machine", () => {
  const line = (platform, days, minutes) => wakeCommand({ days, minutes, next: 1_800_000_060_000 }, platform).join(" ");
  expect(line("darwin", [0, 1, 2, 3, 4], 481)).toBe("sudo pmset repeat wakeorpoweron MTWRU 08:01:00");
  expect(line("darwin", [5, 6], 1440)).toBe("sudo pmset repeat wakeorpoweron SU 00:00:00");
  expect(line("linux", [1], 481)).toBe("sudo rtcwake -m no -t 1800000060");
});

test("the wait for the network ends when any host accepts", async () => {
  const port = freePort();
  const hosts = ["not a URL", `http://127.0.0.1:${freePort()}`, `https://127.0.0.1:${port}/api`];
  expect(await waitForNetwork(hosts, 100)).toBe(false);
  const waiting = waitForNetwork(hosts, 20_000);
  await Bun.sleep(100);
  using _server = listen(port);
  expect(await waiting).toBe(true);
});

test("the real agents say whether they are logged in, and ask the model nothing", async () => {
  await using world = new World({ agents: true });
  const requests = [];
  using model = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ method, url }) {
      requests.push(`${method} ${url}`);
      return new Response();
    },
  });
  const check = (login, env = {}) => runStep(world, { login }, { ANTHROPIC_BASE_URL: model.url.origin, ...env });
  expect(await check("claude")).toEqual({ isOk: false, text: "claude is not logged in. Run `claude auth login`." });
  expect(await check("claude", { ANTHROPIC_AUTH_TOKEN: "made-up" })).toEqual({ isOk: true, text: "Logged in." });
  world.write(".codex/config.toml", `openai_base_url = "${model.url.origin}"\n`);
  expect(await check("codex")).toEqual({ isOk: false, text: "codex is not logged in. Run `codex login`." });
  world.write(".codex/auth.json", JSON.stringify({ OPENAI_API_KEY: "sk-made-up-1234567890" }));
  expect(await check("codex")).toEqual({ isOk: true, text: "Logged in." });
  expect(requests.filter((request) => !/^(HEAD|GET) /.test(request))).toEqual([]);
  expect((await check("gemini")).text).toContain("cannot be checked");
  expect(await check("nobody")).toMatchObject({ isOk: false, text: expect.stringContaining("nobody") });
});

test("AWS: a live session is left alone, and credentials that have outlived theirs do not count", async () => {
  await using world = new World();
  const sha1 = (text) => new Bun.CryptoHasher("sha1").update(text).digest("hex");
  const cached = `.aws/cli/cache/${sha1('{"accountId":"1","roleName":"dev","sessionName":"corp"}')}.json`;
  const expire = (expiresAt) => world.write(`.aws/sso/cache/${sha1("corp")}.json`, JSON.stringify({ expiresAt }));
  standIn(
    world,
    "aws",
    `cd; [ "$1" = "--profile=my dev" ] || exit 9
case "$2 $4" in
  *sso_session) echo corp ;; *sso_account_id) echo 1 ;; *sso_role_name) echo dev ;;
  sts*) [ -f ${cached} ] || { [ -f session ] && echo new > ${cached}; } ;;
  sso*) [ -f approves ] && touch session || { echo Denied >&2; exit 1; } ;;
esac`,
  );
  const step = () => runStep(world, { aws_sso: "my dev" });
  world.write(cached, "old");
  expire("2999-01-01T00:00:00Z");
  expect(await step()).toEqual({ isOk: true, text: "Still logged in." });

  expire("2020-01-01T00:00:00Z");
  expect(await step()).toEqual({
    isOk: false,
    text: "The login failed: Denied. Run `aws sso login --profile 'my dev'`.",
  });
  expect(world.file(cached)).toBe("old");

  world.write("approves", "");
  expect(await step()).toEqual({ isOk: true, text: "Logged in." });
  expect(world.file(cached)).toBe("new\n");
  expect(readdirSync(world.path(".aws/cli/cache"))).toHaveLength(1);
});

test("a setup command gets no token, has a time limit, and says why it failed", async () => {
  await using world = new World();
  const step = (run) => runStep(world, { run }, { MUSTER_SLACK_TOKEN: "made-up" });
  expect(await step('echo "$PWD:$MUSTER_SLACK_TOKEN"')).toEqual({ isOk: true, text: `${world.home}:` });
  expect(await step("echo no VPN >&2; exit 3")).toMatchObject({
    isOk: false,
    text: expect.stringContaining("code 3 (no VPN)"),
  });
  expect((await runUserCommand(["sleep", "30"], world.env, 100)).text).toContain("stopped after 0.1 seconds");
  expect(describeStep({ run: "vpn\nup" })).toBe("Run vpn up");
});

test("an alert reaches the desktop, Slack and a command as text, and a failure throws", async () => {
  await using world = new World();
  const command = 'cat > stdin; printf %s "$MUSTER_ALERT_TITLE" > title; test ! -f broken';
  const settings = alertSettings.parse({ slack: true, command });
  const env = envOf(world, { DISPLAY: ":99" });
  expect(notifiersFor(alertSettings.parse({}), { ...env, PATH: world.path("bin") })).toEqual([]);
  standIn(world, notifyCommand("", "")[0], 'cd; printf "%s\\n" "$@" > shown; test ! -f broken');
  const told = [];
  for (const { send } of notifiersFor(settings, env, { tellSelf: async (text) => void told.push(text) }))
    await send(awkward, "one\ntwo\0");
  expect(world.file("shown")).toEndWith(`--\n${awkward}\none\ntwo␀\n`);
  expect(told).toEqual([`${awkward}\none\ntwo␀`]);
  expect([world.file("title"), world.file("stdin")]).toEqual([awkward, `${awkward}\none\ntwo␀\n`]);
  expect(world.file("pwned")).toBeUndefined();

  world.write("broken", "");
  const [desktop, slack, script] = notifiersFor(settings, env);
  await expect(desktop.send("a", "b")).rejects.toThrow("showed no notification");
  await expect(slack.send("a", "b")).rejects.toThrow("Slack is not set up");
  await expect(script.send("a", "b")).rejects.toThrow("code 1");
});

test.skipIf(!ntfy)("a real ntfy takes an alert with a token, whatever its title and length", async () => {
  await using world = new World();
  const [host, token] = [`127.0.0.1:${freePort()}`, `tk_${"a".repeat(29)}`];
  const settings = alertSettings.parse({ desktop: false, ntfy: `http://${host}/secret-topic` });
  const send = (env, ...text) => notifiersFor(settings, env)[0].send(...text);
  await expect(send({}, "a", "b")).rejects.toThrow(`Cannot reach ntfy at ${host} (`);

  const server = Bun.spawn([ntfy, "serve", "--config", world.write("ntfy.yml", ""), "--listen-http", host], {
    env: {
      NTFY_AUTH_FILE: world.path("users.db"),
      NTFY_AUTH_DEFAULT_ACCESS: "deny-all",
      NTFY_AUTH_USERS: `me:${Bun.password.hashSync("made-up", "bcrypt")}:admin`,
      NTFY_AUTH_TOKENS: `me:${token}`,
    },
    stderr: "ignore",
  });
  world.defer(() => server.kill());
  await until(async () => (await fetch(`http://${host}/v1/health`)).ok);
  await expect(send({}, "a", "b")).rejects.toThrow("status 403. Set MUSTER_NTFY_TOKEN");
  await send({ MUSTER_NTFY_TOKEN: token }, `${awkward}\r\nClick: x`, "🎉".repeat(5000));
  const stored = await fetch(`${settings.ntfy}/json?poll=1`, { headers: { Authorization: `Bearer ${token}` } });
  expect(await stored.json()).toMatchObject({ title: `${awkward} Click: x`, message: `${"🎉".repeat(1000)}…` });
});
