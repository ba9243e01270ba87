export const ticketStates = ["todo", "in-progress", "in-review", "done", "cancelled"] as const;
export type TicketState = (typeof ticketStates)[number];

export type Ticket = { key: string; title: string; text: string; url: string; state: TicketState; isMine: boolean };
type TicketChange = { state?: TicketState; comment?: string };

/** The user's own tickets in one tracker. */
export type Tickets = {
  name: "linear" | "jira";
  /**
   * The user's tickets, and those with these keys, that have changed since the cursor; with none, all of the user's that
   * are unfinished. One may come twice, but none is missed. A failure throws, and the cursor stands.
   */
  changed(cursor: string | undefined, known: string[]): Promise<{ tickets: Ticket[]; cursor: string }>;
  /** Once, with no retry. */
  change(key: string, change: TicketChange): Promise<void>;
  /** Whether all of that change is there, for when its answer was lost. */
  has(key: string, change: TicketChange, since: number): Promise<boolean>;
};
