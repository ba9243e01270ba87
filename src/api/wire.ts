// The daemon's socket carries lines of JSON: a greeting each way, then oRPC's messages.
import type { Socket } from "bun";
import { Topic } from "../common/async";
import { limits } from "../common/limits";
import type { Overrides } from "../config/overrides";
import type { Caller } from "./operation";

/** Raised whenever a client of the previous number could misread the daemon. The greetings never change shape. */
export const protocol = 1;

export type ClientGreeting = { protocol: number; overrides: Overrides };
export type DaemonGreeting = {
  protocol: number;
  version: string;
  builtAt: number;
  pid: number;
  caller: Caller["kind"];
};

/** A socket as the message port that oRPC expects, after the first line has been taken as the greeting. */
export class LinePort {
  readonly greeted = new Topic<string>();
  readonly closed = new Topic();
  isClosed = false;
  private readonly received = new Topic<string>();
  private readonly decoder = new TextDecoder();
  private partial = "";
  private hasGreeting = false;
  private backlog: Buffer[] = [];
  private backlogBytes = 0;

  /** The peer is disconnected if it sends a line that is longer than `longestLine`. */
  constructor(
    private readonly socket: Socket<unknown>,
    private readonly longestLine = Number.POSITIVE_INFINITY,
  ) {
    this.closed.on(() => {
      this.isClosed = true;
    });
  }

  on(type: string, listener: (event?: { data: unknown }) => void): void {
    if (type === "message") this.received.on((data) => listener({ data }));
    if (type === "close") this.closed.on(() => listener());
  }

  postMessage(line: string): void {
    const bytes = Buffer.from(`${line}\n`);
    this.backlog.push(bytes);
    this.backlogBytes += bytes.length;
    if (this.backlog.length === 1) this.drain();
    else if (this.backlogBytes > limits.backlogBytes) this.socket.terminate();
  }

  drain(): void {
    for (let next = this.backlog[0]; next; next = this.backlog[0]) {
      const written = Math.max(this.socket.write(next), 0);
      this.backlogBytes -= written;
      if (written < next.length) {
        this.backlog[0] = next.subarray(written);
        return;
      }
      this.backlog.shift();
    }
  }

  push(chunk: Uint8Array): void {
    const [first = "", ...rest] = this.decoder.decode(chunk, { stream: true }).split("\n");
    const lines = [this.partial + first, ...rest];
    this.partial = lines.pop() ?? "";
    for (const line of lines) {
      const topic = this.hasGreeting ? this.received : this.greeted;
      this.hasGreeting = true;
      topic.emit(line);
    }
    if (this.partial.length > this.longestLine) this.socket.terminate();
  }

  close(): void {
    this.socket.end();
  }
}

/** The socket callbacks that feed a port, for both ends. */
export const portHandlers = {
  data: (socket: Socket<LinePort>, chunk: Uint8Array) => socket.data.push(chunk),
  drain: (socket: Socket<LinePort>) => socket.data.drain(),
  close: (socket: Socket<LinePort>) => socket.data.closed.emit(),
  error: (socket: Socket<LinePort>) => socket.terminate(),
};
