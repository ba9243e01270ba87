// The real servers that tests run. Importing this installs them, which needs the network that the suites do not have.
import { condaProgram } from "./conda";

export const giteaProgram = condaProgram("gitea", "1.25.5") ?? Bun.which("gitea") ?? undefined;
export const ntfyProgram = condaProgram("ntfy", "2.21.0");
export const natsProgram = Bun.which("nats-server", { PATH: `${process.env.PATH}:/usr/sbin` });

export function freePort(): number {
  using listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  return listener.port;
}
