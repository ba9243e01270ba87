// An agent's report, with which a delegation ends.
import { MusterError } from "../../common/errors";
import type { Ledger } from "../../ledger/ledger";
import { machineOf } from "../../ledger/machines";
import type { Item } from "../../ledger/tables";
import type { verdicts } from "../../proposals/actions";
import type { Proposals } from "../../proposals/proposals";

export type Report = { summary: string; details?: string; verdict?: (typeof verdicts)[number] };

/** A review with a verdict becomes a proposal, for the commit that was read. */
export async function takeReport(
  { ledger, proposals }: { ledger: Ledger; proposals: Proposals },
  item: Item,
  report: Report,
  by: string,
) {
  const { summary, details, verdict } = report;
  const { pull, delegation, headSha } = item.fields;
  const sha = delegation?.sha ?? headSha;
  if (verdict && !(item.kind === "review" && pull && sha))
    throw new MusterError("Only the review of a pull request has a verdict. Leave out --verdict.", "usage");
  const action =
    verdict && pull && sha ? ({ type: "review", pull, sha, verdict, text: details ?? summary } as const) : undefined;
  const proposal = action && (await proposals.propose({ action, by, itemId: item.id, reason: summary }));
  ledger.note(
    item.id,
    "report",
    { by, detail: [summary, details].filter(Boolean).join("\n\n"), news: "prompt" },
    { sessionId: null },
  );
  ledger.follow(item.id, machineOf(item.kind).afterDelegation?.reported ?? item.state, { by });
  return { item: item.id, proposal: proposal?.id ?? null };
}
