import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import type { Command } from "commander";
import { connect, endDaemon } from "../client/connect";
import { pollUntil } from "../common/async";
import { MusterError } from "../common/errors";
import { findPaths, linkExecutable, type Paths } from "../config/paths";
import { greetingOf, requireUser } from "../install/hold";
import { isInstalled, managerFor } from "../service";
import { type Action, apply, type Change, describeChange, plan } from "../service/changes";
import { type Manager, watchdogMinutes } from "../service/manager";
import { dryRunOption } from "./options";
import { print, table } from "./output";

const actions: Record<Action, string> = {
  install: "run the daemon at login and after a crash, and the watchdog on a timer",
  start: "start the daemon and the watchdog's timer",
  stop: "stop the daemon and the timer; agents keep running",
  restart: "restart the daemon and the timer; agents keep running",
  uninstall: "stop the service and remove its files; agents keep running",
};
const startTimeoutMs = 30_000;

async function statusOf(manager: Manager, paths: Paths, obstacle: string | undefined) {
  const [state, daemon] = await Promise.all([
    obstacle ? undefined : manager.state(),
    // One that hangs is what a restart is for.
    greetingOf(paths),
  ]);
  return {
    manager: obstacle ? null : manager.name,
    isInstalled: isInstalled(manager),
    pid: daemon?.pid ?? state?.pid ?? null,
    isAnswering: daemon !== undefined,
    isSupervised: Boolean(state?.pid) && (daemon === undefined || daemon.pid === state?.pid),
    isWatchdogScheduled: state?.isWatchdogScheduled ?? false,
    files: manager.files.map(({ path }) => path).filter((path) => existsSync(path)),
    notes: obstacle
      ? [
          `${obstacle}, so there is no service. Any command starts the daemon. For the watchdog, have cron run \`muster watchdog\` every ${watchdogMinutes} minutes.`,
        ]
      : [],
  };
}
type Status = Awaited<ReturnType<typeof statusOf>>;

const isUp = (status: Status) => status.isAnswering && status.isSupervised && status.isWatchdogScheduled;

function describe(status: Status): string {
  const standing = !status.isAnswering ? "not answering" : `${status.isSupervised ? "under" : "outside"} the service`;
  const rows = table([
    ["Service", status.isInstalled ? `installed in ${dirname(status.files[0] ?? "")}` : "not installed"],
    ["Daemon", status.pid ? `process ${status.pid}, ${standing}` : "not running"],
    ["Watchdog", status.isWatchdogScheduled ? `every ${watchdogMinutes} minutes` : "not scheduled"],
  ]);
  return [rows, ...status.notes].join("\n");
}

async function changesFor(action: Action, manager: Manager, status: Status): Promise<Change[]> {
  if (!status.manager) return action === "uninstall" ? status.files.map((path) => ({ remove: path })) : [];
  if (action === "stop" || action === "uninstall") return status.files.length > 0 ? plan(action, manager) : [];
  if (action !== "install" && !status.isInstalled)
    throw new MusterError("The service is not installed. Run `muster service install`.");
  return action === "start" && isUp(status) ? [] : plan(action, manager);
}

async function perform(action: Action, dryRun: boolean, command: Command): Promise<void> {
  const paths = findPaths();
  const manager = managerFor(paths);
  // The service manager would take an agent for the user.
  await requireUser(paths, "change the service");
  const obstacle = await manager.obstacle();
  const look = () => statusOf(manager, paths, obstacle);
  const before = await look();
  const changes = await changesFor(action, manager, before);
  const endsDaemon = action === "stop" || (action === "restart" && obstacle !== undefined);
  const startsDaemon = action !== "stop" && action !== "uninstall";
  if (dryRun) {
    const lines = [
      ...changes.map(describeChange),
      ...(endsDaemon && before.pid && !before.isSupervised ? ["stop the daemon"] : []),
      ...(startsDaemon && obstacle && (endsDaemon || !before.pid) ? ["start the daemon"] : []),
    ].map((line) => `Would ${line}`);
    return print(command, { ...before, changes }, () =>
      [...(lines.length > 0 ? lines : ["Nothing would change."]), ...before.notes].join("\n"),
    );
  }

  if (startsDaemon && !obstacle) {
    mkdirSync(dirname(paths.log), { recursive: true, mode: 0o700 });
    linkExecutable(paths);
  }
  const notes = await apply(changes);
  if (endsDaemon) await endDaemon(paths);
  if (startsDaemon && obstacle) (await connect(paths)).close();
  else if (startsDaemon && !(await pollUntil(async () => isUp(await look()), startTimeoutMs)))
    throw new MusterError(`The service did not bring the daemon up. See ${manager.logHint} for why.`);
  const after = await look();
  if (!startsDaemon && (after.isSupervised || after.isWatchdogScheduled))
    throw new MusterError(`${manager.name} did not stop the service. See ${manager.logHint} for why.`);
  after.notes.push(...notes);
  print(command, { ...after, changes }, () => describe(after));
}

export function addServiceCommands(program: Command): void {
  const service = program.command("service").description("have systemd or launchd run the daemon and the watchdog");

  for (const action of Object.keys(actions) as Action[]) {
    service
      .command(action)
      .description(actions[action])
      .option(...dryRunOption)
      .action(({ dryRun = false }: { dryRun?: boolean }, command: Command) => perform(action, dryRun, command));
  }

  service
    .command("status")
    .description("say what is installed and what runs")
    .action(async (_options, command: Command) => {
      const paths = findPaths();
      const manager = managerFor(paths);
      const status = await statusOf(manager, paths, await manager.obstacle());
      print(command, status, () => describe(status));
    });
}
