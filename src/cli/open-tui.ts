import { acrossRestarts, connect } from "../client/connect";
import { MusterError } from "../common/errors";

export async function openTui(): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw new MusterError(
      "The terminal UI needs a terminal. From a script, use `muster ls`, or see `muster --help`.",
      "usage",
    );
  }
  // The daemon, if it must be started, starts while the UI's code loads.
  const connecting = connect();
  const loading = Bun.sleep(0).then(() => import("../tui/start"));
  const [connection, { startTui }] = await Promise.all([connecting, loading]);
  connection.close();
  if (connection.daemon.caller !== "user") {
    throw new MusterError(
      "This terminal is inside a Muster session. Press Ctrl+Q to leave it, or use another terminal.",
    );
  }
  await startTui((follow) => acrossRestarts(undefined, follow));
}
