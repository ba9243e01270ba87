import { Database } from "bun:sqlite";
import { codeOf, MusterError, messageOf } from "../common/errors";

/** One feature's tables. A released step is never edited: a change is a new step. */
export type Migrations = { feature: string; steps: readonly string[] };

export function openDatabase(file: string, features: readonly Migrations[]): Database {
  try {
    const db = new Database(file, { create: true, strict: true });
    db.run(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA busy_timeout = 2000",
    );
    db.transaction(() => migrate(db, features))();
    return db;
  } catch (error) {
    if (error instanceof MusterError) throw error;
    // On a full disk SQLite may say only "disk I/O error", of a store that is whole.
    const nextStep = /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error) ?? "")
      ? "It is damaged. Restore a backup, or move it aside: running sessions are adopted again"
      : "Check that its disk has room, and that you may write there";
    throw new MusterError(`Cannot open the store ${file}: ${messageOf(error)}. ${nextStep}.`);
  }
}

function migrate(db: Database, features: readonly Migrations[]): void {
  db.run("CREATE TABLE IF NOT EXISTS migrations (feature TEXT PRIMARY KEY, version INTEGER NOT NULL) STRICT");
  const rows = db.query<{ feature: string; version: number }, []>("SELECT feature, version FROM migrations").all();
  const known = new Map(features.map(({ feature, steps }) => [feature, steps.length]));
  if (rows.some(({ feature, version }) => version > (known.get(feature) ?? 0))) {
    throw new MusterError(`${db.filename} was written by a newer Muster. Upgrade Muster to open it.`);
  }
  for (const { feature, steps } of features) {
    const applied = rows.find((row) => row.feature === feature)?.version ?? 0;
    if (applied === steps.length) continue;
    for (const step of steps.slice(applied)) db.run(step);
    db.run("INSERT OR REPLACE INTO migrations VALUES (?, ?)", [feature, steps.length]);
  }
}
