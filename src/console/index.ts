import type { Database } from "bun:sqlite";
import { Turns } from "../common/async";
import { MusterError, messageOf } from "../common/errors";
import { Documents, documentMigrations } from "../store/documents";
import type { EventLog } from "../store/events";
import { type Address, checkAddress, defaultAddress } from "./address";
import { Devices } from "./devices";
import type { PushKeys, PushParts } from "./push";
import type { ServerParts } from "./server";
import type { Adopt } from "./sockets";

export const consoleMigrations = [documentMigrations("devices"), documentMigrations("console")];

type Parts = Omit<ServerParts & PushParts, "devices"> & { db: Database; events: EventLog };

/** With no address, it is off. */
type Settings = { id: "settings"; address?: Address; pushKeys: PushKeys };

/** Switches the web console on and off. Its server's code is not even loaded until it is on. */
export class WebConsole {
  readonly devices: Devices;
  /** Why it is on, and yet not listening. */
  problem: string | null = null;
  private readonly stored: Documents<Settings>;
  private readonly turns = new Turns();
  private running?: { stop(): Promise<void> };
  private adopt: Adopt = (port) => port.close();

  constructor(private readonly parts: Parts) {
    this.devices = new Devices(parts.db, parts.events);
    this.stored = new Documents(parts.db, "console");
  }

  get settings(): Settings | undefined {
    return this.stored.get("settings");
  }

  /** `adopt` serves the API on a socket. */
  start(adopt: Adopt): Promise<void> {
    this.adopt = adopt;
    return this.turns.take("", () => this.resume());
  }

  /** What is not given stays as it was. If the new address cannot be had, the old one stays too. */
  switchOn(changes: Partial<Address>): Promise<Address> {
    return this.turns.take("", async () => {
      const before = this.settings?.address;
      const wanted = { ...defaultAddress, ...before, ...changes };
      checkAddress(wanted);
      // A certificate that is named again may have been renewed.
      if (this.running && Bun.deepEquals(wanted, before) && !changes.cert) return wanted;
      const pushKeys = this.settings?.pushKeys ?? (await import("./push")).newPushKeys();
      await this.stop();
      const address = await this.listen(wanted, pushKeys).catch(async (error) => {
        await this.resume();
        throw error;
      });
      this.save({ id: "settings", address, pushKeys });
      return address;
    });
  }

  /** Devices stay paired, for when it is on again. */
  switchOff(): Promise<void> {
    return this.turns.take("", async () => {
      this.devices.dropLinks();
      if (this.settings) this.save({ ...this.settings, address: undefined });
      await this.stop();
    });
  }

  private save(settings: Settings): void {
    this.parts.events.commit({ type: settings.address ? "web.on" : "web.off" }, this.stored.saving(settings));
  }

  private async resume(): Promise<void> {
    const { address, pushKeys } = this.settings ?? {};
    if (!address || !pushKeys) return;
    await this.listen(address, pushKeys).catch((error) => {
      this.problem = messageOf(error);
      this.parts.log.failure("starting the web console")(error);
    });
  }

  private async listen(address: Address, pushKeys: PushKeys): Promise<Address> {
    const [{ serveConsole }, { followInbox }] = await Promise.all([import("./server"), import("./push")]);
    const parts = { ...this.parts, devices: this.devices };
    try {
      const server = serveConsole(address, parts, this.adopt);
      const stopPushing = followInbox(parts, pushKeys, address.url);
      this.running = { stop: () => server.stop().finally(stopPushing) };
      return { ...address, port: server.port };
    } catch (error) {
      throw new MusterError(
        `The console cannot listen on port ${address.port} of ${address.host}: ${messageOf(error).replace(/[.?]$/, "")}. Check --port, --host${address.cert ? ", --cert and --key" : ""}.`,
      );
    }
  }

  private async stop(): Promise<void> {
    await this.running?.stop();
    [this.running, this.problem] = [undefined, null];
  }
}
