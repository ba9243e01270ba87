import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";
import { type Environment, run } from "../host/run";

/** git, run in one folder. */
export class Git {
  constructor(
    readonly dir: string,
    private readonly env: Environment,
  ) {}

  /** The command's output, or undefined if it fails. */
  async ask(...args: string[]): Promise<string | undefined> {
    const { ok, stdout } = await this.spawn(args);
    return ok ? stdout.replace(/\n$/, "") : undefined;
  }

  async run(...args: string[]): Promise<string> {
    const { ok, stdout, stderr } = await this.spawn(args);
    if (!ok)
      throw new MusterError(`git ${args[0]} failed in ${this.dir}: ${oneLine(stderr, 400) || "it gave no reason"}`);
    return stdout;
  }

  private spawn(args: string[]) {
    const git = Bun.which("git", { PATH: this.env.PATH });
    if (!git) throw new MusterError("git is not on PATH. Install it to use worktrees.");
    // A repository's own config can name a monitor program, which must not run just because Muster looked.
    return run([git, "-C", this.dir, "-c", "core.fsmonitor=false", ...args], {
      env: { ...this.env, GIT_TERMINAL_PROMPT: "0" },
    });
  }
}
