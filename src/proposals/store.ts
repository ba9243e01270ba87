import type { Database } from "bun:sqlite";
import { Topic } from "../common/async";
import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";
import type { Migrations } from "../store/database";
import type { Change, EventLog } from "../store/events";
import type { Action } from "./actions";

export const proposalMigrations: Migrations = {
  feature: "proposals",
  steps: [
    `CREATE TABLE proposals (id TEXT NOT NULL UNIQUE, item_id TEXT, is_live INTEGER NOT NULL, settled_at INTEGER, body TEXT NOT NULL) STRICT;
     CREATE INDEX proposals_live ON proposals (is_live);
     CREATE INDEX proposals_by_item ON proposals (item_id);
     CREATE INDEX proposals_by_time ON proposals (settled_at)`,
  ],
};

export type Proposal = {
  /** It stands for this very action. A changed one is another proposal. */
  id: string;
  action: Action;
  itemId: string | null;
  by: string;
  reason: string;
  /** Written by Muster's own rule, and not by a model. */
  isNudge: boolean;
  state: "pending" | "performing" | "unknown" | "done" | "failed" | "rejected" | "withdrawn";
  createdAt: number;
  /** "user", or a standing rule's id. */
  approvedBy?: string;
  startedAt?: number;
  settledAt?: number;
  outcome?: string;
  /** The user has seen that it failed, or that its outcome is not known. */
  isDismissed?: boolean;
};

const isLive = ({ state, isDismissed }: Proposal) =>
  ["pending", "performing", "unknown", "failed"].includes(state) && !isDismissed;

export class ProposalStore {
  readonly changed = new Topic<Proposal>();

  constructor(
    private readonly db: Database,
    private readonly events: EventLog,
  ) {}

  require(id: string): Proposal {
    const [proposal] = this.select("id = ?", id);
    if (!proposal) throw new MusterError(`There is no proposal ${oneLine(id)}. \`muster proposal ls\` lists them.`);
    return proposal;
  }

  /** Those that still wait for someone, oldest first. */
  live(): Proposal[] {
    return this.select("is_live = 1 ORDER BY rowid");
  }

  latest(limit: number): Proposal[] {
    return this.select("1 ORDER BY rowid DESC LIMIT ?", limit).reverse();
  }

  about(itemId: string): Proposal[] {
    return this.select("item_id = ? ORDER BY rowid", itemId);
  }

  settledSince(at: number): Proposal[] {
    return this.select("settled_at >= ?", at);
  }

  /** All are stored in one commit, so that a crash cannot leave both a proposal and what it replaces. */
  save(proposal: Proposal, ...others: Proposal[]): Proposal {
    this.announce(proposal, ...[proposal, ...others].map((one) => this.saving(one)));
    for (const other of others) this.announce(other);
    return proposal;
  }

  private announce(proposal: Proposal, ...changes: Change[]): void {
    const { id, state, action, itemId, by, approvedBy } = proposal;
    this.events.commit(
      { type: `proposal.${state}`, proposalId: id, action: action.type, itemId, by, approvedBy },
      ...changes,
    );
    this.changed.emit(proposal);
  }

  private saving(proposal: Proposal): Change {
    const upsert =
      "INSERT INTO proposals VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET is_live = ?3, settled_at = ?4, body = ?5";
    const { id, itemId, settledAt = null } = proposal;
    return {
      write: () => this.db.query(upsert).run(id, itemId, Number(isLive(proposal)), settledAt, JSON.stringify(proposal)),
    };
  }

  private select(where: string, ...values: (string | number)[]): Proposal[] {
    const rows = this.db
      .query<{ body: string }, (string | number)[]>(`SELECT body FROM proposals WHERE ${where}`)
      .all(...values);
    return rows.map(({ body }) => JSON.parse(body));
  }
}
