import type { Database } from "bun:sqlite";
import { type Clock, dayMs, minuteMs } from "../common/clock";
import { MusterError, messageOf } from "../common/errors";
import { redacted } from "../common/secrets";
import { newId, oneLine } from "../common/text";
import { Unreachable } from "../forge/forge";
import { Documents } from "../store/documents";
import type { EventLog } from "../store/events";
import { whenRoom } from "../store/patient-writes";
import { type Action, checked, headlineOf, textOf } from "./actions";
import { covers, type Rule } from "./rules";
import { type Proposal, ProposalStore } from "./store";

export type Performer = {
  /** Returns what came of it. A plain `MusterError` means that it did not happen; any other leaves that open. */
  perform(proposal: Proposal): Promise<string>;
  /** What came of it, if it did happen; null if it did not; undefined if that cannot be told. */
  verify(proposal: Proposal): Promise<string | null | undefined>;
};

export type Wish = Pick<Proposal, "action" | "by"> & Partial<Pick<Proposal, "itemId" | "reason" | "isNudge">>;

const mostPending = 200;
// A request whose answer was lost may still be on its way.
const inFlightMs = minuteMs;

/** Where it acts and what it does there, whatever its words. Null if no two of its type are known to be alternatives. */
function targetOf(action: Action): unknown[] | null {
  switch (action.type) {
    case "slack":
      return [action.channel, action.thread];
    case "comment":
    case "review":
    case "merge":
      return [action.pull];
    case "ticket":
      return [action.tracker, action.key, Boolean(action.state), Boolean(action.text)];
    case "delegate":
      return [action.as];
    case "command":
    case "note":
      return null;
  }
}

/** A later proposal with the same aim takes the earlier one's place. */
function aimOf({ action, itemId, by }: Proposal): unknown[] | null {
  const target = targetOf(action);
  return itemId && target ? [by, itemId, action.type, ...target] : null;
}

/** Outward actions that wait for consent. Each is performed at most once: that it has begun is stored first. */
export class Proposals extends ProposalStore {
  readonly rules: Documents<Rule>;

  constructor(
    db: Database,
    events: EventLog,
    private readonly clock: Clock,
    private readonly performer: Performer,
  ) {
    super(db, events);
    this.rules = new Documents(db, "standing_rules");
    for (const cutShort of this.live().filter(({ state }) => state === "performing"))
      this.save({ ...cutShort, state: "unknown", outcome: "the daemon ended while it was under way" });
  }

  /** The same action twice is one proposal. A standing rule that covers it has it performed at once. */
  async propose(wish: Wish): Promise<Proposal> {
    const proposal = this.add(wish);
    const today = () => this.settledSince(this.clock.now() - dayMs).concat(this.live());
    const hasRoom = ({ id, perDay }: Rule) =>
      new Set(today().flatMap((one) => (one.approvedBy === id ? one.id : []))).size < perDay;
    const rule = proposal.state === "pending" && this.rules.all().find((one) => covers(one, proposal) && hasRoom(one));
    return rule ? this.approve(proposal.id, rule.id) : proposal;
  }

  /** Makes another, with another id, so that an approval of the old words cannot reach the new. */
  edit(id: string, changes: { text?: string; verdict?: string }): Proposal {
    const old = this.require(id);
    if (old.state !== "failed") this.requirePending(id);
    if (old.action.type === "merge" && changes.text)
      throw new MusterError("A merge has no text to edit. Approve or reject it.");
    if (old.action.type !== "review" && changes.verdict)
      throw new MusterError("Only a review has a verdict. Leave that out.", "usage");
    const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
    return this.add({ ...old, action: checked({ ...old.action, ...given }) }, old);
  }

  async approve(id: string, approvedBy = "user"): Promise<Proposal> {
    const started = this.save({
      ...this.requirePending(id),
      state: "performing",
      approvedBy,
      startedAt: this.clock.now(),
    });
    const [state, outcome] = await this.attempt(started);
    await whenRoom(() => {
      const stored = this.require(id);
      if (stored.state === "performing") this.settle(started, state, outcome);
      // It has been stored, and only a listener met the full disk.
      else this.changed.emit(stored);
    });
    return state === "unknown" ? this.check(id) : this.require(id);
  }

  close(id: string, state: "rejected" | "withdrawn", outcome = ""): Proposal {
    return this.settle(this.requirePending(id), state, outcome);
  }

  dismiss(id: string): void {
    this.save({ ...this.require(id), isDismissed: true });
  }

  /** Asks the service whether it happened. It is never tried again from here. */
  async check(id: string): Promise<Proposal> {
    const askedAt = this.clock.now();
    const outcome = await this.performer.verify(this.require(id)).catch(() => undefined);
    const proposal = this.require(id);
    if (proposal.state !== "unknown" || outcome === undefined) return proposal;
    if (outcome !== null) return this.settle(proposal, "done", outcome);
    const isLate = askedAt - (proposal.settledAt ?? proposal.startedAt ?? 0) >= inFlightMs;
    return isLate
      ? this.settle(proposal, "failed", `${proposal.outcome} It was looked for, and did not go out.`)
      : proposal;
  }

  private async attempt(proposal: Proposal): Promise<[Proposal["state"], string]> {
    try {
      return ["done", await this.performer.perform(proposal)];
    } catch (error) {
      const isRefusal = error instanceof MusterError && !(error instanceof Unreachable);
      return [isRefusal ? "failed" : "unknown", messageOf(error)];
    }
  }

  private add(
    { action: wished, by, itemId = null, reason = "", isNudge = false }: Wish,
    replaced?: Proposal,
  ): Proposal {
    const action: Action = checked(wished);
    if (redacted(textOf(action)) !== textOf(action))
      throw new MusterError("Its text holds one of your tokens. Take that out.");
    const live = this.live().filter(({ id }) => id !== replaced?.id);
    const same = live.find((other) => other.state !== "failed" && Bun.deepEquals(other.action, action));
    if (same && !replaced) return same;
    const pending = live.filter(({ state }) => state === "pending");
    if (pending.length >= mostPending)
      throw new MusterError(`${mostPending} proposals are waiting already. The user must answer some first.`);
    const now = this.clock.now();
    const proposal: Proposal = {
      id: newId("p"),
      action,
      itemId,
      by,
      reason: oneLine(redacted(reason), 500),
      isNudge,
      state: "pending",
      createdAt: now,
    };
    const aim = aimOf(proposal);
    const earlier = aim ? pending.filter((other) => Bun.deepEquals(aimOf(other), aim)) : [];
    const gone = [...earlier, ...(replaced ? [replaced] : [])].map(
      (old): Proposal => ({ ...old, state: "withdrawn", outcome: `replaced by ${proposal.id}`, settledAt: now }),
    );
    return this.save(proposal, ...gone);
  }

  private requirePending(id: string): Proposal {
    const proposal = this.require(id);
    if (proposal.state === "pending") return proposal;
    const { action, state, outcome } = proposal;
    throw new MusterError(
      `${id} (${headlineOf(action)}) is ${state}${outcome ? `: ${oneLine(outcome)}` : ""}. Nothing was done.`,
    );
  }

  private settle(proposal: Proposal, state: Proposal["state"], outcome: string): Proposal {
    return this.save({ ...proposal, state, outcome: redacted(outcome).slice(-4000), settledAt: this.clock.now() });
  }
}
