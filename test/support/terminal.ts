// A user's terminal: a PTY in a tmux server of the test's own, so whatever runs in it is also nested.
import { readFileSync } from "node:fs";
import { tmuxProgram, until, type World } from "./world";

export class Terminal {
  private readonly socket: string;
  private readonly hasMouse: boolean;

  constructor(
    private readonly world: World,
    args: string[] = [],
    { cols = 140, rows = 40, env = {}, hasMouse = false } = {},
  ) {
    this.hasMouse = hasMouse;
    this.socket = world.path(`outer-${crypto.randomUUID().slice(0, 8)}.sock`);
    const script = 'trap : INT; "$@"; echo "[ended $?]"; exec cat';
    // A frame that OpenTUI's thread writes shows a moment before it can be pointed at. Only a test is that quick.
    const variables = Object.entries(hasMouse ? { ...env, OTUI_STDOUT_THREAD: "false" } : env).map(
      ([name, value]) => `${name}=${value}`,
    );
    const start = ["new-session", "-d", "-x", String(cols), "-y", String(rows), "-c", world.repo];
    this.tmux(
      ...[
        "set",
        "-g",
        "status",
        "off",
        ";",

        "set",
        "-g",
        "set-clipboard",
        "off",
        ";",
      ],
      ...[...start, "/bin/sh", "-c", script, "sh", "env", ...variables, world.program, ...args, ";"],
      // tmux 3.2 passes over the size that a session is made with.
      ...["resize-window", "-x", String(cols), "-y", String(rows), ";"],
      ...["pipe-pane", `cat > ${this.socket}.out`],
    );
    world.defer(() => {
      // A UI that outlived its world would start another daemon there.
      const { pid } = this;
      if (pid) Bun.spawnSync(["kill", "-KILL", String(pid)]);
      this.tmux("kill-server");
    });
  }

  tmux(...args: string[]): string {
    const argv = [tmuxProgram, "-u", "-S", this.socket, "-f", "/dev/null", ...args];
    return Bun.spawnSync(argv, { env: this.world.env }).stdout.toString();
  }

  get screen(): string {
    return this.tmux("capture-pane", "-p");
  }

  /** The screen with its colours. */
  get styled(): string {
    return this.tmux("capture-pane", "-p", "-e");
  }

  /** Every byte that the program has written. */
  get output(): string {
    return readFileSync(`${this.socket}.out`, "utf8");
  }

  /** What the program last asked the terminal to copy. */
  get clipboard(): string {
    return Buffer.from([...this.output.matchAll(/\]52;\w*;([\w+/=]+)/g)].at(-1)?.[1] ?? "", "base64").toString();
  }

  get pid(): number {
    return Number(Bun.spawnSync(["pgrep", "-P", this.tmux("display", "-p", "#{pane_pid}").trim()]).stdout.toString());
  }

  /** Presses keys by their tmux names. */
  press(...keys: string[]): void {
    this.tmux("send-keys", ...keys);
  }

  /** Sends exactly these bytes. */
  type(text: string): void {
    this.tmux("send-keys", "-H", ...[...Buffer.from(text)].map((byte) => byte.toString(16)));
  }

  /** The column and row at which the text first shows. */
  async find(text: string): Promise<[number, number]> {
    await this.shows(text);
    const lines = this.screen.split("\n");
    const row = lines.findIndex((line) => line.includes(text));
    return [Bun.stringWidth(lines[row].slice(0, lines[row].indexOf(text))), row];
  }

  click(column: number, row: number): void {
    this.point(mouse(0, column, row) + mouse(0, column, row, "m"));
  }

  async clickOn(text: string): Promise<void> {
    this.click(...(await this.find(text)));
  }

  drag(from: [number, number], to: [number, number]): void {
    this.point(mouse(0, ...from) + mouse(32, from[0] + 1, from[1]) + mouse(32, ...to) + mouse(0, ...to, "m"));
  }

  wheel(steps: number, column: number, row: number): void {
    this.point(mouse(steps < 0 ? 64 : 65, column, row).repeat(Math.abs(steps)));
  }

  /** Waits until the list has the row with this name selected. */
  selects(name: string) {
    return this.shows(new RegExp(`^.▌. (\\d+ )?${name} `, "m"));
  }

  /** Waits until the list's rows are these, headers included. */
  lists(...names: string[]) {
    const rows = () => [...this.screen.matchAll(/^[┃│][▌ ]\S (?:\d+ )?(\S+) /gm)].map((row) => row[1]).join(" ");
    return this.until(() => rows() === names.join(" "), names.join(" "));
  }

  /** Esc alone, and time for it not to be read as Alt with the next key. */
  async escape(goneText: string | RegExp): Promise<void> {
    this.press("Escape");
    await this.hides(goneText);
  }

  resize(cols: number, rows: number): void {
    this.tmux("resize-window", "-x", String(cols), "-y", String(rows));
  }

  shows(text: string | RegExp) {
    return this.until(() => this.has(text), text);
  }

  hides(text: string | RegExp) {
    return this.until(() => !this.has(text), `no ${text}`);
  }

  /** Like `until`, with the screen in the failure. */
  until(probe, what: unknown = probe) {
    return until(probe, () => `${what} in\n${this.screen}`);
  }

  private point(reports: string): void {
    if (!this.hasMouse) throw new Error("Open this terminal with hasMouse.");
    this.type(reports);
  }

  private has(text: string | RegExp): boolean {
    return typeof text === "string" ? this.screen.includes(text) : text.test(this.screen);
  }
}

const mouse = (button: number, column: number, row: number, end = "M") =>
  `\x1b[<${button};${column + 1};${row + 1}${end}`;

/** A world with these shells, and a TUI open on it. */
export async function openOn(world: World, names: string[], options = {}): Promise<Terminal> {
  for (const name of names) await world.shell(name, "--env", `NAME=${name}`);
  const tui = new Terminal(world, [], options);
  await tui.shows("Muster");
  return tui;
}
