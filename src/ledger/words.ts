// The index that searches read. Items and searches are split into words by one rule, so an item's own words always find it.
import type { Database } from "bun:sqlite";

/** SQLite's older Unicode tables split words at these few letters, and the index refuses a search term that it splits. */
const word = /[[\p{L}\p{N}]--[\u19b0-\u19c0\u19c8\u19c9\u1cf2\u1cf3]]+/gv;
const looseAccent = /[\u0300-\u036f]/g;

export const wordsIn = (text: string): string[] => text.normalize().replace(looseAccent, "").match(word) ?? [];

export function indexItem(db: Database, { id, title, text }: { id: string; title: string; text: string }): void {
  db.query(
    "INSERT OR REPLACE INTO item_words (rowid, id, title, text) VALUES ((SELECT position FROM items WHERE id = ?), ?, ?, ?)",
  ).run(id, ...[id, title, text].map((part) => wordsIn(part).join(" ")));
}

/** Leaves no trace of the words that items once had. */
export function indexAfresh(db: Database): void {
  db.transaction(() => {
    db.run("INSERT INTO item_words (item_words) VALUES ('delete-all')");
    const items = db.query<{ id: string; title: string; text: string }, []>("SELECT id, title, text FROM items");
    for (const item of items.iterate()) indexItem(db, item);
  })();
}
