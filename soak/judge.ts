// Holds what the agents wrote down against what Muster was asked, and said. Pure. Each function lists the breaches.
import type { Sent } from "./traffic";

type Note = { session: string; pid: number; event: string; detail: string };
type Receipts = Map<string, { state: string; reason: string | null }>;

const brief = (text: string) => JSON.stringify(text.slice(0, 60));
const having = (journal: Note[], ...events: string[]) => journal.filter(({ event }) => events.includes(event));

export function judgeMessages(sent: Sent[], receipts: Receipts, journal: Note[]) {
  const prompts = having(journal, "prompt");
  // Muster may put a space after a message, to close a pop-up.
  const arrivals = Map.groupBy(prompts, ({ session, detail }) => `${session} ${detail.trimEnd()}`);
  const keyOf = ({ sessionId, text }: Sent) => `${sessionId} ${text}`;
  const timesArrived = (message: Sent) => arrivals.get(keyOf(message))?.length ?? 0;
  const stateOf = ({ id }: Sent) => receipts.get(id)?.state ?? "refused";
  const listed = (isBreach: (message: Sent) => boolean) =>
    sent.filter(isBreach).map((message) => `${message.id} ${brief(keyOf(message))}`);

  const known = new Set(sent.map(keyOf));
  const lastPlace = new Map<string, number>();
  const isOvertaken = (message: Sent) => {
    if (message.isUrgent || timesArrived(message) === 0) return false;
    const [place, last = -1] = [prompts.indexOf(arrivals.get(keyOf(message))[0]), lastPlace.get(message.sessionId)];
    lastPlace.set(message.sessionId, place);
    return place < last;
  };
  return {
    "Lost, though the receipt says delivered": listed((one) => stateOf(one) === "delivered" && timesArrived(one) === 0),
    "Arrived, though refused, failed or still queued": listed(
      (one) => !["delivered", "unconfirmed"].includes(stateOf(one)) && timesArrived(one) > 0,
    ),
    Doubled: listed((one) => timesArrived(one) > 1),
    "Out of order": listed(isOvertaken),
    "Prompts that nobody sent: cut, joined to a draft, or Muster's own": [...arrivals.keys()]
      .filter((key) => !known.has(key))
      .map(brief),
    "Keys that reached a dialog, or were not a message's": having(journal, "key in a dialog", "stray key").map(
      ({ session, event, detail }) => `${session}: ${event} ${brief(detail)}`,
    ),
  };
}

/** An agent may end only with a tmux server that the campaign killed, and must then come back in its conversation. */
export function judgeLives(journal: Note[], killedServers: Set<number>, isAlive: (pid: number) => boolean) {
  const lives = having(journal, "started").map((note) => ({ ...note, ...JSON.parse(note.detail) }));
  const bySession = [...Map.groupBy(lives, ({ session }) => session).values()];
  return {
    "Agents that Muster ended": lives
      .filter(({ pid, server }) => !killedServers.has(server) && !isAlive(pid))
      .map(({ session, pid }) => `${session}, process ${pid}`),
    "Sessions with two processes": bySession
      .filter((own) => own.filter(({ pid, server }) => !killedServers.has(server) && isAlive(pid)).length > 1)
      .map(([{ session }]) => session),
    "Agents that came back in another conversation": bySession
      .filter((own) => new Set(own.map(({ conversation }) => conversation)).size > 1)
      .map(([{ session }]) => session),
  };
}

/** `performed` has a line from each proposed command that ran. */
export const judgeProposals = (performed: string[]) => ({
  "Proposals performed without consent, or twice": performed.filter(
    (word, at) => !word.startsWith("approved") || performed.indexOf(word) !== at,
  ),
});
