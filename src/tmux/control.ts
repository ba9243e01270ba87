import type { Subprocess } from "bun";
import type { Environment } from "../host/run";
import { type Command, type ControlHandlers, ControlParser, commandLine } from "./protocol";

/** The control client went away, so whether the command ran is unknown. */
export class TmuxGone extends Error {}

/** The loss of tmux is logged once, and every session is looked at again when it is back. */
export const unlessTmuxGone = (report: (error: unknown) => void) => (error: unknown) => {
  if (!(error instanceof TmuxGone)) report(error);
};

type Request = { expected: number; replies: string[]; resolve(replies: string[]): void; reject(error: Error): void };

// The client of a daemon that was killed may wait for ever to hand over its last output, and tmux then stops reading
// the panes. This waits for the daemon's end of a pipe to close, and ends a client that has not gone by itself.
const undertaker = 'read -r _; sleep 0.5; kill "$0"';

/** One `tmux -C` process. Commands run, and are answered, in the order sent. */
export class ControlClient {
  /** Resolves, with what tmux printed as its reason, when the client has ended. */
  readonly closed: Promise<string>;
  private readonly child: Subprocess<"pipe", "pipe", "pipe">;
  private readonly requests: Request[] = [];
  private unsent = "";
  private isOpen = true;

  constructor(argv: string[], env: Environment, handlers: Omit<ControlHandlers, "reply">) {
    this.child = Bun.spawn(argv, { env, cwd: "/", stdio: ["pipe", "pipe", "pipe"] });
    this.closed = this.read(new ControlParser({ ...handlers, reply: (ok, text) => this.settle(ok, text) }));
    const watcher = Bun.spawn(["/bin/sh", "-c", undertaker, String(this.child.pid)], {
      env,
      cwd: "/",
      stdio: ["pipe", "ignore", "ignore"],
    });
    void this.child.exited.then(() => watcher.kill());
  }

  /** Runs the commands with nothing in between, stopping at the first that fails. */
  run(...commands: Command[]): Promise<string[]> {
    return new Promise((resolve, reject) => {
      if (!this.isOpen) return reject(new TmuxGone("tmux has gone away"));
      this.requests.push({ expected: commands.length, replies: [], resolve, reject });
      // Commands made together go in one write, which tmux answers in one.
      if (!this.unsent) queueMicrotask(() => this.flush());
      this.unsent += commandLine(commands);
    });
  }

  /** Detaches by ending the input. Killing a control client has crashed some tmux servers. */
  async close(): Promise<void> {
    this.isOpen = false;
    await this.child.stdin.end();
    await this.closed;
  }

  private async flush(): Promise<void> {
    const lines = this.unsent;
    this.unsent = "";
    try {
      await Promise.all([this.child.stdin.write(lines), this.child.stdin.flush()]);
    } catch {
      // A failed write shows as the end of the output, which rejects every request.
    }
  }

  private settle(ok: boolean, text: string): void {
    const [request] = this.requests;
    if (!request) return;
    request.replies.push(text);
    if (ok && request.replies.length < request.expected) return;
    this.requests.shift();
    if (ok) request.resolve(request.replies);
    else request.reject(new Error(`tmux: ${text}`));
  }

  private async read(parser: ControlParser): Promise<string> {
    const decoder = new TextDecoder();
    for await (const chunk of this.child.stdout) parser.push(decoder.decode(chunk, { stream: true }));
    this.isOpen = false;
    const reason = (await this.child.stderr.text()).trim() || "tmux has gone away";
    for (const request of this.requests.splice(0)) request.reject(new TmuxGone(reason));
    return reason;
  }
}
