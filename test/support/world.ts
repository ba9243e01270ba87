// An isolated Muster: its own HOME, MUSTER_HOME and environment, driven through the built executable.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { shellJoin } from "../../src/common/text";
import { startModel } from "../model/server";
import { prepareAgentHome } from "./agent-home";
import { prepareMoreAgent } from "./more-agents";

export const projectRoot = join(import.meta.dir, "../..");
export const executable = join(projectRoot, "dist/muster");
/** MUSTER_TEST_TMUX picks another tmux than the one on PATH. */
export const tmuxProgram = process.env.MUSTER_TEST_TMUX || Bun.which("tmux");

/** Set by `npm run test:full`. */
export const isFull = Boolean(process.env.MUSTER_TEST_FULL);
/** The cases of a slow test: a few for every run, and the rest only for the full one. */
export const matrix = (always: unknown[], slow: unknown[]) => (isFull ? [...always, ...slow] : always);

/** A time zone in which it is about noon, so that the day does not change during a test. */
export const noonZone = `Etc/GMT${(new Date().getUTCHours() - 12).toLocaleString("en", { signDisplay: "always" })}`;

const patienceMs = Number(process.env.MUSTER_TEST_PATIENCE_MS) || 30_000;

/** Waits for `probe` to return something truthy without throwing, and returns that. */
export async function until(probe, describe: () => unknown = () => probe.toString(), timeoutMs = patienceMs) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const outcome = await (async () => probe())().then(
      (value) => ({ value, error: "" }),
      (error) => ({ value: undefined, error }),
    );
    if (outcome.value) return outcome.value;
    if (Date.now() > deadline) throw new Error(`Timed out waiting: ${await describe()}\n${outcome.error}`);
    await Bun.sleep(25);
  }
}

/** Repeats a key press, or the like, at a person's pace until it has its effect. */
export function repeatUntil(isDone, act: () => unknown, pauseMs = 300) {
  return until(async () => {
    await Bun.sleep(pauseMs);
    if (await isDone()) return true;
    await act();
  }, isDone.toString.bind(isDone));
}

export function isAlive(pid: number): boolean {
  const state = Bun.spawnSync(["ps", "-o", "stat=", "-p", String(pid)])
    .stdout.toString()
    .trim();
  return state !== "" && !state.startsWith("Z");
}

export class World {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), "muster-")));
  readonly repo = join(this.home, "repo");
  readonly env: Record<string, string>;
  model?: ReturnType<typeof startModel>;
  program = executable;
  private readonly cleanups = [];

  /** `agents` is true for Claude Code and Codex, or the name of any agent, to have that as well. */
  constructor({ agents = false as boolean | string, env = {} } = {}) {
    this.env = {
      HOME: this.home,
      MUSTER_HOME: join(this.home, "muster"),
      PATH: `${dirname(tmuxProgram)}:/usr/bin:/bin`,
      SHELL: "/bin/bash",
      LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
      TERM: "xterm-256color",
      ...env,
    };
    // The profile decides which `claude` is found, whatever this machine has installed.
    this.write(".bash_profile", `export PATH=$HOME/bin:/usr/bin:/bin\n`);
    this.write(".bashrc", `PS1='$NAME$ '\nHISTFILE=\n`);
    this.write(
      ".gitconfig",
      "[user]\nname = Muster tests\nemail = tests@example.invalid\n[init]\ndefaultBranch = main\n",
    );
    this.write("repo/README.md", "# Sample\n");
    this.git("init", "-q");
    this.git("add", ".");
    this.git("commit", "-qm", "Start");
    if (agents) {
      this.model = startModel();
      const variables = {
        ...prepareAgentHome(this.home, this.model.url, [this.repo]),
        ...prepareMoreAgent(this, String(agents)),
      };
      this.configure(
        `[env]\n${Object.entries(variables)
          .map(([name, value]) => `${name} = "${value}"\n`)
          .join("")}`,
      );
    }
  }

  get state(): string {
    return this.env.MUSTER_HOME || this.path(".local/state/muster");
  }

  path(name: string): string {
    return join(this.home, name);
  }

  write(name: string, content: string | Uint8Array, mode = 0o644): string {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content, { mode });
    return this.path(name);
  }

  /** A file's text, or undefined if it is not there. */
  file(name: string): string | undefined {
    return existsSync(this.path(name)) ? readFileSync(this.path(name), "utf8") : undefined;
  }

  configure(toml: string): void {
    mkdirSync(this.state, { recursive: true });
    writeFileSync(join(this.state, "config.toml"), toml);
  }

  exportInProfile(env: Record<string, string>): void {
    const words = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    this.write(".bash_profile", `${this.file(".bash_profile")}export ${shellJoin(words)}\n`);
  }

  /** Adds settings to the config that is there: keys above its tables, and tables below. */
  amend(keys: string, tables = ""): void {
    this.configure(`${keys}\n${this.file("muster/config.toml") ?? ""}\n${tables}\n`);
  }

  /** The one inbox entry that has choices and matches, once there is one. */
  entry(text: RegExp = /./) {
    const list = () => this.muster("inbox");
    return until(
      async () => (await list()).find((entry) => entry.choices.length > 0 && text.test(entry.text)),
      async () => JSON.stringify([await list(), await this.muster("ls")]),
    );
  }

  git(...args: string[]): string {
    const { stdout, stderr, success } = Bun.spawnSync(["git", ...args], { cwd: this.repo, env: this.env });
    if (!success) throw new Error(`git ${args.join(" ")}: ${stderr}`);
    return stdout.toString().trim();
  }

  spawn(args: string[], { stdin = "", env = {}, cwd = this.repo } = {}) {
    return Bun.spawn([this.program, ...args], {
      cwd,
      env: { ...this.env, ...env },
      stdio: [new Blob([stdin]), "pipe", "pipe"],
    });
  }

  async run(args: string[], options = {}) {
    const child = this.spawn(args, options);
    const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    return { stdout, stderr, code };
  }

  /** Runs a command that must succeed, and returns its JSON. */
  async muster(...args: string[]) {
    const { stdout, stderr, code } = await this.run(["--json", ...args]);
    if (code !== 0) throw new Error(`muster ${args.join(" ").slice(0, 200)} exited ${code}: ${stderr}${stdout}`);
    return JSON.parse(stdout);
  }

  /** Starts a command that runs on, and gathers what it prints. */
  follow(...args: string[]) {
    const child = this.spawn(args);
    const output = { text: "" };
    void (async () => {
      for await (const chunk of child.stdout.pipeThrough(new TextDecoderStream())) output.text += chunk;
    })();
    this.defer(() => {
      child.kill();
      return child.exited;
    });
    return output;
  }

  /** What a command that must fail says. */
  async refusal(...args: string[]): Promise<string> {
    const { stdout, stderr, code } = await this.run(args);
    if (code === 0) throw new Error(`muster ${args.join(" ")} succeeded: ${stdout}`);
    return stderr;
  }

  async shell(name: string, ...args: string[]) {
    const session = await this.muster("new", name, "--agent", "shell", ...args);
    if (!args.includes("--")) await this.reach(name, "idle");
    return session;
  }

  async session(name: string) {
    return (await this.muster("ls")).find((session) => session.name === name);
  }

  async screen(name: string): Promise<string> {
    return (await this.muster("read", "--", name)).screen;
  }

  async shows(name: string, text: string | RegExp): Promise<void> {
    const matches = (screen) => (typeof text === "string" ? screen.includes(text) : text.test(screen));
    await until(
      async () => matches(await this.screen(name)),
      async () => `${text} in\n${await this.screen(name)}`,
    );
  }

  async reach(name: string, status: string) {
    return this.muster("wait", "--for", status, "--timeout", "40", "--", name).catch(async (error) => {
      throw new Error(
        `${error.message}\n${JSON.stringify(await this.muster("messages", "ls"))}\n${await this.screen(name)}`,
      );
    });
  }

  async send(name: string, text: string, ...flags: string[]) {
    const { stdout, stderr } = await this.run(["send", name, "-", "--json", ...flags], { stdin: text });
    if (!stdout) throw new Error(stderr);
    return JSON.parse(stdout);
  }

  /** Sends a message, and waits for its receipt. */
  async deliver(name: string, text: string, ...flags: string[]): Promise<void> {
    const receipt = await this.send(name, text, "--wait", "--timeout", "40", ...flags);
    if (receipt.state !== "delivered") throw new Error(`${JSON.stringify(receipt)}\n${await this.screen(name)}`);
  }

  async receipt(id: string) {
    return (await this.muster("messages", "ls", "--all")).find((message) => message.id === id);
  }

  async events() {
    return (await this.run(["events"])).stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  }

  /** Talks to Muster's tmux server behind its back. */
  tmux(...args: string[]): string {
    return Bun.spawnSync([tmuxProgram, "-u", "-S", join(this.state, "run/tmux.sock"), ...args], {
      env: this.env,
    }).stdout.toString();
  }

  /** Presses keys in a session, as a person would. */
  async press(name: string, ...keys: string[]): Promise<void> {
    this.tmux("send-keys", "-t", `=${(await this.session(name)).id}:`, ...keys);
  }

  async killDaemon(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    const { pid } = await this.muster("daemon", "status");
    process.kill(pid, signal);
    await until(() => !isAlive(pid));
  }

  defer(cleanup: () => unknown): void {
    this.cleanups.push(cleanup);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const cleanup of this.cleanups.reverse()) await cleanup();
    const { code } = existsSync(this.program) ? await this.run(["down"]) : { code: 1 };
    if (code !== 0) this.tmux("kill-server");
    await this.model?.stop();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}
