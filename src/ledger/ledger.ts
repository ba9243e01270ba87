import type { Database } from "bun:sqlite";
import { Topic } from "../common/async";
import { type Clock, dayMs } from "../common/clock";
import { MusterError } from "../common/errors";
import { redacted } from "../common/secrets";
import { harmless, oneLine } from "../common/text";
import type { Change, EventLog } from "../store/events";
import { checkMove, firstState, isOpenState, type Kind, type LinkType, movesFrom } from "./machines";
import { LedgerReader } from "./reader";
import type { Fields, Item, News } from "./tables";
import { indexItem } from "./words";

export type Draft = {
  id: string;
  kind: Kind;
  title: string;
  text?: string;
  url?: string | null;
  fields?: Fields;
  state?: string;
};

/** Who made a change, and why. */
export type Stamp = { by: string; detail?: string; news?: News };

const mostChars = 20_000;
const bounded = (text: string) => harmless(redacted(text).slice(0, mostChars));

/** The user's work, as items. Doing anything to it twice changes nothing the second time. */
export class Ledger extends LedgerReader {
  readonly moved = new Topic<Item>();

  constructor(
    db: Database,
    private readonly events: EventLog,
    private readonly clock: Clock,
  ) {
    super(db);
  }

  /** Adds it, or brings its words and fields up to date. It never changes the state of one that is there. */
  upsert({ id, kind, state = firstState(kind), ...draft }: Draft, stamp: Stamp): Item {
    const [before, at] = [this.get(id), this.clock.now()];
    const start = before ?? {
      id,
      kind,
      state,
      isOpen: isOpenState(kind, state),
      sessionId: null,
      createdAt: at,
      movedAt: at,
    };
    const item: Item = {
      ...start,
      title: oneLine(redacted(draft.title)),
      text: draft.text === undefined ? (before?.text ?? "") : bounded(draft.text),
      url: draft.url ? oneLine(redacted(draft.url), 2000) : (before?.url ?? null),
      fields: { ...before?.fields, ...draft.fields },
    };
    if (!before) this.commit(item, "added", stamp);
    else if (!Bun.deepEquals(item, before)) this.commit(item, "updated");
    return item;
  }

  /** An item cannot be finished while something that blocks it is open, unless that is forced. */
  check(item: Item, to: string, force = false): void {
    checkMove(item, to);
    const blocker = this.links(item.id).find((link) => link.type === "blocked-by" && this.get(link.item)?.isOpen);
    if (!isOpenState(item.kind, to) && blocker && !force)
      throw new MusterError(
        `${item.id} is blocked by ${blocker.item}, which is open. Finish that first, or add --force.`,
      );
  }

  move(id: string, to: string, { force, ...stamp }: Stamp & { force?: boolean }, patch: Patch = {}): Item {
    const before = this.require(id);
    if (before.state === to) return before;
    this.check(before, to, force);
    const isOpen = isOpenState(before.kind, to);
    const item = {
      ...patched(before, patch),
      state: to,
      isOpen,
      movedAt: this.clock.now(),
      ...(!isOpen && { sessionId: null }),
    };
    this.commit(item, to, stamp);
    this.moved.emit(item);
    return item;
  }

  /** For what has happened outside, which nothing blocks. An item that cannot go there, as a dismissed one, stays. */
  follow(id: string, to: string, stamp: Stamp, patch: Patch = {}): void {
    const { kind, state } = this.require(id);
    if (movesFrom(kind, state).includes(to) && state !== "dismissed")
      this.move(id, to, { ...stamp, force: true }, patch);
    else this.amend(id, patch);
  }

  amend(id: string, patch: Patch): void {
    const before = this.require(id);
    const item = patched(before, patch);
    if (!Bun.deepEquals(item, before)) this.commit(item, "updated");
  }

  /** Adds to its history. `also` commits with that. */
  note(id: string, what: string, stamp: Stamp, patch: Patch = {}, ...also: Change[]): void {
    this.commit(patched(this.require(id), patch), what, stamp, ...also);
  }

  link(from: string, type: LinkType, to: string, stamp: Stamp, { remove = false } = {}): void {
    const [source, target] = [this.require(from).id, this.require(to).id];
    if (this.links(source).some((link) => link.type === type && link.item === target) !== remove) return;
    if (source === target) throw new MusterError("An item cannot be linked to itself. Give another.", "usage");
    const reachable = `WITH RECURSIVE reached (id) AS (VALUES (?1) UNION SELECT target FROM item_links JOIN reached ON source = id AND type = ?2)
                       SELECT 1 FROM reached WHERE id = ?3`;
    if (!remove && type !== "relates-to" && this.db.query(reachable).get(target, type, source))
      throw new MusterError(
        `That would make a circle, as ${target} is already ${type} ${source}. Remove that link first.`,
      );
    const unlink =
      "DELETE FROM item_links WHERE type = ?2 AND (source = ?1 AND target = ?3 OR type = 'relates-to' AND source = ?3 AND target = ?1)";
    const write = () =>
      this.db.query(remove ? unlink : "INSERT INTO item_links VALUES (?, ?, ?)").run(source, type, target);
    this.note(source, remove ? "unlinked" : "linked", { ...stamp, detail: `${type} ${target}` }, {}, { write });
  }

  /**
   * Deletes what was finished more than that many days ago, and returns the ids. What an open item links to stays, and so
   * does a dismissed item, which its source would otherwise add again.
   */
  prune(days: number, { dryRun = false } = {}): string[] {
    const linkedToOpen = `SELECT source FROM item_links JOIN items ON id = target WHERE is_open = 1
                          UNION SELECT target FROM item_links JOIN items ON id = source WHERE is_open = 1`;
    const old = `SELECT id FROM items WHERE is_open = 0 AND state != 'dismissed' AND moved_at < ? AND id NOT IN (${linkedToOpen})`;
    const ids = this.db
      .query<{ id: string }, [number]>(old)
      .all(this.clock.now() - days * dayMs)
      .map(({ id }) => id);
    const going = "(SELECT value FROM json_each(?1))";
    const write = () => {
      for (const rows of [
        `item_words WHERE rowid IN (SELECT position FROM items WHERE id IN ${going})`,
        `item_history WHERE item_id IN ${going}`,
        `item_links WHERE source IN ${going} OR target IN ${going}`,
        `items WHERE id IN ${going}`,
      ])
        this.db.run(`DELETE FROM ${rows}`, [JSON.stringify(ids)]);
    };
    if (!dryRun && ids.length > 0) this.events.commit({ type: "item.pruned", count: ids.length }, { write });
    return ids;
  }

  /** With no stamp, it is not worth a line of history. */
  private commit(item: Item, what: string, stamp?: Stamp, ...also: Change[]): void {
    const { id, kind, state, isOpen, title, text, url, fields, sessionId, createdAt, movedAt } = item;
    const upsert = `INSERT INTO items VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) ON CONFLICT (id) DO UPDATE SET
                      state = ?3, is_open = ?4, title = ?5, text = ?6, url = ?7, fields = ?8, session_id = ?9, moved_at = ?11`;
    const write = () => {
      const before = this.get(id);
      this.db
        .query(upsert)
        .run(id, kind, state, Number(isOpen), title, text, url, JSON.stringify(fields), sessionId, createdAt, movedAt);
      if (before?.title !== title || before.text !== text) indexItem(this.db, item);
      if (stamp)
        this.db
          .query("INSERT INTO item_history VALUES (NULL, ?, ?, ?, ?, ?, ?)")
          .run(id, this.clock.now(), stamp.by, what, bounded(stamp.detail ?? ""), stamp.news ?? null);
    };
    this.events.commit({ type: "item.changed", itemId: id, what, state, by: stamp?.by }, { write }, ...also);
  }
}

type Patch = { fields?: Fields; sessionId?: string | null };

const patched = (item: Item, { fields, ...rest }: Patch): Item => ({
  ...item,
  ...rest,
  fields: { ...item.fields, ...fields },
});
