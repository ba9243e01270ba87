import { expect, test } from "bun:test";
import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { pathsIn } from "../../src/config/paths";
import { apply, plan } from "../../src/service/changes";
import { launchd } from "../../src/service/launchd";
import { serviceFor } from "../../src/service/manager";
import { systemd } from "../../src/service/systemd";
import { withServiceManager } from "../support/service";
import { executable, isAlive, World } from "../support/world";

const isLinux = process.platform === "linux";
const awkward = `my 100%h $HOME \${X} "a" 'b' & <c> \\n ; é`;

function awkwardService(world) {
  const state = world.path(awkward);
  const env = { HOME: world.home, MUSTER_HOME: state, PATH: `${state}/bin:.`, XDG_CONFIG_HOME: `${state}\nx` };
  return serviceFor(pathsIn(state), { ...env, MUSTER_SLACK_TOKEN: "made-up" }, `${state}/dist/muster`);
}

async function writeFiles(manager) {
  await apply((await plan("install", manager)).filter((change) => "write" in change));
  return manager.files.map(({ path }) => path);
}

if (isLinux) {
  test.skipIf(!Bun.which("systemd-analyze"))(
    "systemd accepts the units, and reads their paths as written",
    async () => {
      await using world = new World();
      const service = awkwardService(world);
      const files = await writeFiles(systemd(service));
      const verify = (env = {}) =>
        Bun.spawnSync([Bun.which("systemd-analyze"), "--user", "verify", "--recursive-errors=no", ...files], {
          env: { HOME: world.home, XDG_RUNTIME_DIR: world.home, ...env },
        });
      const { exitCode, stderr } = verify();
      expect(exitCode, stderr.toString()).toBe(0);
      expect(stderr.toString()).not.toContain(service.name);

      const dump = verify({ SYSTEMD_LOG_LEVEL: "debug" }).stdout.toString();
      for (const [name, value] of Object.entries(service.env))
        expect(dump).toContain(`Environment: ${name}=${value}\n`);
      expect(dump.match(/KillMode: \w+/g)).toEqual(["KillMode: process", "KillMode: process"]);
      expect(dump).toContain("Restart: on-failure");
      // It prints commands quoted for a shell, with `$$` still to become `$`.
      const commands = [...dump.matchAll(/Command Line: (.*)/g)].map(([, line]) =>
        Bun.spawnSync(["/bin/sh", "-c", `printf '%s\\n' ${line}`], { env: {} })
          .stdout.toString()
          .trimEnd()
          .split("\n"),
      );
      const doubled = (argv) => argv.map((word) => word.split("$").join("$$"));
      expect(commands).toEqual([doubled(service.daemon), doubled(service.watchdog)]);

      await Bun.write(files[0], (await Bun.file(files[0]).text()).replace("RestartSec", "RestartSecs"));
      expect(verify().exitCode).not.toBe(0);
    },
  );
}

test.skipIf(!Bun.which("python3"))("Python reads the launchd agents as written", async () => {
  await using world = new World();
  const service = awkwardService(world);
  const script = "import json, plistlib, sys; print(json.dumps([plistlib.load(open(f, 'rb')) for f in sys.argv[1:]]))";
  const files = await writeFiles(launchd(service, world.path("log")));
  const [daemon, watchdog] = JSON.parse(Bun.spawnSync(["python3", "-c", script, ...files]).stdout.toString());
  const shared = { EnvironmentVariables: service.env, LimitLoadToSessionType: "Aqua", AbandonProcessGroup: true };
  expect(daemon).toMatchObject({ ...shared, ProgramArguments: service.daemon, KeepAlive: { SuccessfulExit: false } });
  expect(watchdog).toMatchObject({ ...shared, ProgramArguments: service.watchdog, StartInterval: 300 });
  expect(files.map((file) => basename(file, ".plist"))).toEqual([daemon.Label, watchdog.Label]);
});

test("each state folder has its own service, which carries no token and outlasts an upgrade", async () => {
  await using world = new World();
  expect(Object.keys(awkwardService(world).env)).toEqual(["PATH", "MUSTER_HOME", "XDG_CONFIG_HOME"]);
  const serviceIn = (state) =>
    serviceFor(pathsIn(world.path(state)), { HOME: world.home }, world.path("package/dist/muster"));
  expect(serviceIn(".local/state/muster").name).toBe("muster");
  expect(serviceIn("a").name).not.toBe(serviceIn("b").name);

  world.write("package/bin/muster", '#!/bin/sh\necho script "$@"', 0o755);
  const link = pathsIn(world.path(awkward)).executable;
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(world.path("package/dist/muster"), link);
  const output = () => Bun.spawnSync(serviceIn(awkward).watchdog).stdout.toString();
  expect(output()).toBe("script watchdog\n");
  world.write("package/dist/muster", '#!/bin/sh\necho built "$@"', 0o755);
  expect(output()).toBe("built watchdog\n");
});

test("the service takes over from a running daemon, and nothing done to it ends an agent", async () => {
  await using world = withServiceManager(new World());
  const service = (...args) => world.muster("service", ...args);
  const { pid: agent } = await world.shell("worker");
  const { pid: onDemand } = await world.muster("daemon", "status");
  expect(await world.refusal("service", "start")).toContain("Run `muster service install`");

  const trial = await service("install", "--dry-run");
  expect(trial.changes[0].text).toContain(world.state);
  expect(await service("status")).toMatchObject({ files: [], pid: onDemand, isSupervised: false });

  const up = { isInstalled: true, isSupervised: true, isWatchdogScheduled: true };
  const installed = await service("install");
  expect(installed).toMatchObject(up);
  expect(isAlive(onDemand)).toBe(false);
  expect(installed.notes.join().includes("sudo loginctl enable-linger")).toBe(isLinux);
  expect(await service("start")).toMatchObject({ pid: installed.pid, changes: [] });
  const restarted = await service("restart");
  expect(restarted).toMatchObject(up);
  expect(restarted.pid).not.toBe(installed.pid);

  await world.send("worker", `${executable} service stop`);
  await world.shows("worker", "Only the user may change the service");

  // As after an upgrade, the next command brings the daemon back under the service, from its own program.
  await world.muster("daemon", "stop");
  rmSync(world.path("muster/bin/muster"));
  symlinkSync(world.write("older", "#!/bin/sh\nexit 1\n", 0o755), world.path("muster/bin/muster"));
  await world.muster("ls");
  expect(await service("status")).toMatchObject(up);

  expect(await service("stop")).toMatchObject({ isInstalled: true, pid: null, isWatchdogScheduled: false });
  expect(await service("start")).toMatchObject(up);
  expect(await service("uninstall")).toMatchObject({ isInstalled: false, pid: null, isWatchdogScheduled: false });
  expect(installed.files.filter((file) => existsSync(file))).toEqual([]);
  expect(isAlive(agent)).toBe(true);
  expect((await world.session("worker")).pid).toBe(agent);
});

test("without a service manager it says so, and the daemon still runs", async () => {
  await using world = withServiceManager(new World());
  for (const name of ["systemctl", "launchctl"]) world.write(`os/${name}`, "#!/bin/sh\nexit 1\n", 0o755);
  expect((await world.run(["service", "install", "--dry-run"])).stdout).toStartWith("Would start the daemon\n");
  const { stdout, code } = await world.run(["service", "install"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("so there is no service")]);
  const { pid } = await world.muster("daemon", "status");
  expect(await world.muster("service", "restart")).toMatchObject({ manager: null, files: [], isAnswering: true });
  expect(isAlive(pid)).toBe(false);
  expect((await world.muster("service", "stop")).pid).toBeNull();
});
