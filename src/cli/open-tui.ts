import { acrossRestarts, connect } from "../client/connect";
import { MusterError } from "../common/errors";

/** With a session's name, opens full screen on that session. */
export async function openTui(attachTo?: string): Promise<void> {
  const ready = async () => {
    const connection = await connect();
    const target = attachTo === undefined ? undefined : await connection.api.sessions.running({ session: attachTo });
    if (connection.daemon.caller === "user") return { connection, id: target?.id };
    throw new MusterError("This terminal is inside a Muster session. Leave it first, or use another terminal.");
  };
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    if (attachTo === undefined)
      throw new MusterError(
        "The terminal UI needs a terminal. From a script, use `muster ls`, or see `muster --help`.",
        "usage",
      );
    await ready();
    throw new MusterError("Attaching needs a terminal. To see the screen from a script, use `muster read`.");
  }
  // The daemon, if it must be started, starts while the UI's code loads.
  const loading = Bun.sleep(0).then(() => Promise.all([import("../client/live-store"), import("../tui/start")]));
  const [{ connection, id }, [{ LiveStore }, { startTui }]] = await Promise.all([ready(), loading]);
  await startTui(
    LiveStore.open((follow) => acrossRestarts(undefined, follow, connection)),
    id,
  );
}
