// Takes a person out of everything that Muster stores. The daemon must be held off, or it would write them back from memory.
import { Database } from "bun:sqlite";
import { existsSync, lstatSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { filesMatching } from "../agents/transcripts";
import type { Paths } from "../config/paths";
import { replaceFile } from "../host/files";
import { Forgotten } from "../knowledge/forgotten";
import type { Lesson } from "../learning/lessons";
import { indexAfresh } from "../ledger/words";
import { Documents } from "../store/documents";
import { configFiles, listBackups } from "./backups";
import { damageIn, removeStore } from "./stores";

// Changing these would lose a worktree, a session or a right, so a name in them is reported instead.
const workingTables = /^(workspaces|repos|trust|skills|devices|console|plugins|standing_rules|fleet_\w+)$/;
const workingFields = /^(dir|path|gitDir|file|branch|base|remote|host|env|args|cursor|pull|thread|target)$/;
const vocabulary =
  /^(type|kind|state|status|agent|model|wanted|authority|predicate|feature|step|start|may|role|\w+Id|\w+_id|conversation)$/;
const pastTables = /^(events|stints|waits|deliveries)$/;

/** By place, in how many rows or files the name is taken out, and in how many it must stay. */
export type Tally = { erased: Record<string, number>; left: Record<string, number> };

const count = (tally: Record<string, number>, place: string) => {
  tally[place] = (tally[place] ?? 0) + 1;
};

type Erase = (text: string) => string;

function eraseIn(value: unknown, field: string, erase: Erase, isPast: boolean): unknown {
  const isItemId = /^item_?id$/i.test(field);
  if (!isItemId && (vocabulary.test(field) || (!isPast && workingFields.test(field)))) return value;
  if (Array.isArray(value)) return value.map((inner) => eraseIn(inner, field, erase, isPast));
  if (typeof value === "object" && value)
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, eraseIn(inner, key, erase, isPast)]));
  if (typeof value !== "string") return value;
  return erase(value);
}

function eraseCell(text: string, column: string, erase: Erase, table: string): string {
  const isJson = /^(body|fields|choices|progress)$/.test(column) || (column === "state" && text.startsWith("{"));
  const isPast = pastTables.test(table);
  if (table === "item_links") return erase(text);
  return isJson
    ? JSON.stringify(eraseIn(JSON.parse(text), "", erase, isPast))
    : String(eraseIn(text, column, erase, isPast));
}

/** What was agreed to, or queued, was other words. */
const afterErasing: Record<string, string> = {
  proposals:
    "UPDATE proposals SET is_live = 0, body = json_set(body, '$.state', 'withdrawn') WHERE rowid = ? AND is_live",
  message_texts: `UPDATE messages SET state = 'failed', reason = 'it named someone who was forgotten'
                  WHERE state = 'queued' AND id = (SELECT id FROM message_texts WHERE rowid = ?)`,
};
const goesWhole = (table: string, row: Record<string, unknown>, names: Forgotten) =>
  table === "facts"
    ? names.isIn(String(row.subject)) || names.isIn(String(row.value))
    : /^(aliases|recents|last_screens)$/.test(table);
/** The word indexes, which are made again. */
const rebuilds: Record<string, (db: Database) => void> = {
  items: indexAfresh,
  texts: (db) => db.run("INSERT INTO words (words) VALUES ('rebuild')"),
};

function eraseTable(db: Database, table: string, names: Forgotten, tally: Tally, place: string): void {
  const columns = db
    .query("SELECT name FROM pragma_table_info(?) WHERE type = 'TEXT'")
    .values(table)
    .flat() as string[];
  if (columns.length === 0) return;
  const rows = db.query<Record<string, string | null> & { at_: number }, []>(
    `SELECT rowid AS at_, ${columns.map((name) => `"${name}"`)} FROM ${table}`,
  );
  const found = [
    ...Iterator.from(rows.iterate()).filter((row) => columns.some((column) => names.isIn(row[column] ?? ""))),
  ];
  for (const row of found) {
    // No two sessions may have one name.
    const mark = table === "sessions" ? `[forgotten ${row.at_}]` : undefined;
    const erase = (text: string) => names.erase(text, mark);
    const cells = columns.map((column) =>
      row[column] && names.isIn(row[column]) ? eraseCell(row[column], column, erase, table) : (row[column] ?? null),
    );
    const isDropped = goesWhole(table, row, names);
    const update = `UPDATE OR IGNORE ${table} SET ${columns.map((name) => `"${name}" = ?`)} WHERE rowid = ?`;
    const isDone =
      !workingTables.test(table) &&
      (isDropped ? db.run(`DELETE FROM ${table} WHERE rowid = ?`, [row.at_]) : db.run(update, [...cells, row.at_]))
        .changes > 0;
    if (isDone && afterErasing[table]) db.run(afterErasing[table], [row.at_]);
    count(
      isDone && (isDropped || !cells.some((cell) => names.isIn(cell ?? ""))) ? tally.erased : tally.left,
      `${place}: ${table}`,
    );
  }
  rebuilds[table]?.(db);
}

function eraseStore(file: string, place: string, names: Forgotten, tally: Tally): void {
  if (!existsSync(file)) return;
  using db = new Database(file);
  const tables = db
    .query("SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite_%'")
    .values()
    .flat() as string[];
  db.transaction(() => tables.map((table) => eraseTable(db, table, names, tally, place)))();
  // Free pages and the log still hold the old rows.
  db.run("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
}

const filesAt = (path: string) =>
  lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ? filesMatching(path, "**") : [path].filter(existsSync);

/** What forgetting these names would take. One that is also another person's, whole or in part, is `shared`. */
export function foresee(paths: Paths, entity: string | undefined, names: string[]) {
  using db = new Database(paths.database, { readonly: true });
  const others = db
    .query<{ entity: string; alias: string }, [string]>(
      "SELECT * FROM aliases WHERE entity LIKE 'person/%' AND entity != ?",
    )
    .all(entity ?? "");
  const shared = names.flatMap((name) => {
    const one = Forgotten.read().with([name]);
    const other = others.find(({ alias }) => one.isIn(alias));
    return other ? { name, entity: other.entity } : [];
  });
  const own = names.filter((name) => !shared.some((one) => one.name === name));
  const erased = Forgotten.read().with(own);
  const facts = db.query<Record<string, unknown>, []>("SELECT subject, value FROM facts").all();
  return { own, shared, facts: facts.filter((fact) => goesWhole("facts", fact, erased)).length };
}

/** Only in the lines that learning added. */
function eraseLessons(paths: Paths, names: Forgotten): void {
  using db = new Database(paths.database, { readonly: true });
  for (const file of new Set(new Documents<Lesson>(db, "lessons").all().flatMap(({ file }) => filesAt(file)))) {
    const text = readFileSync(file, "utf8");
    const rest = text.replace(/^.*(?=<!-- muster [\w-]+ -->)/gm, (line) => names.erase(line));
    if (rest !== text) replaceFile(file, rest);
  }
}

export function forget(paths: Paths, aliases: string[]): Tally {
  const tally: Tally = { erased: {}, left: {} };
  // First, so that a run that is cut short is finished by the next.
  const names = Forgotten.read(paths.forgotten).with(aliases);
  names.save(paths.forgotten);
  const backups = listBackups(paths);
  for (const { dir, store } of backups) {
    if (damageIn(store)) rmSync(dir, { recursive: true });
    else eraseStore(store, "backups", names, tally);
  }
  if (damageIn(paths.history)) removeStore(paths.history);
  eraseLessons(paths, names);
  eraseStore(paths.history, "the search index", names, tally);
  const own = [
    dirname(paths.log),
    paths.bugReports,
    paths.missedHooks,
    ...backups.flatMap(({ dir }) => [`${dir}/config`, `${dir}/summary.md`]),
  ];
  for (const file of own.flatMap(filesAt)) {
    const text = readFileSync(file, "utf8");
    if (!names.isIn(text)) continue;
    writeFileSync(file, names.erase(text));
    count(tally.erased, "logs and reports");
  }
  for (const file of configFiles(paths).flatMap(filesAt))
    if (names.isIn(readFileSync(file, "utf8"))) count(tally.left, file);
  eraseStore(paths.database, "the store", names, tally);
  return tally;
}
