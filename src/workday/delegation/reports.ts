// The end of a delegation: the report, and what becomes of the session.
import { Timers } from "../../common/async";
import { MusterError } from "../../common/errors";
import type { Log } from "../../host/log";
import type { Ledger } from "../../ledger/ledger";
import { machineOf } from "../../ledger/machines";
import type { Item } from "../../ledger/tables";
import type { verdicts } from "../../proposals/actions";
import type { Proposals } from "../../proposals/proposals";
import type { Trash } from "../../trash/trash";
import { factsOf } from "../../upkeep/facts";
import { whyInUse } from "../../upkeep/plan";
import { headOf, type PlaceParts } from "./places";

export type Report = { summary: string; details?: string; verdict?: (typeof verdicts)[number] };

const afterTurnMs = 1500;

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

/** Frees an item whose session is gone, gives a borrowed session its credentials back, and archives a finished review's. */
export function followHolders(parts: PlaceParts & { trash: Trash; log: Log }) {
  const { ledger, sessions, workspaces, views, lifecycle, works, notebook, trash, log } = parts;
  const timers = new Timers();
  const holds = (id: string) => ledger.held().some(({ sessionId }) => sessionId === id);
  const loans = () => notebook.get("loans") ?? [];
  const loanOf = (id: string) => loans().find(({ sessionId }) => sessionId === id);
  const isBorrowed = (id: string) => loanOf(id) !== undefined;
  const finished = () => notebook.get("finished") ?? [];
  const isLeaving = (id: string) => isBorrowed(id) || finished().includes(id);

  function setFinished(id: string, isFinished: boolean): void {
    if (finished().includes(id) === isFinished) return;
    const ids = isFinished ? [...finished(), id] : finished().filter((other) => other !== id);
    notebook.set("finished", ids, { type: "workday.finished", sessionIds: ids });
  }

  /** A checkout that was a task only for the loan is pushed up to `lastSha`, and then never again. */
  function endLoan(id: string, lastSha?: string | null): void {
    const work = works.get(loanOf(id)?.workspaceId ?? "");
    if (work?.task)
      works.update(work.id, { task: lastSha ? { ...work.task, lastSha } : null }, { type: "pull.ending" });
    notebook.set(
      "loans",
      loans().filter(({ sessionId }) => sessionId !== id),
      { type: "session.returned", sessionId: id },
    );
  }

  async function release(id: string): Promise<void> {
    const session = sessions.get(id);
    if (!session?.conversation?.isUsed || holds(id)) return;
    const head = loanOf(id)?.workspaceId && (await headOf(parts, session));
    if (whyInUse(await factsOf(session, parts)) || holds(id)) return;
    if (!isBorrowed(id)) {
      // Otherwise it is the user's own, whose loan ended while this release was waiting.
      if (!finished().includes(id)) return;
      setFinished(id, false);
      await trash.archive(session);
      return;
    }
    const next = {
      spec: { ...session.spec, guard: loanOf(id)?.guard },
      dir: workspaces.get(session.workspaceId).dir,
      isFresh: false,
    };
    sessions.update(id, { next }, { type: "session.modified" });
    endLoan(id, head);
    await lifecycle.restart(sessions.require(id));
  }

  const releaseSoon = (id: string) =>
    timers.set(id, afterTurnMs, () => release(id).catch(log.failure(`releasing ${id}`)));
  views.statusChanged.on(({ id, to }) => to === "idle" && isLeaving(id) && releaseSoon(id));
  ledger.moved.on(({ isOpen, state, fields: { delegation } }) => {
    const session = sessions.get(delegation?.sessionId ?? "");
    if (!session) return;
    const isOnlyForIt = session.spec.guard?.may.length === 0 && sessions.tabsOf(session.workspaceId).length === 1;
    const isOver = !isOpen || state === "reviewed" || state === "rereview-requested";
    if (isOnlyForIt && isOver && !isBorrowed(session.id)) setFinished(session.id, true);
    if (isLeaving(session.id)) releaseSoon(session.id);
  });
  sessions.changed.on((id) => {
    if (sessions.get(id)) return;
    if (isBorrowed(id)) endLoan(id);
    setFinished(id, false);
    for (const item of ledger.held().filter(({ sessionId }) => sessionId === id)) {
      ledger.note(
        item.id,
        "released",
        { by: "muster", detail: "its session was removed before it reported", news: "routine" },
        { sessionId: null },
      );
      ledger.follow(item.id, machineOf(item.kind).afterDelegation?.abandoned ?? item.state, { by: "muster" });
    }
  });
  return {
    start() {
      for (const id of [...loans().map(({ sessionId }) => sessionId), ...finished()]) releaseSoon(id);
    },
  };
}
