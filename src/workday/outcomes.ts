import type { Ledger } from "../ledger/ledger";
import { headlineOf } from "../proposals/actions";
import type { Proposals } from "../proposals/proposals";

/** Keeps items and the proposals about them in step. */
export function followOutcomes(ledger: Ledger, proposals: Proposals): void {
  const pendingFor = (id: string) => proposals.about(id).filter(({ state }) => state === "pending");

  ledger.moved.on(({ id, isOpen, state }) => {
    const isReviewOver = state === "reviewed" || state === "rereview-requested";
    for (const { id: proposalId, isNudge, action } of pendingFor(id))
      if (!isOpen || isNudge || (action.type === "review" && isReviewOver))
        proposals.close(proposalId, "withdrawn", `its item is ${state}`);
  });

  proposals.changed.on(({ id, itemId, action, state, isNudge, approvedBy, outcome = "", isDismissed }) => {
    const item = ledger.get(itemId ?? "");
    if (!item || state === "performing" || isDismissed) return;
    const by = approvedBy ?? "muster";
    // The orchestrator should hear of a refusal, but has no use for its own proposal or a reminder's fate.
    const news = !isNudge && (state === "rejected" || state === "failed") ? "routine" : undefined;
    const why = state === "withdrawn" ? ` (${outcome})` : "";
    ledger.note(item.id, `proposal ${state}`, { by, detail: `${id}: ${headlineOf(action)}${why}`, news });
    if (state !== "done") return;
    if (action.type === "review") ledger.follow(item.id, "reviewed", { by }, { fields: { reviewedSha: action.sha } });
    if (action.type !== "slack" || isNudge) return;
    const [channel = "", ts = ""] = outcome.split("/");
    if (item.kind === "outreach") {
      const thread = { channel, ts: action.thread ?? ts };
      // A follow-up must not hide a reply that has not been read yet.
      const isFollowUp = Bun.deepEquals(thread, item.fields.thread);
      ledger.follow(item.id, "sent", { by }, { fields: isFollowUp ? {} : { thread, askedTs: ts } });
    }
    if (item.kind === "mention" && !item.sessionId && pendingFor(item.id).length === 0)
      ledger.follow(item.id, "done", { by });
  });
}
