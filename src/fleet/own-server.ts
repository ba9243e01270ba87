// The nats-server that Muster runs. It outlives the daemon, so that a restart or an update cuts no machine off.
import { existsSync, readFileSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import { pollUntil } from "../common/async";
import { MusterError } from "../common/errors";
import { oneLine, slug } from "../common/text";
import { replaceFile } from "../host/files";
import { ownScope } from "../host/own-scope";
import { commandLineOf, hasEnded, sendSignal } from "../host/processes";
import { type Environment, run } from "../host/run";
import type { FleetFiles } from "./files";
import type { OwnServer } from "./store";

const startMs = 60_000;
const leastRoomBytes = 1024 * 1024;
// The file's syntax has these escapes, and not JSON's \u.
const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&")}"`;

export function findServer({ PATH }: Environment): string {
  // Debian puts it where a user's PATH does not look.
  const program = Bun.which("nats-server", { PATH: `${PATH}:/usr/sbin:/usr/local/sbin` });
  if (program) return program;
  throw new MusterError(
    "nats-server is not installed. Run `sudo apt-get install nats-server` or `brew install nats-server`, or name an existing server with --server.",
  );
}

function pidOf(files: FleetFiles): number | undefined {
  const pid = existsSync(files.serverPid) ? Number(readFileSync(files.serverPid, "utf8")) : 0;
  return pid > 1 && commandLineOf(pid).includes(files.serverConfig) ? pid : undefined;
}

function configFor({ listen, port, tls }: OwnServer, trust: string, files: FleetFiles): string {
  return [
    `host: ${quoted(listen)}`,
    `port: ${port}`,
    "max_payload: 8MB",
    'ping_interval: "15s"',
    `log_file: ${quoted(files.serverLog)}`,
    "log_size_limit: 5MB",
    // Its own limit would be a share of the room that there happened to be when it started.
    `jetstream { store_dir: ${quoted(files.serverData)}, max_file_store: 1TB }`,
    `resolver { type: full, dir: ${quoted(join(files.serverData, "accounts"))} }`,
    tls ? `tls { cert_file: ${quoted(tls.cert)}, key_file: ${quoted(tls.key)} }` : "",
    `${trust}\n`,
  ].join("\n");
}

/** Starts it, unless it is running. */
export async function ensureServer(server: OwnServer, trust: string, files: FleetFiles, env: Environment) {
  if (pidOf(files)) return;
  // It rewrites some of its files as it starts.
  const { bavail, bsize } = statfsSync(files.dir);
  if (bavail * bsize < leastRoomBytes)
    throw new MusterError(`The disk that holds ${files.dir} is full. Make room, and the fleet's server starts again.`);
  replaceFile(files.serverConfig, configFor(server, trust, files));
  writeFileSync(files.serverLog, "");
  const argv = [...ownScope("Muster's NATS server", env), findServer(env), "-c", files.serverConfig];
  const complaints = `${files.serverLog}.err`;
  writeFileSync(complaints, "");
  const child = Bun.spawn(argv, { env, stdio: ["ignore", "ignore", Bun.file(complaints)], detached: true });
  child.unref();
  try {
    writeFileSync(files.serverPid, String(child.pid));
  } catch (error) {
    // It would hold the port, and never be found again.
    child.kill("SIGKILL");
    throw error;
  }
  const said = () => readFileSync(files.serverLog, "utf8") + readFileSync(complaints, "utf8");
  const isReady = () => said().includes("Server is ready") && said().includes("Listening for client connections");
  await pollUntil(() => child.exitCode !== null || isReady(), startMs);
  if (child.exitCode === null && isReady()) return;
  const cause = /\[FTL] (.*)/.exec(said())?.[1] ?? said().trim().split("\n").at(-1) ?? "";
  throw new MusterError(`nats-server did not start: ${oneLine(cause, 300)}. Check --port, --cert and --key.`);
}

export async function stopServer(files: FleetFiles): Promise<void> {
  const pid = pidOf(files);
  if (pid && sendSignal(pid, "SIGINT") && !(await hasEnded(pid, 5000))) sendSignal(pid, "SIGKILL");
  rmSync(files.serverPid, { force: true });
}

/** A certificate for this host, which invites carry, so that no other is ever trusted. Each is kept, so that going back to an address works. */
export async function selfSigned(host: string, files: FleetFiles, env: Environment) {
  const [cert, key, request] = ["cert.pem", "key.pem", "cert.cnf"].map((name) =>
    join(files.dir, `${slug(host)}-${name}`),
  ) as [string, string, string];
  const names = `${isIP(host) ? "IP" : "DNS"}:${host},IP:127.0.0.1`;
  const settings = `[req]\nprompt=no\ndistinguished_name=name\nx509_extensions=more\n[name]\nCN=muster\n[more]\nbasicConstraints=critical,CA:true\nsubjectAltName=${names}\n`;
  if (existsSync(cert) && existsSync(request) && readFileSync(request, "utf8") === settings) return { cert, key };
  const openssl = Bun.which("openssl", { PATH: env.PATH });
  if (!openssl)
    throw new MusterError("openssl is not installed. Install it, or give a certificate with --cert and --key.");
  rmSync(cert, { force: true });
  writeFileSync(request, settings);
  const making = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "3650", "-config", request];
  const { ok, stderr } = await run([openssl, ...making, "-keyout", key, "-out", cert], { env });
  if (!ok)
    throw new MusterError(`openssl could not make a certificate: ${oneLine(stderr)}. Give one with --cert and --key.`);
  return { cert, key };
}
