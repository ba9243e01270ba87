// The day in a bounded text, made by code. Secrets are taken out before anything is cut, so that no part of one is left.
import type { Database } from "bun:sqlite";
import { oneLine, plural } from "../common/text";
import { stintFinder } from "../history/stints";
import { signatureOf } from "../ledger/tables";

export type Evidence = { section: keyof typeof sections; at: number; text: string };

const sections = {
  failure: "Tool calls that failed",
  user: "Prompts",
  wait: "Waits for the user",
  ledger: "The ledger",
  trouble: "Muster's own trouble",
};
const [mostRows, lineChars] = [20_000, 700];

/** Only of Muster's own sessions, oldest first. */
export function gatherEvidence(
  index: Database,
  store: Database,
  { since, excluded, clean }: { since: number; excluded: string[]; clean(text: string): string },
): Evidence[] {
  const stintAt = stintFinder(store);
  // Under any name that it has had.
  const hidden = new Set(
    store
      .query("SELECT conversation FROM stints WHERE session IN (SELECT value FROM json_each(?))")
      .values(JSON.stringify(excluded))
      .flat(),
  );
  // The ledger knows a session only by the name that it had when it wrote.
  const otherNames = store
    .query<{ session: string }, [string]>(
      "SELECT DISTINCT session FROM stints WHERE conversation IN (SELECT value FROM json_each(?))",
    )
    .all(JSON.stringify([...hidden]))
    .map(({ session }) => session);
  const hiddenAuthors = new Set([...excluded, ...otherNames].map(signatureOf));
  type Row = Evidence & { conversation: string; agent?: string; by?: string };
  const rows = (db: Database, select: string) =>
    db.query<Row, [number]>(`${select} ORDER BY 1 DESC LIMIT ${mostRows}`).all(since);
  const ofSessions = [
    ...rows(
      index,
      "SELECT at, by AS section, substr(text, 1, 8000) AS text, name AS conversation, agent FROM texts JOIN conversations ON conversations.id = texts.conversation WHERE at >= ? AND by IN ('user', 'failure')",
    ),
    ...rows(
      store,
      "SELECT at, 'wait' AS section, (ms / 60000) || ' min: ' || reason AS text, conversation FROM waits WHERE at >= ?",
    ),
  ].flatMap((row) => {
    const stint = stintAt(row.conversation, row.at);
    return stint && !hidden.has(row.conversation)
      ? { ...row, text: `[${[stint.session, row.agent, stint.type].filter(Boolean).join(", ")}] ${row.text}` }
      : [];
  });
  const others = [
    ...rows(
      store,
      "SELECT at, 'ledger' AS section, by, item_id || ' ' || what || ' by ' || by || ': ' || detail AS text FROM item_history WHERE seq > (SELECT max(seq) FROM item_history) - 20000 AND at >= ?",
    ).filter(({ by = "" }) => !hiddenAuthors.has(by)),
    ...rows(
      store,
      `SELECT unixepoch(at) * 1000 AS at, 'trouble' AS section, body AS text FROM events
       WHERE seq > (SELECT max(seq) FROM events) - 50000 AND unixepoch(at) * 1000 >= ?
       AND body ->> 'type' IN ('message.failed', 'message.unconfirmed', 'pull.repair', 'proposal.failed', 'proposal.rejected', 'watchdog.episodes', 'config.rejected')`,
    ),
  ];
  return [...ofSessions, ...others]
    .map(({ section, at, text }) => ({ section, at, text: oneLine(clean(text), lineChars) }))
    .sort((a, b) => a.at - b.at);
}

/** Each section gets an even share of what the smaller ones leave, and keeps its latest lines. `shown` is what may be quoted. */
export function digestOf(evidence: Evidence[], mostBytes: number): { text: string; shown: Evidence[] } {
  const sizeOf = (lines: Evidence[]) => lines.reduce((sum, { text }) => sum + Buffer.byteLength(text) + 8, 0);
  const groups = [...Map.groupBy(evidence, ({ section }) => section)].sort((a, b) => sizeOf(a[1]) - sizeOf(b[1]));
  let room = mostBytes;
  const parts = groups.map(([section, lines], at) => {
    let share = room / (groups.length - at);
    const first = lines.findLastIndex((line) => {
      share -= sizeOf([line]);
      return share < 0;
    });
    const shown = lines.slice(first + 1);
    room -= sizeOf(shown);
    const omitted = first >= 0 ? [`(${plural(first + 1, "earlier line")} left out)`] : [];
    return {
      shown,
      text: [
        `## ${sections[section]}`,
        ...omitted,
        ...shown.map(({ at, text }) => `${new Date(at).toTimeString().slice(0, 5)} ${text}`),
      ].join("\n"),
    };
  });
  return { text: parts.map(({ text }) => text).join("\n\n"), shown: parts.flatMap(({ shown }) => shown) };
}
