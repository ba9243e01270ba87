import type { Database } from "bun:sqlite";
import { Topic } from "../common/async";
import { dayMs } from "../common/clock";
import { MusterError } from "../common/errors";
import { dayOf } from "../common/periods";
import { oneLine } from "../common/text";
import type { Migrations } from "../store/database";
import type { EventBody, EventLog } from "../store/events";

export const knowledgeMigrations: Migrations = {
  feature: "knowledge",
  steps: [
    `CREATE TABLE aliases (entity TEXT NOT NULL, alias TEXT NOT NULL, folded TEXT NOT NULL, PRIMARY KEY (entity, folded)) STRICT;
     CREATE INDEX aliases_by_name ON aliases (folded);
     CREATE TABLE facts (
       id TEXT NOT NULL UNIQUE,
       subject TEXT NOT NULL,
       predicate TEXT NOT NULL,
       value TEXT NOT NULL,
       source TEXT NOT NULL,
       authority TEXT NOT NULL,
       by TEXT NOT NULL,
       state TEXT NOT NULL,
       added_at INTEGER NOT NULL,
       since INTEGER NOT NULL,
       until INTEGER,
       supersedes TEXT
     ) STRICT;
     CREATE INDEX facts_by_subject ON facts (subject, predicate);
     CREATE INDEX facts_by_value ON facts (value);
     CREATE INDEX facts_by_state ON facts (state, added_at)`,
  ],
};

export const authorities = ["user", "observed", "stakeholder", "inferred"] as const;

/** True from `since` until `until`, if it is confirmed. */
export type Fact = {
  id: string;
  /** An entity, as TYPE/NAME. A value may be one too. */
  subject: string;
  predicate: string;
  value: string;
  source: string;
  authority: (typeof authorities)[number];
  by: string;
  state: "pending" | "confirmed" | "rejected";
  addedAt: number;
  since: number;
  until: number | null;
  supersedes: string | null;
};

const lapseMs = 30 * dayMs;

/** It was not reviewed in time, and is no longer shown for review. */
export const hasLapsed = ({ state, addedAt }: Fact): boolean => state === "pending" && addedAt <= Date.now() - lapseMs;

/** A subject has only one of each of these at a time. */
export const singleValued = ["owner", "lead", "manager", "team", "title", "timezone", "status", "channel", "location"];

export const fold = (text: string): string =>
  (
    text
      .normalize()
      .toLowerCase()
      .match(/[\p{L}\p{N}\p{M}]+/gu) ?? []
  ).join(" ");

const trueAt = "state = 'confirmed' AND since <= ?1 AND (until IS NULL OR until > ?1)";
const everTrue = "state = 'confirmed' AND (until IS NULL OR until > since)";

function displaces({ id, subject, predicate, value, supersedes }: Fact, other: Fact): boolean {
  if (other.id === supersedes) return true;
  const isOnTheSame = other.id !== id && other.subject === subject && other.predicate === predicate;
  return isOnTheSame && (singleValued.includes(predicate) || other.value === value);
}

const firstStart = (facts: Fact[]) => (facts.length > 0 ? Math.min(...facts.map(({ since }) => since)) : null);

export class Knowledge {
  readonly changed = new Topic();

  constructor(
    private readonly db: Database,
    private readonly events: EventLog,
  ) {}

  aliasesOf(entity: string): string[] {
    return this.db.query("SELECT alias FROM aliases WHERE entity = ? ORDER BY rowid").values(entity).flat() as string[];
  }

  aliases(): { entity: string; folded: string }[] {
    return this.db.query<{ entity: string; folded: string }, []>("SELECT entity, folded FROM aliases").all();
  }

  /** By TYPE/NAME, or by an alias that only one has. */
  require(wanted: string): string {
    const query = "SELECT DISTINCT entity FROM aliases WHERE entity = ? OR folded = ?";
    const found = this.db.query(query).values(wanted.trim().toLowerCase(), fold(wanted)).flat() as string[];
    if (found.length > 1) throw new MusterError(`"${oneLine(wanted)}" could be ${found.join(" or ")}. Say which.`);
    if (!found[0])
      throw new MusterError(
        `Nothing is known of "${oneLine(wanted)}". Write a new entity as TYPE/NAME, such as service/billing.`,
      );
    return found[0];
  }

  fact(id: string): Fact {
    const [fact] = this.select("id = ?", id.trim().toLowerCase());
    if (!fact) throw new MusterError(`There is no fact ${oneLine(id)}. \`muster kg search\` finds them.`);
    return fact;
  }

  /** What is said of it, and what has it as a value. Without a time, all there has ever been. */
  about(entity: string, at?: number): Fact[] {
    return this.select(
      `(subject = ?2 OR value = ?2) AND (?1 IS NULL OR ${trueAt}) ORDER BY subject != ?2, predicate, since`,
      at ?? null,
      entity,
    );
  }

  trueAt(at: number): Fact[] {
    return this.select(`${trueAt} ORDER BY since DESC`, at);
  }

  pending(): Fact[] {
    return this.select("state = 'pending' AND added_at > ? ORDER BY subject, added_at", Date.now() - lapseMs);
  }

  addAliases(entity: string, aliases: string[]): void {
    this.commit({ type: "knowledge.named" }, () => this.name(entity, aliases));
  }

  /** Without aliases, its subject becomes an entity only once it is confirmed. */
  add(fact: Fact, aliases?: string[]): void {
    this.commit({ type: "knowledge.added", factId: fact.id }, () => {
      if (aliases) this.name(fact.subject, aliases);
      const values =
        "$id, $subject, $predicate, $value, $source, $authority, $by, $state, $addedAt, $since, $until, $supersedes";
      this.db.query(`INSERT INTO facts VALUES (${values})`).run(fact);
      if (fact.state === "confirmed") this.supersede(fact);
    });
  }

  /** Rejecting one that was confirmed ends it now, and keeps its past. One that has not begun is taken back whole. */
  review(fact: Fact, isTrue: boolean): void {
    this.commit({ type: "knowledge.reviewed", factId: fact.id }, () => {
      const wasConfirmed = fact.state === "confirmed";
      if (wasConfirmed && (isTrue || fact.since <= Date.now())) {
        if (!isTrue)
          this.db.run("UPDATE facts SET until = min(coalesce(until, ?1), ?1) WHERE id = ?2", [Date.now(), fact.id]);
        return;
      }
      this.db.run("UPDATE facts SET state = ? WHERE id = ?", [isTrue ? "confirmed" : "rejected", fact.id]);
      if (wasConfirmed) this.reinstate(fact);
      if (!isTrue) return;
      this.name(fact.subject, []);
      this.supersede(fact);
    });
  }

  /** It ends what held when it began, and what it corrects. If it is itself old news, it ends where the next begins. */
  private supersede(fact: Fact): void {
    const rivals = this.rivalsOf(fact).filter(({ until }) => until === null || until > fact.since);
    // It takes the place of the one that it names, even if that began later.
    const reach = Math.max(fact.since, rivals.find(({ id }) => id === fact.supersedes)?.since ?? fact.since);
    // A date stands for its midnight, so within a day the later word counts.
    const isEnded = ({ since, addedAt }: Fact) =>
      since <= reach || (dayOf(since) === dayOf(fact.since) && addedAt <= fact.addedAt);
    for (const { id, since } of rivals.filter(isEnded)) this.end(id, Math.max(since, fact.since));
    this.end(fact.id, firstStart(rivals.filter((rival) => !isEnded(rival))));
  }

  /** What it would have ended goes on, until something else ends that. */
  private reinstate(rejected: Fact): void {
    for (const held of this.rivalsOf(rejected).filter(({ until }) => until === rejected.since)) {
      const later = this.select(`${everTrue} AND since >= ?`, rejected.since);
      this.end(held.id, firstStart(later.filter((next) => displaces(next, held))));
    }
  }

  private rivalsOf(fact: Fact): Fact[] {
    const { subject, predicate, supersedes } = fact;
    return this.select(
      `${everTrue} AND (id = ? OR (subject = ? AND predicate = ?))`,
      supersedes,
      subject,
      predicate,
    ).filter((other) => displaces(fact, other));
  }

  private end(id: string, until: number | null): void {
    this.db.run("UPDATE facts SET until = ? WHERE id = ?", [until, id]);
  }

  private name(entity: string, aliases: string[]): void {
    for (const alias of [...aliases, entity.slice(entity.indexOf("/") + 1)])
      this.db.run("INSERT OR IGNORE INTO aliases VALUES (?, ?, ?)", [entity, alias, fold(alias)]);
  }

  /** Events name no entity, so that the log says nothing of anyone. */
  private commit(event: EventBody, write: () => void): void {
    this.events.commit(event, { write });
    this.changed.emit();
  }

  private select(where: string, ...values: (string | number | null)[]): Fact[] {
    const columns =
      "id, subject, predicate, value, source, authority, by, state, added_at AS addedAt, since, until, supersedes";
    return this.db
      .query<Fact, (string | number | null)[]>(`SELECT ${columns} FROM facts WHERE ${where}`)
      .all(...values);
  }
}
