import { oneLine } from "../common/text";
import type { InboxEntry } from "../inbox/inbox";
import { machineOf, type Standing } from "../ledger/machines";
import type { Item } from "../ledger/tables";
import type { SessionView } from "../sessions/schema";

type Line = { id: string; text: string };

type Facts = {
  inbox: InboxEntry[];
  sessions: SessionView[];
  open: Item[];
  /** Since the last working day began. */
  moved: Item[];
  /** Tasks whose pull requests were merged since then, whether or not the ledger has them. */
  merged: { url: string; title: string; number: number }[];
  problems: string[];
};

const stands =
  (standing: Standing) =>
  ({ kind, state }: Item) =>
    machineOf(kind).standings[standing]?.includes(state);
const achievementOf = ({ kind, state }: Item) => machineOf(kind).achievements[state];

/** The day at a glance. Pure. */
export function todayOf({ inbox, sessions, open, moved, merged, problems }: Facts) {
  const line = ({ id, state, title }: Item): Line => ({ id, text: `${title} (${state})` });
  const names = new Map(sessions.map(({ id, name }) => [id, name]));
  const held = open.filter(({ sessionId }) => sessionId);
  const free = open.filter(({ sessionId }) => !sessionId);
  const isAsked = ({ id }: Item) => inbox.some(({ item }) => item === id);
  const done = moved.filter(achievementOf);
  const otherMerges = merged.filter(({ url }) => !done.some((item) => item.url === url));
  const underWay = free.filter(stands("underWay"));
  const waiting = free.filter(stands("awaitsOthers"));
  const busy = sessions.filter(
    ({ id, status }) => status === "working" && !held.some(({ sessionId }) => sessionId === id),
  );

  const told = (items: Item[]) => items.filter(({ kind }) => !machineOf(kind).isPrivate);
  const sections: [string, string[]][] = [
    [
      "Done",
      [
        ...told(done).map((item) => `${achievementOf(item)}: ${item.title}`),
        ...otherMerges.map(({ title }) => `Merged: ${oneLine(title)}`),
      ],
    ],
    ["Today", told([...held, ...underWay]).map(({ title }) => title)],
    ["Waiting on others", told(waiting).map(({ title }) => title)],
  ];
  return {
    needsYou: [
      ...inbox.map(({ id, session, text }): Line => ({ id, text: `${session}: ${text}` })),
      ...free
        .filter(stands("needsUser"))
        .filter((item) => !isAsked(item))
        .map(line),
    ],
    inFlight: [
      ...held.map(
        ({ id, title, sessionId }): Line => ({ id, text: `${title} (with "${names.get(sessionId ?? "")}")` }),
      ),
      ...busy.map(({ name, reason }): Line => ({ id: name, text: reason })),
      ...[...underWay, ...waiting].map(line),
    ],
    done: [
      ...done.map(line),
      ...otherMerges.map(({ number, title }): Line => ({ id: `#${number}`, text: `${oneLine(title)} (merged)` })),
    ],
    problems,
    standUp: sections
      .flatMap(([heading, lines]) => (lines.length > 0 ? [`${heading}:`, ...lines.map((text) => `- ${text}`)] : []))
      .join("\n"),
  };
}
