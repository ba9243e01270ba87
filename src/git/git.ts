import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";
import { type Environment, run } from "../host/run";
import { runBounded } from "../host/script";

// What Muster does in the user's stead, where they expect their hooks to run.
const hookedCommands = ["worktree", "merge", "push"];

/** git, run in one folder. */
export class Git {
  constructor(
    readonly dir: string,
    private readonly env: Environment,
    private readonly settings: string[] = [],
    private readonly input?: string,
  ) {}

  /** The same, with this on its standard input. */
  fed(input: string): Git {
    return new Git(this.dir, this.env, this.settings, input);
  }

  /** The command's output, or undefined if it fails. */
  async ask(...args: string[]): Promise<string | undefined> {
    const { ok, stdout } = await this.spawn(args);
    return ok ? stdout.replace(/\n$/, "") : undefined;
  }

  async run(...args: string[]): Promise<string> {
    return (await this.succeed(args)).stdout;
  }

  async bytes(...args: string[]): Promise<Buffer> {
    return (await this.succeed(args)).bytes;
  }

  /** For a command that talks to a remote, and so may hang. */
  async online(timeoutMs: number, ...args: string[]): Promise<string> {
    const { code, output, isTimedOut } = await runBounded(this.argv(args), { env: this.quietEnv, cwd: "/", timeoutMs });
    if (code === 0) return output;
    const said = output.replace(/^hint:.*/gm, "").replace(/(?<=:\/\/)[^\s/]*@/g, "");
    throw new MusterError(`git ${args[0]} failed: ${isTimedOut ? "it timed out" : oneLine(said.slice(-600), 600)}`);
  }

  commitOf(ref: string): Promise<string | undefined> {
    return this.ask("rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);
  }

  /** False too if either commit is not in the repository. */
  async isAncestor(older: string, newer: string): Promise<boolean> {
    return (await this.ask("merge-base", "--is-ancestor", "--", older, newer)) !== undefined;
  }

  /** Makes a commit that is on no branch, whether or not the user has set a name. */
  async commitTree(tree: string, parent: string): Promise<string> {
    const git = new Git(this.dir, this.env, [...this.settings, "user.name=Muster", "user.email=muster@localhost"]);
    return (await git.run("commit-tree", "--no-gpg-sign", "-m", "Snapshot", "-p", parent, tree)).trim();
  }

  /** The files in which merging two commits would conflict. Before 2.38 git cannot tell, and there are none. */
  async conflictsBetween(ours: string, theirs: string): Promise<string[]> {
    const { stdout } = await this.spawn([
      "merge-tree",
      "--write-tree",
      "--name-only",
      "--no-messages",
      "-z",
      "--",
      ours,
      theirs,
    ]);
    return stdout.split("\0").slice(1, -1);
  }

  /** The git folder that all of a repository's worktrees share. */
  commonDir(): Promise<string | undefined> {
    return this.ask("rev-parse", "--path-format=absolute", "--git-common-dir");
  }

  async hooksDir(): Promise<string> {
    const { stdout } = await run(this.argv(["rev-parse", "--path-format=absolute", "--git-path", "hooks"], true), {
      env: this.env,
    });
    return stdout.replace(/\n$/, "");
  }

  async branches(): Promise<string[]> {
    return (await this.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")).split("\n").slice(0, -1);
  }

  /** The git folder that holds this checkout's own HEAD and index. */
  async adminDir(): Promise<string> {
    return (await this.run("rev-parse", "--absolute-git-dir")).trimEnd();
  }

  /** The shared git folder and, in a worktree, that worktree's own. */
  async ownDirs(): Promise<string[]> {
    const dirs = await this.ask("rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir");
    return [...new Set(dirs?.split("\n"))];
  }

  /** Output that may be huge. The command is ended at the limit, and a last line says so. */
  async firstBytes(limit: number, ...args: string[]): Promise<string> {
    const { ok, stdout } = await this.spawn(args, limit);
    return ok
      ? stdout
      : `${stdout.slice(0, stdout.lastIndexOf("\n", limit))}\n\nThe rest is left out. \`git ${args[0]}\` has it all.`;
  }

  private async succeed(args: string[]) {
    const result = await this.spawn(args);
    if (result.ok) return result;
    const command = args.find((arg) => !arg.startsWith("-"));
    throw new MusterError(
      `git ${command} failed in ${this.dir}: ${oneLine(result.stderr, 400) || "it gave no reason"}`,
    );
  }

  private get quietEnv(): Environment {
    return { ...this.env, GIT_TERMINAL_PROMPT: "0" };
  }

  private argv(args: string[], withHooks = hookedCommands.includes(args[0] ?? "")): string[] {
    const git = Bun.which("git", { PATH: this.env.PATH });
    if (!git) throw new MusterError("git is not on PATH. Install it to use worktrees.");
    // A repository's own config can name a monitor program, and hooks, which must not run just because Muster looked.
    const hooks = withHooks ? [] : ["core.hooksPath=/dev/null"];
    const settings = ["core.fsmonitor=false", ...hooks, ...this.settings].flatMap((setting) => ["-c", setting]);
    return [git, "-C", this.dir, ...settings, ...args];
  }

  private spawn(args: string[], maxBuffer?: number) {
    return run(this.argv(args), { maxBuffer, env: this.quietEnv, input: this.input });
  }
}
