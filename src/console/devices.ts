import type { Database } from "bun:sqlite";
import { Topic } from "../common/async";
import { hourMs, minuteMs } from "../common/clock";
import { MusterError } from "../common/errors";
import { firstFree, newId, oneLine } from "../common/text";
import { Documents } from "../store/documents";
import type { EventBody, EventLog } from "../store/events";

export type Subscription = { endpoint: string; keys: { p256dh: string; auth: string } };

export type Device = {
  id: string;
  name: string;
  isReadOnly: boolean;
  /** Only digests are kept, so the store lets nobody in. */
  cookie: string;
  proof: string;
  pairedAt: number;
  seenAt: number;
  /** `told` is the inbox entries that it has been sent. */
  push?: Subscription & { told: string[] };
};

type Link = { name?: string; isReadOnly: boolean; expiresAt: number };

const mostDevices = 100;

const newSecret = () => crypto.getRandomValues(Buffer.alloc(32)).toString("base64url");
const digest = (secret: string) => Bun.SHA256.hash(secret, "base64url");

/** The paired browsers, and the links that pair one. A link ends with the daemon. */
export class Devices extends Documents<Device> {
  readonly revoked = new Topic<string>();
  private readonly links = new Map<string, Link>();

  constructor(
    db: Database,
    private readonly events: EventLog,
  ) {
    super(db, "devices");
  }

  mint({ minutes, ...wish }: Omit<Link, "expiresAt"> & { minutes: number }) {
    for (const [key, { expiresAt }] of this.links) if (expiresAt < Date.now()) this.links.delete(key);
    if (this.all().length + this.links.size >= mostDevices)
      throw new MusterError(
        `${mostDevices} devices are paired, or have a link. Revoke some with \`muster web revoke\`, or let a link expire.`,
      );
    const [token, expiresAt] = [newSecret(), Date.now() + minutes * minuteMs];
    this.links.set(digest(token), { ...wish, expiresAt });
    return { token, expiresAt };
  }

  dropLinks(): void {
    this.links.clear();
  }

  /**
   * A browser sends its cookie to every port of a host, an agent's dev server among them. So the cookie alone gets only
   * the page's code. Data needs the proof too, which the browser keeps for this one origin.
   */
  redeem(token: string, ownName: string): { cookie: string; proof: string } | undefined {
    const link = this.links.get(digest(token));
    this.links.delete(digest(token));
    if (!link || link.expiresAt < Date.now()) return undefined;
    const [cookie, proof, now] = [newSecret(), newSecret(), Date.now()];
    const name = firstFree(oneLine(link.name ?? ownName, 60), (taken) => this.all().some((one) => one.name === taken));
    const shown = { id: newId("v"), name, isReadOnly: link.isReadOnly };
    const device = { ...shown, cookie: digest(cookie), proof: digest(proof), pairedAt: now, seenAt: now };
    this.events.commit({ type: "device.paired", ...shown }, this.saving(device));
    return { cookie, proof };
  }

  withCookie(cookie: string | null): Device | undefined {
    const wanted = cookie && digest(cookie);
    return this.all().find((device) => device.cookie === wanted);
  }

  isProven(device: Device, proof: string | null | undefined): boolean {
    return device.proof === digest(proof ?? "");
  }

  noteSeen({ id, seenAt }: Device): void {
    if (Date.now() - seenAt > hourMs) this.update(id, { seenAt: Date.now() }, { type: "device.seen" });
  }

  update(id: string, patch: Partial<Device>, event: EventBody): void {
    const before = this.get(id);
    if (before) this.events.commit({ ...event, id }, this.saving({ ...before, ...patch }));
  }

  /** By its id, or by a name that only it has. */
  require(wanted: string): Device {
    const said = wanted.trim().toLowerCase();
    const [device, other] = this.all().filter(({ id, name }) => id === said || name.toLowerCase() === said);
    if (device && !other) return device;
    const problem = other ? "Several devices are called" : "There is no device";
    throw new MusterError(`${problem} "${oneLine(wanted)}". \`muster web devices\` lists their ids.`);
  }

  revoke({ id, name }: Device): void {
    this.events.commit({ type: "device.revoked", id, name }, this.deleting(id));
    this.revoked.emit(id);
  }
}
