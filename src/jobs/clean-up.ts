import { Timers } from "../common/async";
import { oneLine } from "../common/text";
import { Git } from "../git/git";
import type { Log } from "../host/log";
import type { LoginEnvironment } from "../host/login-environment";
import type { Reconciler } from "../sessions/reconciler";
import { whenRoom } from "../store/patient-writes";
import type { Trash } from "../trash/trash";
import { type FactParts, factsOf } from "../upkeep/facts";
import { whyInUse } from "../upkeep/plan";
import type { WorkspaceStore } from "../workspaces/store";
import { leftoversIn } from "./leftovers";
import { withRun } from "./runner";
import type { Job, JobStore, Started } from "./store";

type Parts = FactParts & {
  jobs: JobStore;
  workspaces: WorkspaceStore;
  login: LoginEnvironment;
  reconciler: Reconciler;
  trash: Trash;
  log: Log;
};

// The transcript, which holds the answer, is read a moment after the turn.
const afterTurnMs = 1500;
const againMs = 60_000;

const withStarted = ({ started }: Job, id: string, patch: Partial<Started>): Job["started"] =>
  started.map((run) => (run.sessionId === id ? { ...run, ...patch } : run));

/**
 * Removes a job's workspace, and its branch, once its turn has ended with nothing changed.
 * Returns what finishes the clean-ups that an earlier daemon began.
 */
export function followRuns(parts: Parts): () => Promise<void> {
  const { jobs, sessions, workspaces, views, monitor, messages, login, reconciler, trash, log } = parts;
  const timers = new Timers();
  const jobOf = (id: string) =>
    jobs.all().find(({ started }) => started.some((run) => run.sessionId === id && !run.hasChanged));

  function keep(job: Job, sessionId: string): void {
    const change = (now: Job) => ({ started: withStarted(now, sessionId, { hasChanged: true }) });
    jobs.update(job.id, change, { type: "job.kept", sessionId });
  }

  async function consider(id: string): Promise<void> {
    const [job, session] = [jobOf(id), sessions.get(id)];
    const worktree = session && workspaces.get(session.workspaceId).worktree;
    if (!job || !worktree || !(session.launch?.hasWorked || session.conversation?.isUsed)) return;
    const env = await login.get();
    const left = await leftoversIn(worktree, env);
    const facts = await factsOf(session, parts);
    if (facts.status !== "idle") return;
    const detail = oneLine(views.lastAnswer(session) ?? "", 1000);
    // One that ends by asking something is not done.
    if (left === "work" || detail.endsWith("?") || sessions.tabsOf(session.workspaceId).length > 1)
      return keep(job, id);
    if (whyInUse({ ...facts, canResume: true })) return soon(id, againMs);

    // Stored with the stop, so that after a crash this stop can be told from the user's.
    const cleanUp = { launchId: session.launch?.id, detail };
    const now = jobs.find(job.id);
    if (!now) return;
    const marked = { ...now, started: withStarted(now, id, { cleanUp }) };
    sessions.update(id, { wanted: "stopped" }, { type: "session.stopped" }, jobs.saving(marked));
    await whenRoom(() => finish(job, id, cleanUp));
  }

  async function finish(job: Job, id: string, { launchId, detail }: NonNullable<Started["cleanUp"]>): Promise<void> {
    // One that has been started since is the user's to stop.
    const stopped = () => [sessions.get(id)].find((now) => now?.wanted === "stopped" && now.launch?.id === launchId);
    if (!sessions.get(id)) return record(job, id, detail);
    await reconciler.settle(id);
    const session = stopped();
    const worktree = session && workspaces.get(session.workspaceId).worktree;
    if (!worktree) return;
    const env = await login.get();
    // An agent, or a hook of its own, may write on the way out.
    const left = await leftoversIn(worktree, env);
    if (!stopped()) return;
    if (left === "work" || sessions.tabsOf(session.workspaceId).length > 1 || messages.next(id)) return keep(job, id);
    const archived = await trash.archive(session, { restoresRunning: true });
    if (left === "nothing" && !archived.keptBecause) {
      // Begun again from the top, it would find no session, and leave the entry and the branch.
      await whenRoom(() => trash.purge(archived.id));
      await new Git(worktree.gitDir, env).ask(
        "update-ref",
        "-d",
        `refs/heads/${worktree.branch}`,
        worktree.base.commit,
      );
    }
    record(job, id, detail);
  }

  function record(job: Job, id: string, detail: string): void {
    const run = { at: Date.now(), outcome: "no change", detail } as const;
    // If it is restored, it is the user's, and is not cleaned again.
    const change = (now: Job) => ({
      runs: withRun(now, run),
      started: now.started.filter(({ sessionId }) => sessionId !== id),
    });
    jobs.update(job.id, change, { type: "job.cleaned", sessionId: id });
  }

  const soon = (id: string, delayMs: number) =>
    timers.set(id, delayMs, () => whenRoom(() => consider(id)).catch(log.failure(`cleaning up ${id}`)));
  views.changed.on((id) => monitor.tracker(id)?.reading.status === "idle" && jobOf(id) && soon(id, afterTurnMs));

  const inherited = jobs.all();
  return async () => {
    for (const job of inherited)
      for (const { sessionId, hasChanged, cleanUp } of job.started)
        if (cleanUp && !hasChanged)
          await finish(job, sessionId, cleanUp).catch(log.failure(`cleaning up ${sessionId}`));
  };
}
