import type { Item } from "../ledger/tables";
import type { Action } from "../proposals/actions";
import type { Desk } from "./ports";

const most = { pr: 3, outreach: 2 };
const stamp = { by: "muster", news: "routine" } as const;

function nudgeFor({ fields: { pull, thread } }: Item): Action | undefined {
  if (pull)
    return { type: "comment", pull, text: "A gentle reminder: this is ready for review when you have a moment." };
  return (
    thread && {
      type: "slack",
      channel: thread.channel,
      thread: thread.ts,
      text: "A gentle reminder about this, when you have a moment.",
    }
  );
}

/** Proposes a reminder for whatever has waited on someone else for a business day. The proposals are its only memory. */
export async function proposeNudges({ ledger, proposals, clock, calendar }: Desk): Promise<void> {
  const waiting = [
    ...ledger.list({ kind: "pr", state: "awaiting-review" }),
    ...ledger.list({ kind: "outreach", state: "sent" }),
  ];
  for (const item of waiting) {
    // A pull request comes back to waiting after each push or conflict, but an outreach only with a new message.
    const since = item.kind === "pr" ? 0 : item.movedAt;
    const nudges = proposals
      .about(item.id)
      .filter(({ isNudge, createdAt, state }) => isNudge && createdAt >= since && state !== "withdrawn");
    const last = nudges.at(-1);
    const action = nudgeFor(item);
    // One that was turned down is an answer for the rest too.
    if (!action || (last && last.state !== "done")) continue;
    if (clock.now() < calendar().businessDayAfter(Math.max(last?.settledAt ?? 0, item.movedAt))) continue;
    if (nudges.length < most[item.kind === "pr" ? "pr" : "outreach"])
      await proposals.propose({
        action,
        by: "muster",
        itemId: item.id,
        isNudge: true,
        reason: `no answer yet; reminder ${nudges.length + 1}`,
      });
    else if (item.kind === "outreach") ledger.follow(item.id, "no-reply", stamp);
    else if (!ledger.history(item.id).some(({ what }) => what === "unanswered"))
      ledger.note(item.id, "unanswered", {
        ...stamp,
        detail: `${most.pr} reminders had no effect. Another reviewer may help.`,
      });
  }
}
