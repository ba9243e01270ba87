import type { Database, SQLQueryBindings } from "bun:sqlite";
import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";
import { type Kind, type LinkType, linkTypes } from "./machines";
import type { Entry, Item } from "./tables";
import { wordsIn } from "./words";

export type Filter = { kind?: Kind; state?: string; all?: boolean; search?: string; before?: string; limit?: number };

const columns = `id, kind, state, is_open AS isOpen, title, text, url, fields, session_id AS sessionId,
                 created_at AS createdAt, moved_at AS movedAt`;
const entryColumns = "seq, item_id AS itemId, at, by, what, detail, news";
export class LedgerReader {
  constructor(protected readonly db: Database) {}

  get(id: string): Item | undefined {
    return this.select("items WHERE id = ?", id)[0];
  }

  /** By its id, or its address. */
  require(wanted: string): Item {
    const item =
      this.get(wanted.trim()) ?? this.select("items WHERE is_open = 1 AND url = ? LIMIT 1", wanted.trim())[0];
    if (!item) throw new MusterError(`The ledger has no item "${oneLine(wanted)}". \`muster ledger ls\` lists them.`);
    return item;
  }

  /** Newest first. Each word of a search matches the start of a word. */
  list({ kind, state, all, search, before, limit = -1 }: Filter): Item[] {
    const words = wordsIn(search ?? "")
      .map((word) => `"${word}"*`)
      .join(" ");
    if (search?.trim() && !words) return [];
    const filters = [
      kind && "items WHERE kind = ?1",
      state && "items WHERE state = ?2",
      !all && !state && "items WHERE is_open = 1",
      words && "item_words WHERE item_words MATCH ?3",
    ].filter(Boolean);
    const older = before ? "rowid < (SELECT position FROM items WHERE id = ?4)" : "TRUE";
    // Each index gives its rows in order, so SQLite merges them and reads only the items of the page.
    const matching = (filters.length > 0 ? filters : ["items WHERE TRUE"])
      .map((rows) => `SELECT rowid FROM ${rows} AND ${older}`)
      .join(" INTERSECT ");
    return this.select(
      `items WHERE position IN (${matching} ORDER BY 1 DESC LIMIT ?5) ORDER BY position DESC`,
      kind ?? null,
      state ?? null,
      words,
      before ? this.require(before).id : null,
      limit,
    );
  }

  held(): Item[] {
    return this.select("items WHERE session_id IS NOT NULL");
  }

  movedSince(at: number, limit: number): Item[] {
    return this.select("items WHERE moved_at >= ? ORDER BY moved_at DESC LIMIT ?", at, limit);
  }

  /** Whatever is part of it or arose from it, at any depth, newest first. */
  within(id: string): Item[] {
    const inside = `WITH RECURSIVE inside (id) AS (VALUES (?1) UNION SELECT source FROM item_links JOIN inside ON target = inside.id
                    WHERE type IN ('part-of', 'spawned-from')) SELECT id FROM inside`;
    return this.select(`items WHERE id IN (${inside}) AND id != ?1 ORDER BY position DESC`, id);
  }

  /** Its last entries, oldest first. */
  history(id: string, limit = -1): Entry[] {
    const query = `SELECT ${entryColumns} FROM item_history WHERE item_id = ? ORDER BY seq DESC LIMIT ?`;
    return this.db.query<Entry, [string, number]>(query).all(id, limit).reverse();
  }

  news(after: number, limit: number): Entry[] {
    const query = `SELECT ${entryColumns} FROM item_history WHERE news IS NOT NULL AND seq > ? ORDER BY seq LIMIT ?`;
    return this.db.query<Entry, [number, number]>(query).all(after, limit);
  }

  /** From both ends, each as it reads from this one. */
  links(id: string): { type: string; item: string }[] {
    const rows = this.db
      .query<{ source: string; type: LinkType; target: string }, [string]>(
        "SELECT * FROM item_links WHERE source = ?1 OR target = ?1",
      )
      .all(id);
    return rows.map(({ source, type, target }) =>
      source === id ? { type, item: target } : { type: linkTypes[type], item: source },
    );
  }

  private select(rest: string, ...values: SQLQueryBindings[]): Item[] {
    return this.db
      .query<Omit<Item, "fields"> & { fields: string }, SQLQueryBindings[]>(`SELECT ${columns} FROM ${rest}`)
      .all(...values)
      .map((row) => ({ ...row, isOpen: Boolean(row.isOpen), fields: JSON.parse(row.fields) }));
  }
}
