// What becomes of a session once its delegation has ended.
import { Timers, Turns } from "../../common/async";
import type { Status } from "../../common/status";
import type { Log } from "../../host/log";
import { machineOf } from "../../ledger/machines";
import type { Session } from "../../sessions/schema";
import { whenRoom } from "../../store/patient-writes";
import type { Trash } from "../../trash/trash";
import { factsOf } from "../../upkeep/facts";
import { whyInUse } from "../../upkeep/plan";
import { headOf, type PlaceParts } from "./places";

const afterTurnMs = 1500;
const againMs = 30_000;
const mayBeMidTurn: Status[] = ["working", "waiting", "starting", "unknown"];

/** Frees an item whose session is gone, gives a borrowed session its credentials back, and archives a finished review's. */
export function followHolders(parts: PlaceParts & { trash: Trash; log: Log }) {
  const { ledger, sessions, workspaces, views, lifecycle, works, notebook, trash, log } = parts;
  const [timers, turns] = [new Timers(), new Turns()];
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

  /** The user's checkout, while it is a task only for the loan and has no last commit yet. */
  function lentWork(id: string) {
    const work = works.get(loanOf(id)?.workspaceId ?? "");
    return work?.task?.isDelegated && !work.task.lastSha ? { id: work.id, task: work.task } : undefined;
  }

  /** It is pushed up to where the reporting turn left it, and then never again, however long the session stays in use. */
  async function endPushing(id: string): Promise<void> {
    const session = sessions.get(id);
    if (!session || !lentWork(id) || holds(id) || mayBeMidTurn.includes(views.of(session).status)) return;
    const lastSha = await headOf(parts, session);
    await whenRoom(() => {
      const work = lentWork(id);
      if (work && !holds(id))
        works.update(work.id, { task: lastSha ? { ...work.task, lastSha } : null }, { type: "pull.ending" });
    });
  }

  function endLoan(id: string): void {
    const work = lentWork(id);
    if (work) works.update(work.id, { task: null }, { type: "pull.ending" });
    notebook.set(
      "loans",
      loans().filter(({ sessionId }) => sessionId !== id),
      { type: "session.returned", sessionId: id },
    );
  }

  async function giveBack({ id, spec, workspaceId }: Session): Promise<void> {
    const next = { spec: { ...spec, guard: loanOf(id)?.guard }, dir: workspaces.get(workspaceId).dir, isFresh: false };
    sessions.update(id, { next }, { type: "session.modified" });
    endLoan(id);
    // With the loan over nothing tries again, and the change waits for its next restart.
    await lifecycle.restart(sessions.require(id)).catch(log.failure(`giving ${id} back`));
  }

  /** One that is being given back still runs under the review's guard. */
  const isOnlyForReview = ({ id, spec, next, workspaceId }: Session) =>
    !isBorrowed(id) && (next?.spec ?? spec).guard?.may.length === 0 && sessions.tabsOf(workspaceId).length === 1;

  async function release(id: string): Promise<void> {
    const session = sessions.get(id);
    if (!session?.conversation?.isUsed || holds(id)) return;
    await endPushing(id);
    const facts = await factsOf(session, parts);
    if (holds(id) || !isLeaving(id)) return;
    if (whyInUse(facts)) return facts.status === "idle" ? releaseSoon(id, againMs) : undefined;
    if (isBorrowed(id)) return giveBack(sessions.require(id));
    if (isOnlyForReview(sessions.require(id))) await trash.archive(session);
    setFinished(id, false);
  }

  const releaseSoon = (id: string, delayMs = afterTurnMs) =>
    timers.set(id, delayMs, () =>
      whenRoom(() => turns.take(id, () => release(id))).catch(log.failure(`releasing ${id}`)),
    );
  views.statusChanged.on(({ id, to }) => {
    if (!isLeaving(id)) return;
    // At once, since a queued message starts the next turn before any release.
    endPushing(id).catch(log.failure(`ending the task of ${id}`));
    if (to === "idle") releaseSoon(id);
  });
  ledger.moved.on(({ isOpen, state, fields: { delegation } }) => {
    const session = sessions.get(delegation?.sessionId ?? "");
    if (!session) return;
    const isOver = !isOpen || state === "reviewed" || state === "rereview-requested";
    if (isOver && isOnlyForReview(session)) setFinished(session.id, true);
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
