import type { Database } from "bun:sqlite";
import { Topic } from "../common/async";
import type { Migrations } from "./database";

export type EventBody = { type: string; [field: string]: unknown };
/** Only a stored event has a `seq`, which serves as the cursor. */
export type Event = EventBody & { at: string; seq?: number };

/** A write to the database, and the update to memory that follows only if it commits. */
export type Change = { write(): void; remember?(): void };

export const eventMigrations: Migrations = {
  feature: "events",
  steps: ["CREATE TABLE events (seq INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, body TEXT NOT NULL) STRICT"],
};

type Row = { seq: number; at: string; body: string };
const fromRow = ({ seq, at, body }: Row): Event => ({ ...JSON.parse(body), seq, at });

export class EventLog {
  readonly published = new Topic<Event>();

  constructor(private readonly db: Database) {}

  /** Makes a change and stores its event in one transaction. Listeners hear of it after the commit. */
  commit(body: EventBody, ...changes: Change[]): void {
    const at = new Date().toISOString();
    const seq = this.db.transaction(() => {
      for (const change of changes) change.write();
      return this.db.query("INSERT INTO events (at, body) VALUES (?, ?)").run(at, JSON.stringify(body)).lastInsertRowid;
    })();
    for (const change of changes) change.remember?.();
    this.published.emit({ ...body, seq: Number(seq), at });
  }

  /** Tells listeners of something fleeting, without touching the disk. */
  broadcast(body: EventBody): void {
    this.published.emit({ ...body, at: new Date().toISOString() });
  }

  after(cursor: number, limit: number): Event[] {
    return this.db
      .query<Row, [number, number]>("SELECT * FROM events WHERE seq > ? ORDER BY seq LIMIT ?")
      .all(cursor, limit)
      .map(fromRow);
  }

  get cursor(): number {
    return this.db.query<{ seq: number | null }, []>("SELECT max(seq) AS seq FROM events").get()?.seq ?? 0;
  }
}
