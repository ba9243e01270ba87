import { type Pull, recheckMs } from "../forge/forge";
import type { Checkout } from "../git/checkouts";
import type { Repo } from "../repos/store";
import { summaryOf } from "./plan";
import type { Work } from "./store";

/** What the user is asked about a pull request. `sha` is the head that was judged. */
export type Question = { kind: "merge" | "ready" | "stuck" | "failed" | "stalled"; text: string; sha: string };

/** Where a pull request stands after a look at it: what it waits for, and whether that is the user. */
export type Standing = { note: string; question?: Question };

/** A work with its repository and checkout, just after its pull request was read. */
export type Subject = { work: Work; repo: Repo; checkout: Checkout };

/** `again` if the forge now has something new to say. */
export type Outcome = Standing & { again?: boolean };

/** The forge is working out whether it can be merged, as it does whenever the base moves. */
export const isBeingRechecked = (pull: Pull | null | undefined): boolean =>
  pull?.state === "open" && !pull.isDraft && pull.mergeable === "unknown";

/** For a merge that the user waits for. */
export async function readUntilRechecked(
  read: () => Promise<Pull | null | undefined>,
): Promise<Pull | null | undefined> {
  for (const end = Date.now() + recheckMs; ; await Bun.sleep(1000)) {
    const pull = await read();
    if (!isBeingRechecked(pull) || Date.now() > end) return pull;
  }
}

/** Nothing more will happen by itself. For a task, which nobody is watching, the user is told. */
export function stalled(
  { work: { task, pull }, checkout }: { work: Work; checkout?: Checkout },
  note: string,
): Standing {
  const text = `${pull ? `#${pull.number}` : "The task"} has stalled: ${note}`;
  return task ? { note, question: { kind: "stalled", text, sha: checkout?.head ?? "" } } : { note };
}

/** How long each pull request has looked as it does now. */
export class Stillness {
  private readonly seen = new Map<string, { look: string; since: number }>();

  /** In milliseconds. */
  of(pull: Pull, now = Date.now()): number {
    const look = JSON.stringify([pull.headSha, pull.base, summaryOf(pull), pull.checks.length]);
    const known = this.seen.get(pull.url);
    if (known?.look === look) return now - known.since;
    this.seen.set(pull.url, { look, since: now });
    return 0;
  }
}

/** Checks are added one by one, so a pull request must stay green for a while: half a poll, or 30 s at most. */
export const settleMs = (pollSeconds: number): number => Math.min(pollSeconds / 2, 30) * 1000;
