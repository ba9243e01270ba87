// What follows from the viewers' views: each session's size, and which are being looked at. Pure.
import { z } from "zod";

const cells = z.int().min(1).max(10_000);
const colour = z.string().regex(/^#[\da-f]{6}$/);

export const viewSchema = z.object({
  panes: z.array(z.object({ session: z.string(), cols: cells, rows: cells })).max(4),
  /** The session that its keys go to. */
  driving: z.string().nullable(),
  /** False while its terminal does not have the desktop's focus. */
  isAttentive: z.boolean(),
  /** Null if it draws in its terminal's colours, without knowing them. */
  colours: z.object({ text: colour, bg: colour }).nullable(),
});

export type View = z.output<typeof viewSchema>;

/**
 * `views` starts with the leader: the one that last drove a session, or else the oldest. A session takes the
 * size of whoever drives it, or else of the leader. So looking on from a small screen changes nothing.
 */
export function sizesFor(views: View[]): View["panes"] {
  const driven = views.flatMap(({ panes, driving }) => panes.filter(({ session }) => session === driving));
  const wishes = [...driven, ...(views[0]?.panes ?? [])];
  return wishes.filter((wish) => wishes.find(({ session }) => session === wish.session) === wish);
}

/** The sessions that a viewer has just turned to: brought onto its screen, or given its keys. */
export function turnedTo(before: View | undefined, after: View): string[] {
  const seen = before ? inSight(before) : [];
  const isEntered = (session: string) => session === after.driving && session !== before?.driving;
  return inSight(after).filter((session) => !seen.includes(session) || isEntered(session));
}

export const inSight = ({ panes, isAttentive }: View): string[] =>
  isAttentive ? panes.map(({ session }) => session) : [];
