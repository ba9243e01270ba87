import { Timers } from "../common/async";
import { endProcessGroup, sendSignal } from "../host/processes";
import type { Environment } from "../host/run";
import { TmuxGone } from "./control";
import { hub } from "./options";
import type { Command } from "./protocol";
import type { TmuxServer } from "./server";
import { panesPerServer, type TmuxServers } from "./servers";

export type Pane = {
  /** The tmux session's name, which is the Muster session's id. */
  session: string;
  launch: string;
  server: TmuxServer;
  /** Unique only within its server. */
  id: string;
  pid: number;
  /** When it last wrote anything, as of the last listing. */
  wroteAt: number;
  /** Set once the process has ended. */
  exit?: { code: number | null; signal: number | null };
  /** Its own tmux session was killed from outside, and only the hub still holds it. */
  isOrphan: boolean;
  /** It has a size to go back to, as of the last listing. */
  hasKeptSize?: boolean;
};

export type Capture = {
  /** With colours and attributes, as `capture-pane -p -e` prints it. */
  text: string;
  title: string;
  cursor: { x: number; y: number };
  /** The name of the program in the foreground. */
  program: string;
};

export type PaneLaunch = {
  session: string;
  launch: string;
  dir: string;
  argv: string[];
  env: Environment;
  note: string;
};

const paneFormat =
  "#{session_name} #{@muster-session} #{@muster-launch} #{pane_id} #{pane_pid} #{window_activity} #{@muster-size} #{pane_dead} #{pane_dead_status} #{pane_dead_signal}";
const stopGraceMs = 5000;

// When a program ends, tmux drops what it has not yet read, unless the pane is piped. A pipe costs a process and a copy
// of all output, so it covers only the start, where a failing program has nothing else to show.
const briefReader = "exec head -c 65536";
const pipedMs = 10_000;

// tmux would start in HOME if the folder were gone. Without TMUX, a bare `tmux` in the pane cannot reach this server.
const launcher = 'cd -- "$1" || exit; SHELL=$2; shift 2; unset TMUX TMUX_PANE OLDPWD; exec "$@"';

/** The panes that Muster made, as last observed. Each is alone in its window and tmux session. */
export class Panes {
  private bySession = new Map<string, Pane>();
  private readonly starting = new Map<string, { server: TmuxServer }>();
  private readonly unpiping = new Timers();
  /** False from losing tmux until the next look at it. */
  isCurrent = false;

  constructor(private readonly tmux: TmuxServers) {
    tmux.lost.on(() => {
      this.isCurrent = false;
    });
  }

  get count(): number {
    return this.bySession.size;
  }

  /** A new server reuses pane ids, so nothing is done to a pane seen before tmux was last lost. */
  async ensureCurrent(): Promise<void> {
    if (!this.isCurrent) await this.observe();
  }

  get(session: string): Pane | undefined {
    return this.bySession.get(session);
  }

  all(): Pane[] {
    return [...this.bySession.values()];
  }

  /** Throws rather than report an empty server when tmux cannot be asked. */
  async observe(): Promise<void> {
    // Each listing is taken in as it arrives, before the reply to any later command on that server.
    await Promise.all(this.tmux.all.map((server) => this.observeServer(server)));
    this.isCurrent = this.tmux.all.every((server) => server.isConnected);
    if (!this.isCurrent) throw new TmuxGone("tmux has gone away");
  }

  /** `gone` is the processes that were known to have ended before this listing. */
  private async observeServer(server: TmuxServer, gone: number[] = []): Promise<void> {
    const [listing = ""] = await server.run(["list-panes", "-a", "-F", paneFormat]);
    const found = new Map<string, Pane>();
    const justGone: number[] = [];
    for (const line of listing.split("\n")) {
      const [owner, session, launch = "", id = "", pid, activity, keptSize, dead, code, signal] = line.split(" ");
      if (!session || (owner !== session && found.has(session))) continue;
      const pane: Pane = {
        session,
        launch,
        server,
        id,
        pid: Number(pid),
        wroteAt: Number(activity) * 1000,
        isOrphan: owner !== session,
        hasKeptSize: Boolean(keptSize),
      };
      // A pane is dead a moment before its code is known. tmux 3.2 reports no signal, so there the process being gone has to do.
      if (dead === "1" && (code || signal || gone.includes(pane.pid)))
        pane.exit = { code: code ? Number(code) : null, signal: Number(signal) || null };
      else if (dead === "1" && !server.hearsOutput && !sendSignal(pane.pid, 0)) justGone.push(pane.pid);
      found.set(session, pane);
    }
    for (const pane of this.all()) if (pane.server === server) this.bySession.delete(pane.session);
    for (const [session, pane] of found) this.bySession.set(session, pane);
    // tmux may have collected one, and its code, since it made the listing.
    if (justGone.length > 0) await this.observeServer(server, [...gone, ...justGone]);
  }

  async start(launch: PaneLaunch): Promise<void> {
    const placed = [...this.bySession.values(), ...this.starting.values()];
    const counts = Map.groupBy(placed, ({ server }) => server);
    const server = this.tmux.all.find((candidate) => (counts.get(candidate)?.length ?? 0) < panesPerServer);
    if (!server) return this.tmux.grow().then(() => this.start(launch));
    this.starting.set(launch.session, { server });
    await this.startOn(server, launch).finally(() => this.starting.delete(launch.session));
  }

  private async startOn(server: TmuxServer, { session, launch, dir, argv, env, note }: PaneLaunch): Promise<void> {
    const target = `=${session}:`;
    const variables = Object.entries(env).flatMap(([name, value]) => ["-e", `${name}=${value}`]);
    const command = ["/bin/sh", "-c", launcher, "muster", dir, env.SHELL ?? "/bin/sh", ...argv];
    const size = ["-x", "120", "-y", "40"];
    const [created = ""] = await server.run(
      ["new-session", "-d", "-s", session, ...size, "-PF", "#{pane_id} #{pane_pid}", ...variables, "--", ...command],
      ["set-option", "-p", "-t", target, "@muster-session", session],
      ["set-option", "-p", "-t", target, "@muster-launch", launch],
      noteCommand(target, note),
      // From now on only the daemon sizes it, and no client does just by attaching.
      ["resize-window", "-t", target, ...size],
      ["link-window", "-d", "-s", target, "-t", `=${hub}:`],
      ["pipe-pane", "-t", target, briefReader],
    );
    // By then the pane, or tmux, may be gone.
    this.unpiping.set(session, pipedMs, () => server.run(["pipe-pane", "-t", target]).catch(() => {}));
    const [id = "", pid] = created.split(" ");
    this.bySession.set(session, {
      session,
      launch,
      server,
      id,
      pid: Number(pid),
      wroteAt: Date.now(),
      isOrphan: false,
    });
  }

  /** Returns once the process is gone, so that two never share a conversation. */
  async end(pane: Pane): Promise<void> {
    if (!pane.exit) await endProcessGroup(pane.pid, stopGraceMs);
    await pane.server.run(["kill-window", "-t", pane.id]);
    this.bySession.delete(pane.session);
  }

  /** Text that stays with the pane, from which a lost store can be rebuilt. */
  async writeNote(pane: Pane, note: string): Promise<void> {
    await pane.server.run(noteCommand(pane.id, note));
  }

  async readNote(pane: Pane): Promise<string> {
    const [note = ""] = await pane.server.run(["show-options", "-pqv", "-t", pane.id, "@muster-note"]);
    return Buffer.from(note, "base64").toString();
  }

  async capture(pane: Pane, { historyLines = 0 } = {}): Promise<Capture> {
    const [facts = "", text = ""] = await pane.server.run(
      ["display-message", "-p", "-t", pane.id, "#{cursor_x} #{cursor_y} #{s/ /_/:pane_current_command} #{pane_title}"],
      ["capture-pane", "-p", "-e", "-t", pane.id, "-S", String(-historyLines)],
    );
    const [x, y, program = "", ...title] = facts.split(" ");
    return { text, program, title: title.join(" "), cursor: { x: Number(x), y: Number(y) } };
  }

  /** The scrollback and the screen, with wrapped lines joined. */
  async history(pane: Pane): Promise<string> {
    const [text = ""] = await pane.server.run(["capture-pane", "-p", "-e", "-J", "-t", pane.id, "-S", "-"]);
    return text;
  }

  async size(pane: Pane): Promise<{ cols: number; rows: number }> {
    const [cols, rows] = (await this.describe(pane, "#{window_width} #{window_height}")).split(" ");
    return { cols: Number(cols), rows: Number(rows) };
  }

  /** Notes its size on the pane itself, unless one is noted already, so that it outlasts the daemon. */
  async keepSize(pane: Pane): Promise<void> {
    await pane.server.run(["set-option", "-poqF", "-t", pane.id, "@muster-size", "#{window_width}x#{window_height}"]);
  }

  async restoreSize(pane: Pane): Promise<void> {
    const [kept = ""] = await pane.server.run(
      ["show-options", "-pqv", "-t", pane.id, "@muster-size"],
      ["set-option", "-pqu", "-t", pane.id, "@muster-size"],
    );
    const [cols, rows] = kept.split("x").map(Number);
    if (cols && rows) await this.resize(pane, cols, rows);
  }

  async resize(pane: Pane, cols: number, rows: number): Promise<void> {
    await pane.server.run(["resize-window", "-t", pane.id, "-x", String(cols), "-y", String(rows)]);
  }

  /** The variables that the pane was launched with. */
  async environment(pane: Pane): Promise<Environment> {
    const [listing = ""] = await pane.server.run(["show-environment", "-t", `=${pane.session}`]);
    return Object.fromEntries(listing.split("\n").map((line) => line.split(/=(.*)/, 2)));
  }

  /** Expands a tmux format, such as `#{pane_tty}`, for the pane in its own session. */
  async describe(pane: Pane, format: string): Promise<string> {
    const [text = ""] = await pane.server.run(["display-message", "-p", "-t", `=${pane.session}:`, format]);
    return text;
  }

  /** Where the panes' programs are now, which a `cd` may have changed. */
  currentDirs(isWanted: (pane: Pane) => boolean): Promise<string[]> {
    const dirOf = (pane: Pane) => this.describe(pane, "#{pane_current_path}").catch(() => "");
    return Promise.all(this.all().filter(isWanted).map(dirOf));
  }

  /** Stops or resumes this client's notices of the pane's output. The pane itself runs on. */
  async listen(pane: Pane, isListening: boolean): Promise<void> {
    await pane.server.run(["refresh-client", "-A", `${pane.id}:${isListening ? "continue" : "pause"}`]);
  }

  /** Pastes, in brackets if the program asked for them. */
  async paste(pane: Pane, text: string): Promise<void> {
    await pane.server.run(...pasteCommands(pane, text));
  }

  /** Pastes and presses a key as one step, leaving `mark` on the pane as proof for after a crash. */
  async pasteAndPress(pane: Pane, text: string, key: string, mark: string): Promise<void> {
    await pane.server.run(
      ...pasteCommands(pane, text),
      ["send-keys", "-t", pane.id, key],
      ["set-option", "-p", "-t", pane.id, "@muster-typed", mark],
    );
  }

  lastMark(pane: Pane): Promise<string> {
    return this.describe(pane, "#{@muster-typed}");
  }

  async press(pane: Pane, ...keys: string[]): Promise<void> {
    await pane.server.run(["send-keys", "-t", pane.id, ...keys]);
  }

  /** Points an attached tmux client at this pane. Resolves to false if tmux has no such client. */
  async show(pane: Pane, clientPid: number): Promise<boolean> {
    const [clients = ""] = await pane.server.run(["list-clients", "-F", "#{client_pid} #{client_tty}"]);
    const tty = clients
      .split("\n")
      .find((line) => line.startsWith(`${clientPid} `))
      ?.split(" ")[1];
    if (tty) await pane.server.run(["switch-client", "-c", tty, "-t", `=${pane.session}`]);
    return Boolean(tty);
  }
}

// Versions of tmux differ in how they escape an option's value when printing it.
const noteCommand = (target: string, note: string): Command => [
  "set-option",
  "-p",
  "-t",
  target,
  "@muster-note",
  Buffer.from(note).toString("base64"),
];

const pasteCommands = (pane: Pane, text: string): Command[] => [
  ["set-buffer", "-b", pane.session, "--", text],
  ["paste-buffer", "-dp", "-b", pane.session, "-t", pane.id],
];
