import type { Database } from "bun:sqlite";
import { Topic } from "../common/async";
import { harmless, newId, oneLine } from "../common/text";
import type { Migrations } from "../store/database";
import type { Change, EventLog } from "../store/events";

export type MessageState = "queued" | "delivered" | "unconfirmed" | "failed";

/** How far the typing of a queued message has got. Each step is stored before it is taken. */
export type Progress = {
  step: "pasted" | "submitted";
  launchId: string;
  startedAt: number;
  at: number;
  presses: number;
  wasMidTurn: boolean;
  /** The input box has been empty since the submit, so a collapsed paste in it is somebody else's. */
  hasLeftComposer?: true;
  /** From its delivery until the agent can be taken to have saved it. */
  isUnsaved?: true;
};

export type Message = {
  id: string;
  sessionId: string;
  text: string;
  isCommand: boolean;
  isUrgent: boolean;
  pastes: number;
  progress: Progress | null;
};

export type NewMessage = Pick<Message, "sessionId" | "text" | "isCommand" | "isUrgent">;
export type Receipt = {
  id: string;
  sessionId: string;
  state: MessageState;
  reason: string | null;
  text: string;
  queuedAt: string;
};

export const messageMigrations: Migrations = {
  feature: "messages",
  steps: [
    `CREATE TABLE messages (
       position INTEGER PRIMARY KEY,
       id TEXT NOT NULL UNIQUE,
       session_id TEXT NOT NULL,
       state TEXT NOT NULL DEFAULT 'queued',
       reason TEXT,
       is_command INTEGER NOT NULL,
       is_urgent INTEGER NOT NULL,
       queued_at INTEGER NOT NULL,
       pastes INTEGER NOT NULL DEFAULT 0,
       progress TEXT,
       preview TEXT NOT NULL
     ) STRICT;
     CREATE INDEX messages_by_state ON messages (state, session_id, progress IS NULL, is_urgent DESC, position);
     CREATE TABLE message_texts (id TEXT PRIMARY KEY REFERENCES messages (id), text TEXT NOT NULL) STRICT`,
    `CREATE INDEX messages_unsaved ON messages (state)
     WHERE state = 'delivered' AND (reason IS NOT NULL OR progress ->> 'isUnsaved')`,
  ],
};

type Row = {
  id: string;
  sessionId: string;
  text: string;
  isCommand: number;
  isUrgent: number;
  pastes: number;
  progress: string | null;
};

const selectMessage = `SELECT id, session_id AS sessionId, text, is_command AS isCommand, is_urgent AS isUrgent, pastes, progress
                       FROM messages JOIN message_texts USING (id)`;
const selectReceipt = `SELECT id, session_id AS sessionId, state, reason, preview AS text,
                       strftime('%Y-%m-%dT%H:%M:%fZ', queued_at / 1000.0, 'unixepoch') AS queuedAt FROM messages`;
// Word for word the condition of the index messages_unsaved.
const isUnsaved = "state = 'delivered' AND (reason IS NOT NULL OR progress ->> 'isUnsaved')";

const fromRow = (row: Row): Message => ({
  ...row,
  isCommand: row.isCommand === 1,
  isUrgent: row.isUrgent === 1,
  progress: row.progress ? JSON.parse(row.progress) : null,
});

export class MessageStore {
  /** Carries the id of a session whose queue has changed. */
  readonly changed = new Topic<string>();

  constructor(
    private readonly db: Database,
    private readonly events: EventLog,
  ) {}

  adding({ sessionId, text, isCommand, isUrgent }: NewMessage, id = newId("m")): Change {
    return {
      write: () => {
        this.db
          .query(
            "INSERT INTO messages (id, session_id, is_command, is_urgent, queued_at, preview) VALUES (?, ?, ?, ?, ?, ?)",
          )
          .run(id, sessionId, Number(isCommand), Number(isUrgent), Date.now(), oneLine(text));
        this.db.query("INSERT INTO message_texts VALUES (?, ?)").run(id, harmless(text));
      },
      remember: () => this.changed.emit(sessionId),
    };
  }

  add(message: NewMessage, id = newId("m")): string {
    this.events.commit(
      { type: "message.queued", messageId: id, sessionId: message.sessionId },
      this.adding(message, id),
    );
    return id;
  }

  /** The one being typed, else the oldest urgent one, else the oldest. */
  next(sessionId: string): Message | undefined {
    const order = "ORDER BY progress IS NULL, is_urgent DESC, position LIMIT 1";
    const row = this.db
      .query<Row, [string]>(`${selectMessage} WHERE state = 'queued' AND session_id = ? ${order}`)
      .get(sessionId);
    return row ? fromRow(row) : undefined;
  }

  get(id: string): Message | undefined {
    const row = this.db.query<Row, [string]>(`${selectMessage} WHERE id = ?`).get(id);
    return row ? fromRow(row) : undefined;
  }

  /** Delivered, but so far only in the agent's memory, so that the receipt may yet change. */
  unsaved(): Message[] {
    const positions = `SELECT position FROM messages INDEXED BY messages_unsaved WHERE ${isUnsaved}`;
    return this.db.query<Row, []>(`${selectMessage} WHERE position IN (${positions})`).all().map(fromRow);
  }

  isUnsaved(id: string): boolean {
    return this.db.query(`SELECT 1 FROM messages WHERE id = ? AND ${isUnsaved}`).get(id) !== null;
  }

  deliverUnsaved(message: Message): void {
    const mark = "UPDATE messages SET progress = json_set(progress, '$.isUnsaved', json('true')) WHERE id = ?";
    this.settle(message, "delivered", null, { write: () => this.db.query(mark).run(message.id) });
  }

  markSaved({ id, sessionId }: { id: string; sessionId: string }): void {
    this.db
      .query("UPDATE messages SET reason = NULL, progress = json_remove(progress, '$.isUnsaved') WHERE id = ?")
      .run(id);
    this.changed.emit(sessionId);
  }

  receipt(id: string): Receipt | undefined {
    return this.db.query<Receipt, [string]>(`${selectReceipt} WHERE id = ?`).get(id) ?? undefined;
  }

  /** The newest `limit` in these states, oldest first. */
  receipts(states: MessageState[], sessionId: string | undefined, limit: number): Receipt[] {
    const where = "state IN (SELECT value FROM json_each(?1)) AND (?2 IS NULL OR session_id = ?2)";
    return this.db
      .query<Receipt, [string, string | null, number]>(
        `${selectReceipt} WHERE ${where} ORDER BY position DESC LIMIT ?3`,
      )
      .all(JSON.stringify(states), sessionId ?? null, limit)
      .reverse();
  }

  /** Read from the index alone, since a long queue is asked about at every step. */
  queue(sessionId: string): { length: number; newestAt: number } {
    const query = `SELECT length, coalesce((SELECT queued_at FROM messages WHERE position = newest), 0) AS newestAt
                   FROM (SELECT count(*) AS length, max(position) AS newest FROM messages WHERE state = 'queued' AND session_id = ?)`;
    return (
      this.db.query<{ length: number; newestAt: number }, [string]>(query).get(sessionId) ?? { length: 0, newestAt: 0 }
    );
  }

  /** The ids of those that the agent cannot have seen, oldest first. */
  unsent(sessionId: string): string[] {
    const where = "state = 'queued' AND session_id = ? AND progress ->> 'step' IS NOT 'submitted'";
    return this.db
      .query(`SELECT id FROM messages WHERE ${where} ORDER BY position`)
      .values(sessionId)
      .flat() as string[];
  }

  sessionsWithQueues(): string[] {
    return this.db.query("SELECT DISTINCT session_id FROM messages WHERE state = 'queued'").values().flat() as string[];
  }

  /** Null puts it back to waiting its turn. */
  advance(message: Message, progress: Progress | null): void {
    const pastes = message.pastes + (progress && !message.progress ? 1 : 0);
    this.db
      .query("UPDATE messages SET progress = ?, pastes = ? WHERE id = ?")
      .run(progress && JSON.stringify(progress), pastes, message.id);
    this.changed.emit(message.sessionId);
  }

  settle(
    { id, sessionId }: { id: string; sessionId: string },
    state: Exclude<MessageState, "queued">,
    reason: string | null = null,
    ...more: Change[]
  ): void {
    const write = () => this.db.query("UPDATE messages SET state = ?, reason = ? WHERE id = ?").run(state, reason, id);
    this.events.commit({ type: `message.${state}`, messageId: id, sessionId, reason }, { write }, ...more);
    this.changed.emit(sessionId);
  }
}
