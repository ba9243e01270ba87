import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "./run";

/**
 * Under systemd, a process ends with the login or service that started it. This returns the
 * prefix that runs a command in a user unit of its own, or nothing where there is no systemd.
 */
export function ownScope(description: string, env: Environment): string[] {
  const systemdRun = Bun.which("systemd-run", { PATH: env.PATH });
  if (!systemdRun || !env.XDG_RUNTIME_DIR || !existsSync(join(env.XDG_RUNTIME_DIR, "systemd"))) return [];
  return [systemdRun, "--user", "--scope", "--quiet", "--collect", `--description=${description}`, "--"];
}
