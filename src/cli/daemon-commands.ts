import { type Command, Option } from "commander";
import { connect, daemonEnded, endDaemon } from "../client/connect";
import { type Connection, dial } from "../client/connection";
import { MusterError } from "../common/errors";
import { plural } from "../common/text";
import { findPaths } from "../config/paths";
import { dryRunOption } from "./options";
import { print, table } from "./output";

const takeOverAttempts = 50;

async function printStatus({ api }: Connection, command: Command): Promise<void> {
  const status = await api.daemon.status();
  print(command, status, () =>
    table([
      ["Daemon", `process ${status.pid}, version ${status.version}`],
      ["Sessions", String(status.sessions)],
      ["State", status.stateDir],
      ["tmux socket", status.tmuxSocket],
      ...(status.configProblem ? [["Config", status.configProblem]] : []),
    ]),
  );
}

async function isRunning(): Promise<boolean> {
  const connection = await dial(findPaths().socket);
  connection?.close();
  return connection !== undefined;
}

async function stop(request: { sessionsToo: boolean; dryRun?: boolean }) {
  // A broken config must not keep sessions from being stopped.
  const result = await (await connect(findPaths(), request.dryRun ? [] : ["--for-stopping"])).api.daemon.stop(request);
  if (!request.dryRun) await daemonEnded(result.pid);
  return result;
}

export function addDaemonCommands(program: Command): void {
  const daemon = program.command("daemon").description("control the daemon, which any command starts if it needs one");

  daemon
    .command("start")
    .description("start it in the background, unless it is running")
    .action(async (_options, command: Command) => printStatus(await connect(), command));

  daemon
    .command("status")
    .description("say whether it is running; exit 1 if not")
    .action(async (_options, command: Command) => {
      if (!(await isRunning()))
        throw new MusterError("The daemon is not running. Start it with `muster daemon start`.");
      await printStatus(await connect(), command);
    });

  daemon
    .command("stop")
    .description("stop it; agents keep running")
    .option(...dryRunOption)
    .action(async ({ dryRun }: { dryRun?: boolean }, command: Command) => {
      if (!(await isRunning())) return print(command, { pid: null }, () => "The daemon is not running.");
      const { pid } = await stop({ sessionsToo: false, dryRun });
      print(command, { pid }, () => `${dryRun ? "Would stop" : "Stopped"} the daemon. Agents keep running.`);
    });

  daemon
    .command("run")
    .description("run it in the foreground")
    .addOption(new Option("--on-demand").hideHelp())
    .addOption(new Option("--for-stopping").hideHelp())
    .addOption(new Option("--take-over").hideHelp())
    .action(async ({ onDemand, forStopping, takeOver }: Record<string, boolean>) => {
      const { runDaemon } = await import("../daemon/run");
      const paths = findPaths();
      // The holder of the lock may not be listening yet, and a client may start another as it ends.
      for (let left = takeOver ? takeOverAttempts : 1; left > 0; left--) {
        if (await runDaemon(paths, { isForStopping: forStopping })) await new Promise(() => {});
        if (takeOver) await Promise.all([endDaemon(paths), Bun.sleep(100)]);
      }
      if (!onDemand)
        throw new MusterError(`A daemon is already running for ${paths.state}. Stop it with \`muster daemon stop\`.`);
    });

  program
    .command("down")
    .description("stop every session and the daemon; the rows stay")
    .option(...dryRunOption)
    .action(async ({ dryRun }: { dryRun?: boolean }, command: Command) => {
      const { takenBack: _, ...result } = await stop({ sessionsToo: true, dryRun });
      print(
        command,
        result,
        () => `${dryRun ? "Would stop" : "Stopped"} ${plural(result.stopped.length, "session")} and the daemon.`,
      );
    });
}
