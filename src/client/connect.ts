import { existsSync } from "node:fs";
import { type DaemonGreeting, protocol } from "../api/wire";
import { pollUntil } from "../common/async";
import { build } from "../common/build";
import { MusterError } from "../common/errors";
import { currentProgram, isCurrentProgram } from "../config/installation";
import { findPaths, type Paths } from "../config/paths";
import { updateStanding } from "../config/update-watch";
import type { Api } from "../daemon/api-types";
import { hasEnded, sendSignal } from "../host/processes";
import { startThroughService } from "../service";
import { type Connection, dial } from "./connection";

const startTimeoutMs = 30_000;
const serviceTimeoutMs = 5000;

/** An older daemon is replaced, which disturbs no agent. A newer one is used if it speaks this protocol. */
export function negotiate(
  daemon: DaemonGreeting,
  client: { protocol: number; builtAt: number; isCurrent?: boolean },
): "use" | "replace" | "refuse" {
  const isOlder =
    daemon.protocol === client.protocol ? daemon.builtAt < client.builtAt : daemon.protocol < client.protocol;
  if (isOlder && daemon.caller === "user" && client.isCurrent !== false) return "replace";
  return daemon.protocol === client.protocol ? "use" : "refuse";
}

/** On demand, a daemon ends quietly if another holds the lock, and writes to its stderr only to say why it cannot start. */
function spawnDaemon(flags: string[]) {
  const child = Bun.spawn([currentProgram(), "daemon", "run", "--on-demand", ...flags], {
    stdio: ["ignore", "ignore", "pipe"],
    detached: true,
  });
  child.unref();
  return child;
}

/** The service's daemon is restarted after a crash, and on macOS is in the login session wherever the command ran. */
async function startSupervised(paths: Paths): Promise<Connection | undefined> {
  if (!(await startThroughService(paths))) return undefined;
  let connection: Connection | undefined;
  await pollUntil(async () => {
    connection = await dial(paths.socket);
    return connection !== undefined;
  }, serviceTimeoutMs);
  return connection;
}

async function start(paths: Paths, flags: string[]): Promise<Connection> {
  const supervised = flags.length === 0 && (await startSupervised(paths));
  if (supervised) return supervised;
  // One started here would lack the user's credentials, as the session does.
  if (process.env.MUSTER_GUARDED)
    throw new MusterError("Muster's daemon is not running, and a guarded session cannot start it. Tell the user.");
  let child = spawnDaemon(flags);
  const deadline = performance.now() + startTimeoutMs;
  const isUpdating = () => updateStanding(paths.updateRecord) === "under way" && !process.env.MUSTER_UPDATING;
  while (performance.now() < deadline || isUpdating()) {
    await Bun.sleep(2);
    const connection = await dial(paths.socket);
    if (connection) return connection;
    if (child.exitCode === 0 || (child.exitCode !== null && isUpdating())) {
      // The holder of the lock is about to listen or to end, or an update is about to put another version in place.
      await Bun.sleep(50);
      child = spawnDaemon(flags);
    } else if (child.exitCode !== null || child.signalCode) {
      const said = (await child.stderr.text()).trim().replace(/^muster: /, "");
      throw new MusterError(said || "The daemon ended as it started. Run `muster daemon run` to see why.");
    }
  }
  throw new MusterError("The daemon did not start in time. See `muster logs`, or run `muster daemon run` to watch it.");
}

/** Connects to a daemon that this build can talk to, starting or replacing one as needed. */
export async function connect(paths = findPaths(), daemonFlags: string[] = []): Promise<Connection> {
  const connection = (await dial(paths.socket)) ?? (await start(paths, daemonFlags));
  const { daemon } = connection;
  const verdict = negotiate(daemon, { protocol, builtAt: build.builtAt, isCurrent: isCurrentProgram() });
  if (verdict === "use") return connection;
  connection.close();
  if (verdict === "refuse") {
    throw new MusterError(
      `This Muster (${build.version}) cannot talk to the running daemon (${daemon.version}). Use the newer of the two, from your own terminal.`,
    );
  }
  sendSignal(daemon.pid, "SIGTERM");
  await daemonEnded(daemon.pid);
  return connect(paths, daemonFlags);
}

/** Ends the daemon, if one is listening, whatever protocol it speaks. */
export async function endDaemon(paths: Paths): Promise<void> {
  const connection = await dial(paths.socket);
  if (!connection) return;
  connection.close();
  const { caller, pid } = connection.daemon;
  if (caller !== "user") throw new MusterError("Only the user may stop the daemon. Run this from your own terminal.");
  sendSignal(pid, "SIGTERM");
  await daemonEnded(pid);
}

export async function daemonEnded(pid: number): Promise<void> {
  if (await hasEnded(pid, 5000)) return;
  throw new MusterError(
    `The daemon (process ${pid}) did not stop. End it with \`kill -9 ${pid}\`; agents are not affected.`,
  );
}

/**
 * Makes a call that only waits or reads. If the daemon goes away, the call is made again for the
 * time left: on a new daemon after a crash, and after a stop on whichever is next started.
 */
export async function acrossRestarts<T>(
  timeoutSeconds: number | undefined,
  call: (api: Api, secondsLeft?: number) => Promise<T>,
  open?: Connection,
): Promise<T> {
  const paths = findPaths();
  const startedAt = performance.now();
  const secondsLeft = () => timeoutSeconds && Math.max(timeoutSeconds - (performance.now() - startedAt) / 1000, 0);
  for (;;) {
    const connection = open?.isClosed() === false ? open : await connect(paths);
    try {
      return await call(connection.api, secondsLeft());
    } catch (error) {
      if (!connection.isClosed()) throw error;
    }
    // A daemon that stops in good order removes its socket.
    if (!(await pollUntil(() => existsSync(paths.socket), (secondsLeft() ?? Number.POSITIVE_INFINITY) * 1000))) {
      throw new MusterError("Timed out, as the daemon was stopped meanwhile. Start it with `muster daemon start`.");
    }
  }
}
