import type { Migrations } from "../store/database";
import type { Kind } from "./machines";

export const ledgerMigrations: Migrations = {
  feature: "ledger",
  steps: [
    `CREATE TABLE items (
       position INTEGER PRIMARY KEY,
       id TEXT NOT NULL UNIQUE COLLATE NOCASE,
       kind TEXT NOT NULL,
       state TEXT NOT NULL,
       is_open INTEGER NOT NULL,
       title TEXT NOT NULL,
       text TEXT NOT NULL,
       url TEXT,
       fields TEXT NOT NULL,
       session_id TEXT,
       created_at INTEGER NOT NULL,
       moved_at INTEGER NOT NULL
     ) STRICT;
     CREATE INDEX items_open ON items (is_open);
     CREATE INDEX items_by_kind ON items (kind);
     CREATE INDEX items_by_state ON items (state);
     CREATE INDEX items_by_move ON items (moved_at);
     CREATE INDEX items_held ON items (session_id) WHERE session_id IS NOT NULL;
     -- As many prefix lengths as FTS5 allows: for any other, it reads every match before it gives the first.
     CREATE VIRTUAL TABLE item_words USING fts5 (
       id, title, text, content = '', contentless_delete = 1, detail = none,
       tokenize = 'unicode61 remove_diacritics 2',
       prefix = '1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31'
     );
     -- Now and then a write merges a fixed number of pages, so small pages keep the slowest write short.
     INSERT INTO item_words (item_words, rank) VALUES ('pgsz', 500);
     CREATE TABLE item_history (
       seq INTEGER PRIMARY KEY AUTOINCREMENT,
       item_id TEXT NOT NULL REFERENCES items (id),
       at INTEGER NOT NULL,
       by TEXT NOT NULL,
       what TEXT NOT NULL,
       detail TEXT NOT NULL,
       news TEXT
     ) STRICT;
     CREATE INDEX history_by_item ON item_history (item_id);
     CREATE INDEX history_news ON item_history (seq) WHERE news IS NOT NULL;
     CREATE TABLE item_links (
       source TEXT NOT NULL REFERENCES items (id),
       type TEXT NOT NULL,
       target TEXT NOT NULL REFERENCES items (id),
       PRIMARY KEY (source, type, target)
     ) STRICT;
     CREATE INDEX links_by_target ON item_links (target)`,
  ],
};

/** What the code knows of an item, beyond what people read. */
export type Fields = {
  /** A pull request: its forge's address, its place there, and its head when last read. */
  pull?: { host: string; repo: string; number: number };
  headSha?: string;
  reviewedSha?: string;
  isRequested?: boolean;
  /** What is wrong with one of the user's own, as a key that changes when that does. */
  trouble?: string;
  thread?: { channel: string; ts: string };
  /** Its own message in that thread, which may be older. Only what follows this is a reply. */
  askedTs?: string;
  /** The newest reply that has been noted. */
  repliedTs?: string;
  tracker?: string;
  /** A page's version when the user last commented on it. */
  commentedVersion?: number;
  commentedAt?: number;
  delegation?: { type: string; at: number; sha?: string; sessionId: string };
  /** The cause for which it was last delegated unasked. */
  startedFor?: string;
};

export type Item = {
  id: string;
  kind: Kind;
  state: string;
  isOpen: boolean;
  title: string;
  text: string;
  url: string | null;
  fields: Fields;
  /** The session that holds it, until that reports. */
  sessionId: string | null;
  createdAt: number;
  movedAt: number;
};

/** `prompt` news reaches the orchestrator in the next batch, and `routine` news at the next check-in. */
export type News = "prompt" | "routine";

export type Entry = {
  seq: number;
  itemId: string;
  at: number;
  by: string;
  what: string;
  detail: string;
  news: News | null;
};

/** A session's `by` in the history. It can be called anything, and must not pass for the user. */
export const signatureOf = (session: string): string =>
  ["user", "muster"].includes(session) ? `session ${session}` : session;
