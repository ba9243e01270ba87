// What this machine keeps of its fleet. It is read at every start, so it imports nothing that talks to NATS.
import type { Database } from "bun:sqlite";
import type { SessionView } from "../sessions/schema";
import { Documents, documentMigrations } from "../store/documents";
import type { Kept, Member, Report } from "./records";

export const fleetMigrations = [
  "fleet_membership",
  "fleet_offers",
  "fleet_holdings",
  "fleet_kept",
  "fleet_receipts",
  "fleet_grants",
  "fleet_listed",
].map(documentMigrations);

/** `ca` is the only certificate that is trusted. Beyond loopback TLS is used whatever `isTls` says. */
export type Address = { servers: string[]; isTls: boolean; ca?: string };

export type OwnServer = { listen: string; port: number; tls?: { cert: string; key: string } };

export type Founding = {
  name: string;
  replicas: number;
  tls: boolean;
  ca?: string;
  /** For a server of Muster's own. */
  host?: string;
  port: number;
  cert?: string;
  key?: string;
  /** For an existing one. */
  servers?: string[];
  operatorKey?: string;
  systemCreds?: string;
};

export type Membership = Pick<Member, "name" | "role"> & {
  id: "self";
  machineId: string;
  address: Address;
  /** On the machine that made the fleet. `invited` is the address that the others dial. */
  hub?: { wish: Founding; invited: Address; server?: OwnServer };
};

export type Offers = {
  id: "self";
  at: number;
  agents: string[];
  /** Folders by name. */
  repos: Record<string, string>;
  folders: Record<string, string>;
  labels: string[];
  caps: { assigned: number; running: number };
  allowsTyping: boolean;
  /** Operators also see the sessions that were started here by hand. */
  sharesOwn: boolean;
};

/** An assignment that this machine has taken up, by its ticket. */
export type Holding = Report & {
  id: string;
  name: string;
  place: string;
  folder?: string;
  team?: string;
  hasBegun?: boolean;
};

export type KeptWorktree = Kept & { id: string; gitDir: string };

/** An invite, and once that is used, a machine's credential. Its id is the invite's public key. */
export type Grant = Pick<Member, "name" | "role"> & {
  id: string;
  expiresAt: number;
  machine?: { id: string; key: string; joinedAt: number };
  isRevoked?: boolean;
};

const noOffers: Offers = {
  id: "self",
  at: 0,
  agents: [],
  repos: {},
  folders: {},
  labels: [],
  caps: { assigned: 4, running: 4 },
  allowsTyping: false,
  sharesOwn: false,
};

export class FleetStore {
  readonly memberships: Documents<Membership>;
  readonly offerings: Documents<Offers>;
  readonly holdings: Documents<Holding>;
  /** By path. */
  readonly kept: Documents<KeptWorktree>;
  /** Messages from other machines, whose senders have yet to be told how they ended. */
  readonly receiptsDue: Documents<{ id: string }>;
  readonly grants: Documents<Grant>;
  /** On an operator: by machine, the sessions that it was last known to have. */
  readonly listed: Documents<{ id: string; sessions: SessionView[] }>;

  constructor(db: Database) {
    this.memberships = new Documents(db, "fleet_membership");
    this.offerings = new Documents(db, "fleet_offers");
    this.holdings = new Documents(db, "fleet_holdings");
    this.kept = new Documents(db, "fleet_kept");
    this.receiptsDue = new Documents(db, "fleet_receipts");
    this.grants = new Documents(db, "fleet_grants");
    this.listed = new Documents(db, "fleet_listed");
  }

  get membership(): Membership | undefined {
    return this.memberships.get("self");
  }

  get offers(): Offers {
    return this.offerings.get("self") ?? noOffers;
  }

  holdingOf(sessionId: string): Holding | undefined {
    return this.holdings.all().find((holding) => holding.sessionId === sessionId);
  }

  /** Whether operators may see this session. */
  isShown(sessionId: string): boolean {
    return this.offers.sharesOwn || this.holdingOf(sessionId) !== undefined;
  }
}
