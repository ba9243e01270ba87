import { type Environment, run } from "../host/run";

const keptMs = 10 * 60_000;

/** Runs an agent's program for its output, away from any project. Empty if it fails. */
export async function askProgram(program: string, env: Environment, args: string[]): Promise<string> {
  const result = await run([program, ...args], { env, cwd: "/", timeout: 20_000 }).catch(() => undefined);
  return result?.ok ? result.stdout : "";
}

/** Programs' versions. Asking can take seconds, so an answer is shared and kept for a while. */
export class Versions {
  private readonly known = new Map<string, { at: number; version: Promise<string | undefined> }>();

  /** `since` asks again if the answer is older than that. */
  of(program: string, env: Environment, { since = Date.now() - keptMs } = {}): Promise<string | undefined> {
    const known = this.known.get(program);
    if (known && known.at >= since) return known.version;
    const version = askProgram(program, env, ["--version"]).then((output) => /\d+\.\d+[\w.+-]*/.exec(output)?.[0]);
    this.known.set(program, { at: Date.now(), version });
    return version;
  }
}
