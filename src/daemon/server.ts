import { rmSync } from "node:fs";
import type { RPCHandler } from "@orpc/server/message-port";
import { z } from "zod";
import type { CallContext } from "../api/operation";
import { type DaemonGreeting, LinePort, portHandlers, protocol } from "../api/wire";
import { pollUntil } from "../common/async";
import { build } from "../common/build";
import { limits } from "../common/limits";
import { peerPid } from "../host/libc";
import { identify } from "./callers";
import type { Calls } from "./calls";
import type { Features } from "./features";

const clientGreeting = z.object({ protocol: z.literal(protocol), overrides: z.record(z.string(), z.string()) });

// A connection this young is a command that is about to ask, or to ask again.
const youngMs = 500;
const drainMs = 3000;

export function serve(handler: RPCHandler<CallContext>, calls: Calls, features: Features) {
  const { paths } = features;
  const openedAt = new Map<LinePort, number>();
  // Only the holder of the lock gets here, so a socket file is a dead daemon's.
  rmSync(paths.socket, { force: true });
  const listener = Bun.listen<LinePort>({
    unix: paths.socket,
    socket: {
      ...portHandlers,
      open(socket) {
        const port = new LinePort(socket, limits.frameBytes);
        socket.data = port;
        openedAt.set(port, Date.now());
        port.closed.on(() => openedAt.delete(port));
        const caller = identify(peerPid((socket as unknown as { fd: number }).fd), features);
        port.greeted.on((line) => {
          const greeting = clientGreeting.safeParse(JSON.parse(line)).data;
          if (greeting)
            handler.upgrade(port, { context: { caller, overrides: greeting.overrides, closed: port.closed } });
          else port.close();
        });
        port.postMessage(
          JSON.stringify({ protocol, ...build, pid: process.pid, caller: caller.kind } satisfies DaemonGreeting),
        );
      },
    },
  });
  return {
    stopListening(): void {
      listener.stop();
      rmSync(paths.socket, { force: true });
    },
    /** Lets the commands that have got in finish. */
    drain: () =>
      pollUntil(() => calls.writing === 0 && [...openedAt.values()].every((at) => Date.now() - at > youngMs), drainMs),
  };
}
