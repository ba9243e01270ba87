// The real servers that tests run. Importing this installs them, which needs the network that the suites do not have.
import { condaProgram } from "./conda";

export const giteaProgram = condaProgram("gitea", "1.25.5") ?? Bun.which("gitea") ?? undefined;
export const ntfyProgram = condaProgram("ntfy", "2.21.0");
export const natsProgram = Bun.which("nats-server", { PATH: `${process.env.PATH}:/usr/sbin` });

// A port may lie unused for a while, so each worker has a range of its own, below those that the system hands out.
const portsEach = 1000;
const firstPort = 10_000 + Number(process.env.BUN_TEST_WORKER_ID ?? 0) * portsEach;
let handedOut = Math.floor(Math.random() * portsEach);

export function freePort(): number {
  try {
    const port = firstPort + (handedOut++ % portsEach);
    using listener = Bun.listen({ hostname: "127.0.0.1", port, socket: { data() {} } });
    return listener.port;
  } catch (error) {
    if (error.code !== "EADDRINUSE") throw error;
    return freePort();
  }
}
