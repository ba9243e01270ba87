// A Muster whose state folder is a small disk, with its sessions and two UIs.
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { withApi } from "../bench/crew";
import { turnEverythingOn } from "../bench/home";
import { Pty } from "../bench/pty";
import { shellJoin } from "../src/common/text";
import { noonZone, tmuxProgram, until, World } from "../test/support/world";

/** Sessions that never leave one state. A message waits for each, and must still be waiting at the end. */
export const poses = { dialog: "waiting", turn: "working", draft: "idle" };

export class Site extends World {
  /** The sessions that take messages. */
  readonly crew: { id: string; name: string; agent: string }[] = [];
  /** It is never killed, so that its memory can be watched. */
  tui: Pty;
  /** The UIs that are there to be killed. */
  victims: Pty[] = [];
  readonly killedServers = new Set<number>();

  async open(sessions: number, hasFeatures: boolean): Promise<void> {
    mkdirSync(this.state);
    await Bun.$`mount -t tmpfs -o size=96m soak ${this.state}`;
    const agent = shellJoin([process.execPath, join(import.meta.dir, "agent.ts")]);
    this.write("bin/claude", `#!/bin/sh\nexec ${agent} "$@"\n`, 0o755);
    this.write(".claude/sessions/.keep", "");
    this.write(".bashrc", `PS1='$ '\nHISTFILE=\n${shellJournal}`);
    if (hasFeatures) {
      await Bun.$`ip link set lo up`.env({ PATH: `${process.env.PATH}:/usr/sbin:/sbin` });
      // The day's learning would start an agent of its own, just before midnight.
      this.env.TZ = noonZone;
      await turnEverythingOn(this);
    }
    for (const pose of Object.keys(poses)) await this.muster("new", pose, "--agent", "claude", "--env", `POSE=${pose}`);
    for (let number = Object.keys(poses).length; number < sessions; number++)
      this.crew.push(await this.muster("new", `crew-${number}`, "--agent", number % 10 === 4 ? "shell" : "claude"));
    await until(async () => (await this.muster("ls")).every(({ status }) => status !== "starting"));
    this.tui = this.openUi();
    this.reopenVictims();
  }

  reopenVictims(): void {
    this.victims = [this.openUi(), this.openUi("attach", "dialog"), this.openUi("events", "--follow")];
  }

  async daemonPid(): Promise<number> {
    return (await until(() => this.muster("daemon", "start"))).pid;
  }

  serverPid(): Promise<number> {
    return until(async () => Number(await this.askTmux("display-message", "-p", "#{pid}")));
  }

  /** Of these, a daemon keeps one. */
  async controlClients(): Promise<number> {
    const modes = await this.askTmux("list-clients", "-F", "#{client_control_mode}");
    return modes.split("\n").filter((mode) => mode === "1").length;
  }

  get journal() {
    return this.lines("journal").map((line) => JSON.parse(line));
  }

  lines(file: string): string[] {
    return (this.file(file) ?? "").split("\n").slice(0, -1);
  }

  /** Every receipt, by its message's id. */
  receipts(ids: string[]) {
    return withApi(this, async (api) => {
      const found = new Map();
      for (const id of ids) found.set(id, await api.messages.wait({ id, timeoutSeconds: 0 }));
      return found;
    });
  }

  /** What the daemon has logged as a failure. */
  get errors(): string[] {
    const logs = join(this.state, "logs");
    return readdirSync(logs).flatMap((name) =>
      readFileSync(join(logs, name), "utf8")
        .split("\n")
        .filter((line) => line.includes('"level":"error"')),
    );
  }

  async close(): Promise<void> {
    await Promise.all([this.tui, ...this.victims].map((ui) => ui?.close()));
    await this.run(["down"]);
    await Bun.$`umount --lazy ${this.state}`;
  }

  /** Without blocking, since it may be this process that has to wake tmux. */
  private askTmux(...args: string[]): Promise<string> {
    return Bun.$`${tmuxProgram} -S ${join(this.state, "run/tmux.sock")} ${args}`.text();
  }

  private openUi(...args: string[]): Pty {
    return new Pty([this.program, ...args], { env: this.env, cwd: this.repo });
  }
}

// A shell keeps the journal as an agent does. Its prompt is a call of `prompt`.
const shellJournal = String.raw`
note() { printf '{"session":"%s","pid":%d,"event":"%s","detail":"%s"}\n' "$MUSTER_SESSION" $$ "$1" "$2" >> ~/journal; }
prompt() { note prompt "prompt $*"; }
[ -z "$MUSTER_SESSION" ] || note started '{\"server\":'$PPID'}'
`;
