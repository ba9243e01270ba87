import { createORPCClient } from "@orpc/client";
import { RPCLink } from "@orpc/client/message-port";
import { type ClientGreeting, type DaemonGreeting, LinePort, portHandlers, protocol } from "../api/wire";
import { errorStatuses, MusterError } from "../common/errors";
import { limits } from "../common/limits";
import { overridesIn } from "../config/overrides";
import type { Api } from "../daemon/api-types";

export type Connection = { api: Api; daemon: DaemonGreeting; isClosed(): boolean; close(): void };

const lost = () =>
  new MusterError(
    "The daemon stopped before it answered. Check with `muster ls` or `muster messages ls --all`, then try again.",
  );

/** Connects to the daemon that is listening, if one is. */
export function dial(socket: string, timeoutMs = 10_000): Promise<Connection | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      () =>
        reject(new MusterError("The daemon is not answering. See `muster logs`, and whether its process is stopped.")),
      timeoutMs,
    );
    const finish = (connection?: Connection) => {
      clearTimeout(timer);
      resolve(connection);
    };
    Bun.connect<LinePort>({
      unix: socket,
      socket: {
        ...portHandlers,
        open(opened) {
          const port = new LinePort(opened);
          opened.data = port;
          port.closed.on(() => finish());
          port.greeted.on((line) =>
            finish({
              api: apiOn(port),
              daemon: JSON.parse(line),
              isClosed: () => port.isClosed,
              close: () => port.close(),
            }),
          );
          port.postMessage(JSON.stringify({ protocol, overrides: overridesIn(process.env) } satisfies ClientGreeting));
        },
      },
    }).catch(() => finish());
  });
}

function apiOn(port: LinePort): Api {
  function postMessage(line: string): void {
    // The daemon would hang up without a word.
    if (Buffer.byteLength(line) > limits.frameBytes)
      throw new MusterError("A call to the daemon can be at most 16 MB. Put the text in a file, and send its path.");
    port.postMessage(line);
  }
  const link = new RPCLink({
    port: { on: port.on.bind(port), postMessage },
    interceptors: [
      async ({ next }) => {
        if (port.isClosed) throw lost();
        try {
          return await next();
        } catch (error) {
          const { code, message } = error as { code: MusterError["kind"]; message: string };
          if (code in errorStatuses) throw new MusterError(message, code);
          throw port.isClosed ? lost() : error;
        }
      },
    ],
  });
  return createORPCClient(link);
}
