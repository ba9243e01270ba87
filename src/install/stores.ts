// The store as a file. Only what replaces it or checks it opens it here, and nothing writes while a daemon has it.
import { Database } from "bun:sqlite";
import { closeSync, existsSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { messageOf } from "../common/errors";
import { oneLine } from "../common/text";

const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

export function removeStore(file: string): void {
  for (const suffix of ["", "-wal", "-shm", "-journal"]) rmSync(file + suffix, { force: true });
}

/** A whole and consistent copy, also while a daemon writes. Of a store that is not there, it is empty. */
export function copyStore(from: string, to: string): void {
  removeStore(to);
  writeFileSync(to, "", { mode: 0o600 });
  if (!existsSync(from)) return;
  using db = new Database(from, { readonly: true });
  db.run("VACUUM INTO ?", [to]);
  const descriptor = openSync(to, "r+");
  fsyncSync(descriptor);
  closeSync(descriptor);
}

export function replaceStore(file: string, replacement: string): void {
  // The old log must not be replayed into the new file, and a crash in between must not lose what it holds.
  if (existsSync(file) && !damageIn(file)) {
    using db = new Database(file);
    db.run("PRAGMA wal_checkpoint(TRUNCATE)");
  }
  for (const suffix of ["-wal", "-shm"]) rmSync(file + suffix, { force: true });
  renameSync(replacement, file);
}

export function damageIn(file: string): string | undefined {
  try {
    using db = new Database(file, { readonly: true });
    const [first] = db.query("PRAGMA quick_check(1)").values().flat();
    return first === "ok" ? undefined : oneLine(String(first));
  } catch (error) {
    return oneLine(messageOf(error));
  }
}

export function versionsIn(file: string): Record<string, number> {
  using db = new Database(file, { readonly: true });
  const hasAny = db.query("SELECT 1 FROM sqlite_schema WHERE name = 'migrations'").get();
  return hasAny ? Object.fromEntries(db.query("SELECT feature, version FROM migrations").values()) : {};
}

type Part = { type: string; name: string; sql: string };

const partsOf = (db: Database) =>
  db
    .query<Part, []>(
      "SELECT type, name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%' ORDER BY type = 'table', sql LIKE 'CREATE VIRTUAL%' DESC, name",
    )
    .all();
const columnsOf = (db: Database, table: string) =>
  db.query("SELECT name FROM pragma_table_info(?)").values(table).flat() as string[];
const shapeOf = (db: Database) =>
  partsOf(db).map(({ type, name, sql }) => [name, type === "table" ? columnsOf(db, name) : sql]);

/**
 * Takes out of a store what migrations have added since `older` was copied, so that the Muster of that time opens it
 * with every row written since. False, and unchanged, if they did more than add.
 */
export function narrowStore(file: string, older: string): boolean {
  using db = new Database(file);
  using old = new Database(older, { readonly: true });
  const known = new Set(partsOf(old).map(({ name }) => name));
  const narrow = db.transaction(() => {
    for (const { type, name } of partsOf(db)) if (!known.has(name)) db.run(`DROP ${type} IF EXISTS ${quoted(name)}`);
    for (const { name } of partsOf(db).filter(({ type }) => type === "table"))
      for (const column of new Set(columnsOf(db, name)).difference(new Set(columnsOf(old, name))))
        db.run(`ALTER TABLE ${quoted(name)} DROP COLUMN ${quoted(column)}`);
    if (!Bun.deepEquals(shapeOf(db), shapeOf(old))) throw new Error("the shapes differ");
    if (!known.has("migrations")) return;
    db.run("DELETE FROM migrations");
    for (const row of Object.entries(versionsIn(older))) db.run("INSERT INTO migrations VALUES (?, ?)", row);
  });
  try {
    narrow();
    return true;
  } catch {
    return false;
  }
}

// What was withdrawn since a backup must stay withdrawn.
const access = /^(devices|console|fleet_\w+|plugins)$/;

/** Carries over access, and the trash's rows, which are the only way to what has been archived since. */
export function carryPresent(from: string, to: string): void {
  using db = new Database(to);
  db.run("ATTACH ? AS present", [from]);
  const both =
    "SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name IN (SELECT name FROM present.sqlite_schema)";
  for (const name of db.query(both).values().flat() as string[]) {
    if (access.test(name)) db.run(`DELETE FROM main.${name}`);
    if (access.test(name) || name === "trash")
      db.run(`INSERT OR REPLACE INTO main.${name} SELECT * FROM present.${name}`);
  }
}

/** For when it is not known what has been withdrawn. */
export function dropAccess(file: string): void {
  using db = new Database(file);
  for (const { name } of partsOf(db)) if (name === "devices" || name === "plugins") db.run(`DELETE FROM ${name}`);
}
