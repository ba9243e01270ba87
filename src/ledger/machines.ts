// Each kind of item: the states that it goes through, and what they mean for the day.
import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";

/** Whose move it is. An open state that has none is left out of the day's summary. */
export type Standing = "needsUser" | "underWay" | "awaitsOthers";

type Machine = {
  /** Where each open state may go, besides the exits. The first is where an item starts. */
  open: Record<string, string[]>;
  /** Finished states that any open one may go to. */
  exits: string[];
  /** Where each finished state may go back to. */
  finished: Record<string, string[]>;
  standings: Partial<Record<Standing, string[]>>;
  /** The states that count as an achievement, each with its word in a stand-up. */
  achievements: Record<string, string>;
  /** For a kind that has the state `delegated`: where it goes with a report, and without one. */
  afterDelegation?: { reported: string; abandoned: string };
  /** Its title is other people's words, which must not reach more readers than they were meant for. */
  isPrivate?: boolean;
};

const freely = (...states: string[]) =>
  Object.fromEntries(states.map((state) => [state, states.filter((other) => other !== state)]));

/** `answered` is the state once the user has given their opinion. */
const reviewing = (answered: string, achievement: string): Machine => ({
  open: {
    requested: ["delegated", "prepared", answered],
    delegated: ["requested", "prepared", answered],
    prepared: ["delegated", answered, "rereview-requested"],
    [answered]: ["rereview-requested"],
    "rereview-requested": ["delegated", "prepared", answered],
  },
  exits: ["closed", "dismissed"],
  finished: { closed: ["requested"], dismissed: ["requested"] },
  standings: { needsUser: ["requested", "rereview-requested", "prepared"] },
  achievements: { [answered]: achievement },
  afterDelegation: { reported: "prepared", abandoned: "requested" },
});

const finishing = { done: "Finished" };

const machines = {
  review: reviewing("reviewed", "Reviewed"),
  pr: {
    open: freely("draft", "awaiting-review", "failing", "commented", "changes-requested", "approved"),
    exits: ["merged", "closed", "dismissed"],
    finished: { merged: [], closed: ["awaiting-review"], dismissed: ["awaiting-review"] },
    standings: {
      needsUser: ["failing", "commented", "changes-requested", "approved"],
      underWay: ["draft"],
      awaitsOthers: ["awaiting-review"],
    },
    achievements: { merged: "Merged" },
  },
  design: reviewing("commented", "Commented on"),
  mention: {
    open: { new: ["surfaced", "delegated"], surfaced: ["delegated"], delegated: ["surfaced"] },
    exits: ["done", "dismissed"],
    finished: { done: ["new"], dismissed: ["new"] },
    standings: { needsUser: ["new", "surfaced"] },
    achievements: finishing,
    afterDelegation: { reported: "surfaced", abandoned: "surfaced" },
    isPrivate: true,
  },
  task: {
    open: {
      proposed: ["accepted", "declined"],
      accepted: ["delegated", "done"],
      delegated: ["accepted", "reported", "done"],
      reported: ["delegated", "done"],
    },
    exits: ["dropped"],
    finished: { done: ["accepted"], declined: ["proposed"], dropped: ["proposed"] },
    standings: { needsUser: ["proposed", "reported"], underWay: ["accepted"] },
    achievements: finishing,
    afterDelegation: { reported: "reported", abandoned: "accepted" },
  },
  outreach: {
    open: { draft: ["sent"], sent: ["replied", "no-reply", "done"], replied: ["sent", "done"] },
    exits: ["dropped"],
    finished: { done: [], "no-reply": ["replied"], dropped: ["draft"] },
    standings: { needsUser: ["replied"], underWay: ["draft"], awaitsOthers: ["sent"] },
    achievements: finishing,
  },
  ticket: {
    open: freely("todo", "in-progress", "in-review"),
    exits: ["done", "cancelled", "dismissed"],
    finished: {
      done: ["todo", "in-progress", "in-review"],
      cancelled: ["todo", "in-progress", "in-review"],
      dismissed: ["todo"],
    },
    standings: { underWay: ["in-progress", "in-review"] },
    achievements: finishing,
  },
  workstream: {
    open: freely("active", "paused"),
    exits: ["done"],
    finished: { done: ["active"] },
    standings: {},
    achievements: finishing,
  },
} satisfies Record<string, Machine>;

export type Kind = keyof typeof machines;
export const kinds = Object.keys(machines) as [Kind, ...Kind[]];

export const machineOf = (kind: Kind): Machine => machines[kind];

export const firstState = (kind: Kind): string => Object.keys(machineOf(kind).open)[0] ?? "";
export const isOpenState = (kind: Kind, state: string): boolean => Object.hasOwn(machineOf(kind).open, state);
export const allStates = kinds.flatMap((kind) => Object.keys({ ...machineOf(kind).open, ...machineOf(kind).finished }));

export function movesFrom(kind: Kind, state: string): string[] {
  const { open, exits, finished } = machineOf(kind);
  return isOpenState(kind, state) ? [...(open[state] ?? []), ...exits] : (finished[state] ?? []);
}

export function checkMove({ id, kind, state }: { id: string; kind: Kind; state: string }, to: string): void {
  const legal = movesFrom(kind, state);
  if (legal.includes(to)) return;
  const choices = legal.length > 0 ? `It can go to: ${legal.join(", ")}` : "That is final";
  throw new MusterError(`${id} is ${state}, and cannot go to "${oneLine(to)}". ${choices}.`, "usage");
}

/** Each with how it reads from the other end. All but the last have a direction, and so can form no circle. */
export const linkTypes = {
  "part-of": "has-part",
  "blocked-by": "blocks",
  "spawned-from": "spawned",
  "duplicate-of": "has-duplicate",
  tracks: "tracked-by",
  "relates-to": "relates-to",
};
export type LinkType = keyof typeof linkTypes;
