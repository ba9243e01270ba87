import type { Database } from "bun:sqlite";
import type { Agent, Entry } from "../agents/definition";
import type { Failure } from "../agents/failures";
import { type Cursor, readTranscript } from "../agents/transcripts";
import type { Environment } from "../host/run";
import type { Migrations } from "../store/database";
import { PatientWrites } from "../store/patient-writes";

export const transcriptMigrations: Migrations = {
  feature: "transcripts",
  steps: [
    "CREATE TABLE transcripts (session_id TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE, state TEXT NOT NULL) STRICT",
  ],
};

/** What is known of a session's conversation, up to the cursor. */
export type Digest = {
  id: string;
  cursor: Cursor;
  contextTokens: number | null;
  failure: Failure | null;
  isAnswered: boolean;
  /** The end of what the agent last said. */
  answer?: string;
  /** When the model last said something or called a tool, in this conversation of the session or an earlier one. */
  answeredAt?: number;
};

// Only the end of a transcript says how things stand.
export const mostTranscriptBytes = 8 * 1024 * 1024;

/** Reads each session's transcript on from where it last stopped, also across daemon restarts. */
export class Transcripts {
  private readonly digests = new Map<string, Digest>();
  // An entry is returned only once, so a full disk must not keep it from the caller.
  private readonly writes = new PatientWrites();

  constructor(private readonly db: Database) {
    const rows = db.query<{ session_id: string; state: string }, []>("SELECT * FROM transcripts").all();
    for (const row of rows) this.digests.set(row.session_id, JSON.parse(row.state));
  }

  of(sessionId: string, conversationId: string | undefined): Digest | undefined {
    const digest = this.digests.get(sessionId);
    return digest?.id === conversationId ? digest : undefined;
  }

  answeredAt(sessionId: string): number {
    return this.digests.get(sessionId)?.answeredAt ?? 0;
  }

  /** Returns what is new. */
  async advance(sessionId: string, { transcript, readHook }: Agent, id: string, env: Environment): Promise<Entry[]> {
    const before = this.of(sessionId, id);
    const file =
      before && (await Bun.file(before.cursor.file).exists()) ? before.cursor.file : transcript?.find(id, env);
    if (!transcript || !file) return [];
    // Without hooks it also confirms messages, of which one can be several megabytes as JSON.
    const mostBytes = readHook ? mostTranscriptBytes / 8 : mostTranscriptBytes;
    const { entries, cursor } = await readTranscript(transcript, { file, id }, before?.cursor, mostBytes);
    const digest: Digest = { contextTokens: null, failure: null, isAnswered: false, ...before, id, cursor };
    digest.answeredAt = this.answeredAt(sessionId);
    for (const entry of entries) {
      if (entry.by === "agent" || entry.by === "tool") digest.answeredAt = Math.max(digest.answeredAt, entry.at ?? 0);
      digest.contextTokens = entry.contextTokens ?? digest.contextTokens;
      if (!entry.failure && entry.by !== "user" && entry.by !== "agent") continue;
      digest.failure = entry.failure ?? null;
      digest.isAnswered = entry.by === "agent";
      if (digest.isAnswered) digest.answer = entry.text?.trimEnd().slice(-900);
    }
    this.digests.set(sessionId, digest);
    if (entries.length > 0)
      this.writes.add(sessionId, () =>
        this.db
          .query("INSERT OR REPLACE INTO transcripts SELECT id, ? FROM sessions WHERE id = ?")
          .run(JSON.stringify(digest), sessionId),
      );
    return entries;
  }
}
