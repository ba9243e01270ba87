// The other machines' sessions, as rows of this one's list.
import type { SessionView } from "../sessions/schema";
import type { Board } from "./board";
import { requestOf, ticketOf } from "./names";
import { isSilent, type Machine, type SessionReport } from "./records";

/** Without those whose request has been placed elsewhere since. */
export function sessionsOf({ id, member, session, assignment }: Machine, board: Board): [string, SessionReport][] {
  const isFenced = (ticket: string) => {
    const request = board.requests.get(requestOf(ticket));
    return assignment.has(ticket) && !(request?.machine === id && ticketOf(request) === ticket);
  };
  return !member || member.isRevoked ? [] : [...session].filter(([, { ticket }]) => !(ticket && isFenced(ticket)));
}

export const cutOff = "this machine is cut off from the fleet";

/** Why what is known of a machine may no longer be so. */
export const whyStale = (machine: Machine, isConnected: boolean): string | undefined =>
  !isConnected ? cutOff : isSilent(machine, Date.now()) ? `${machine.member?.name} is silent` : undefined;

export function rowsOf(machine: Machine, board: Board, isConnected: boolean): SessionView[] {
  const name = machine.member?.name ?? "";
  const stale = whyStale(machine, isConnected);
  return sessionsOf(machine, board).map(
    ([id, { ticket, place, isDelivering, entries: _, ...report }]): SessionView => ({
      ...report,
      id: `${id}@${name}`,
      workspaceId: `${report.workspaceId}@${name}`,
      dir: `${name}:${place}`,
      machine: name,
      ...(stale && { status: "unknown", reason: `${stale}; last seen ${report.status}`, since: null }),
      remote: {
        request: ticket && requestOf(ticket),
        allowsTyping: machine.about?.allowsTyping ?? false,
        isDelivering,
      },
      doing: null,
      modified: false,
      failure: null,
      tmuxSocket: null,
      pull: null,
      conflictsWith: [],
    }),
  );
}
