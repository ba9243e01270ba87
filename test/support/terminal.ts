// A user's terminal: a PTY in a tmux server of the test's own, so whatever runs in it is also nested.
import { tmuxProgram, until, type World } from "./world";

export class Terminal {
  private readonly socket: string;

  constructor(
    private readonly world: World,
    args: string[] = [],
    { cols = 140, rows = 40 } = {},
  ) {
    this.socket = world.path(`outer-${crypto.randomUUID().slice(0, 8)}.sock`);
    const script = '"$@"; echo "[ended $?]"; exec cat';
    const size = ["-x", String(cols), "-y", String(rows)];
    this.tmux(
      "set",
      "-g",
      "status",
      "off",
      ";",
      "new-session",
      "-d",
      ...size,
      "-c",
      world.repo,
      "/bin/sh",
      "-c",
      script,
      "sh",
      world.program,
      ...args,
    );
    world.defer(() => this.tmux("kill-server"));
  }

  tmux(...args: string[]): string {
    return Bun.spawnSync([tmuxProgram, "-u", "-S", this.socket, "-f", "/dev/null", ...args], {
      env: this.world.env,
    }).stdout.toString();
  }

  get screen(): string {
    return this.tmux("capture-pane", "-p");
  }

  /** Presses keys by their tmux names. */
  press(...keys: string[]): void {
    this.tmux("send-keys", ...keys);
  }

  /** Sends exactly these bytes. */
  type(text: string): void {
    this.tmux("send-keys", "-H", ...[...Buffer.from(text)].map((byte) => byte.toString(16)));
  }

  click(column: number, row: number): void {
    this.type(`\x1b[<0;${column + 1};${row + 1}M\x1b[<0;${column + 1};${row + 1}m`);
  }

  shows(text: string | RegExp) {
    return until(
      () => this.has(text),
      () => `${text} in\n${this.screen}`,
    );
  }

  hides(text: string | RegExp) {
    return until(
      () => !this.has(text),
      () => `no ${text} in\n${this.screen}`,
    );
  }

  private has(text: string | RegExp): boolean {
    return typeof text === "string" ? this.screen.includes(text) : text.test(this.screen);
  }
}
