import { readFileSync } from "node:fs";
import { credsAuthenticator } from "@nats-io/transport-node";
import { Topic } from "../common/async";
import { MusterError, messageOf } from "../common/errors";
import { oneLine } from "../common/text";
import type { Log } from "../host/log";
import type { FleetFiles } from "./files";
import type { Hub } from "./hub";
import type { Membership } from "./store";
import { dial, isRefusal, unreachable, type Wire, wireOn } from "./wire";

type Parts = { self: Membership; files: FleetFiles; log: Log; hub?: Hub };

const longestPauseMs = 5000;

/** Keeps this machine connected, for as long as it is in the fleet. */
export class Link {
  readonly changed = new Topic();
  /** Set once everything has been read. */
  wire?: Wire;
  /** When it was last connected, or last cut off. */
  since = Date.now();
  problem: string | null = null;
  private current?: Wire;
  private isStopped = false;
  private running?: Promise<void>;

  constructor(
    private readonly parts: Parts,
    /** Runs on each connection, before it counts as made. */
    private readonly catchUp: (wire: Wire) => Promise<void>,
  ) {}

  start(): void {
    this.running = this.keepConnected();
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.changed.emit();
    await this.current?.nats.close();
    await this.running;
  }

  /** Just after a start it waits for the first try. */
  async require(): Promise<Wire> {
    await this.changed.until(() => this.wire !== undefined || this.problem !== null, { timeoutMs: 30_000 });
    if (this.wire) return this.wire;
    throw this.refusal();
  }

  refusal(): MusterError {
    return new MusterError(this.problem ?? "This machine is still connecting to its fleet. Try again in a moment.");
  }

  private async keepConnected(): Promise<void> {
    for (let pauseMs = 100; !this.isStopped; pauseMs = Math.min(pauseMs * 1.5, longestPauseMs)) {
      const cause = await this.connectOnce().catch((error) => error);
      await this.current?.nats.close();
      if (this.isStopped) return;
      if (this.wire) [pauseMs, this.since] = [100, Date.now()];
      const problem = this.describe(cause);
      if (problem !== this.problem) this.parts.log.warn("cut off from the fleet", { cause: messageOf(cause) });
      [this.wire, this.problem] = [undefined, problem];
      this.changed.emit();
      // Machines that were cut off together must not all come back at once.
      await this.changed.until(() => this.isStopped, { timeoutMs: pauseMs * (0.5 + Math.random()) });
    }
  }

  /** Resolves to why the connection ended. */
  private async connectOnce(): Promise<unknown> {
    const { self, files, hub, log } = this.parts;
    await hub?.prepare();
    const nats = await dial(self.address, credsAuthenticator(readFileSync(files.credentials)), self.machineId);
    let cause: unknown;
    const wire = await wireOn(nats, (error) => {
      cause ??= error;
    });
    this.current = wire;
    if (this.isStopped) return undefined;
    await hub?.furnish(nats);
    await this.catchUp(wire);
    [this.wire, this.problem, this.since] = [wire, null, Date.now()];
    log.info("connected to the fleet", { server: nats.getServer() });
    this.changed.emit();
    return (await nats.closed()) ?? cause ?? new Error("the connection was lost");
  }

  private describe(cause: unknown): string {
    const { self, hub } = this.parts;
    if (cause instanceof MusterError) return cause.message;
    if (hub && /certificate/i.test(messageOf(cause)))
      return `This machine refuses the server's certificate: ${oneLine(messageOf(cause))}. Give ${hub.advice ? "--server" : "--host"} a name that it is for, and --ca if the system does not trust its issuer.`;
    if (!isRefusal(cause)) return `${unreachable(self.address, cause).message} ${hub?.advice ?? ""}`.trimEnd();
    if (!hub)
      return "The fleet refuses this machine's credential, which has been revoked or is not known. `muster fleet leave` forgets it; then join with a new invite.";
    return `The server refuses Muster's keys (${oneLine(messageOf(cause))}). ${hub.advice ?? "Run `muster fleet init` again."}`;
  }
}
