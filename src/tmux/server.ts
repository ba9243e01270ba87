import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { pollUntil, Topic } from "../common/async";
import { MusterError, messageOf } from "../common/errors";
import type { Log } from "../host/log";
import { baseEnvironment } from "../host/login-environment";
import { ownScope } from "../host/own-scope";
import { commandLineOf, sendSignal } from "../host/processes";
import { run } from "../host/run";
import { ControlClient, TmuxGone } from "./control";
import { hub } from "./options";
import type { Command } from "./protocol";

const howToInstall = "Install it with `sudo apt install tmux` or `brew install tmux`.";
const layoutNotices = new Set(["%window-close", "%unlinked-window-close", "%window-renamed", "%sessions-changed"]);
const activityPollMs = 100;
const longestRetryMs = 10_000;

/** Such as 303 for 3.3. Throws if it is too old. */
export function versionIn(banner: string): number {
  // Development builds and OpenBSD's give no number, and are new enough.
  const [, major, minor] = /^tmux (?:next-)?(\d+)\.(\d+)/.exec(banner) ?? [];
  const version = major ? Number(major) * 100 + Number(minor) : Number.POSITIVE_INFINITY;
  if (version < 302) throw new MusterError(`Muster needs tmux 3.2 or later, and found ${banner.trim()}. Upgrade tmux.`);
  return version;
}

/** A private tmux server, and the one control client that stays connected to it. */
export class TmuxServer {
  readonly connected = new Topic();
  readonly lost = new Topic();
  readonly output = new Topic<{ pane: string; escaped: string }>();
  /** A pane died, or a window or session came or went. */
  readonly layoutChanged = new Topic();
  /** The start of any tmux command line that reaches this server. */
  readonly argv: string[];
  pid = 0;
  private readonly env = baseEnvironment();
  private client?: ControlClient;
  private isClosing = false;
  /** False on tmux 3.2, which crashes if a pane ends with its output on the way to a control client. Activity is then polled. */
  hearsOutput = true;

  constructor(
    readonly socket: string,
    private readonly pidFile: string,
    private readonly log: Log,
    private readonly setup: () => Command[],
  ) {
    const program = Bun.which("tmux");
    if (!program) throw new MusterError(`tmux is not on PATH. ${howToInstall}`);
    this.argv = [program, "-u", "-S", socket, "-f", "/dev/null"];
  }

  get isConnected(): boolean {
    return this.client !== undefined;
  }

  /** Built with utempter, as on Debian, tmux often misses a pane's exit until its next SIGCHLD. */
  noticeExits(): void {
    if (this.client) sendSignal(this.pid, "SIGCHLD");
  }

  run(...commands: Command[]): Promise<string[]> {
    return this.client?.run(...commands) ?? Promise.reject(new TmuxGone("tmux has gone away"));
  }

  /** Waits out a reconnection, so that a command just after a tmux crash still works. */
  async ready(): Promise<void> {
    if (await this.connected.until(() => this.isConnected, { timeoutMs: 5000 })) return;
    throw new MusterError("Cannot reach Muster's tmux server. See `muster logs` for why.");
  }

  /** Starts the server if need be, and says whether it had to. */
  async connect(): Promise<{ isNew: boolean }> {
    const isNew = await this.ensureRunning();
    const client = new ControlClient(
      [
        ...this.argv,
        "-C",
        "attach-session",
        "-f",
        this.hearsOutput ? "ignore-size" : "ignore-size,no-output",
        "-t",
        `=${hub}`,
      ],
      this.env,
      {
        output: (pane, escaped) => this.output.emit({ pane, escaped }),
        notice: (name) => layoutNotices.has(name) && this.layoutChanged.emit(),
      },
    );
    const [pid] = await client.run(["display-message", "-p", "#{pid}"], ...this.setup());
    this.pid = Number(pid);
    writeFileSync(this.pidFile, String(this.pid));
    this.client = client;
    client.closed.then((reason) => this.reconnect(reason), this.log.failure("reading from tmux"));
    if (!this.hearsOutput) this.pollActivity(client).catch(() => {}); // It ends with the client.
    this.connected.emit();
    return { isNew };
  }

  async close({ endServer }: { endServer: boolean }): Promise<void> {
    this.isClosing = true;
    if (endServer) await this.run(["kill-server"]).catch(() => {}); // It often exits before it replies.
    await this.client?.close();
  }

  private async pollActivity(client: ControlClient): Promise<never> {
    for (;;) {
      // tmux counts whole seconds.
      const isRecent = `#{e|>=:#{window_activity},${Math.floor(Date.now() / 1000) - 1}}`;
      const [panes = ""] = await client.run(["list-windows", "-t", `=${hub}`, "-f", isRecent, "-F", "#{pane_id}"]);
      for (const pane of panes.split("\n")) this.output.emit({ pane, escaped: " " });
      await Bun.sleep(activityPollMs);
    }
  }

  private async ensureRunning(): Promise<boolean> {
    const tmux = (args: string[], prefix: string[] = []) =>
      run([...prefix, ...this.argv, ...args], { env: this.env, cwd: "/", timeout: 10_000 });
    const [version, probe] = await Promise.all([tmux(["-V"]), tmux(["has-session", "-t", `=${hub}`])]);
    this.hearsOutput = versionIn(version.stdout) >= 303;
    if (probe.ok || (await this.recoverSocket())) return false;
    // The hub's own window holds a dead pane, which costs no process.
    const start = [
      "set-option",
      "-g",
      "remain-on-exit",
      "on",
      ";",
      "new-session",
      "-d",
      "-s",
      hub,
      "/bin/sh",
      "-c",
      ":",
    ];
    const scope = ownScope("Muster's tmux server", this.env);
    let started = await tmux(start, scope);
    if (!started.ok && scope.length > 0) {
      this.log.warn("could not give tmux its own systemd unit", { cause: started.stderr });
      started = await tmux(start);
    }
    if (!started.ok) {
      throw new MusterError(
        `Cannot start tmux on ${this.socket}: ${started.stderr}. If tmux was just upgraded, end its old server, and sessions will resume.`,
      );
    }
    return true;
  }

  /** A second server would run every agent twice, so one whose socket file was deleted is told to make it again. */
  private async recoverSocket(): Promise<boolean> {
    if (existsSync(this.socket) || !existsSync(this.pidFile)) return false;
    const pid = Number(readFileSync(this.pidFile, "utf8"));
    if (!commandLineOf(pid).includes(` -S ${this.socket} `) || !sendSignal(pid, "SIGUSR1")) return false;
    return pollUntil(() => existsSync(this.socket), 2000);
  }

  private async reconnect(reason: string): Promise<void> {
    this.client = undefined;
    this.lost.emit();
    if (!this.isClosing) this.log.warn("lost tmux", { reason });
    for (let pauseMs = 50; !this.isClosing; pauseMs = Math.min(pauseMs * 2, longestRetryMs)) {
      await Bun.sleep(pauseMs);
      if (this.isClosing) return;
      try {
        await this.connect();
        return;
      } catch (error) {
        this.log.warn("could not reconnect to tmux", { cause: messageOf(error) });
      }
    }
  }
}
