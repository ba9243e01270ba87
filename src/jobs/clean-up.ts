import { Timers } from "../common/async";
import { oneLine } from "../common/text";
import { Git } from "../git/git";
import type { Log } from "../host/log";
import type { LoginEnvironment } from "../host/login-environment";
import type { Lifecycle } from "../sessions/lifecycle";
import type { Trash } from "../trash/trash";
import { type FactParts, factsOf } from "../upkeep/facts";
import { whyInUse } from "../upkeep/plan";
import type { WorkspaceStore } from "../workspaces/store";
import { leftoversIn } from "./leftovers";
import { withRun } from "./runner";
import type { Job, JobStore } from "./store";

type Parts = FactParts & {
  jobs: JobStore;
  workspaces: WorkspaceStore;
  login: LoginEnvironment;
  lifecycle: Lifecycle;
  trash: Trash;
  log: Log;
};

// The transcript, which holds the answer, is read a moment after the turn.
const afterTurnMs = 1500;
const againMs = 60_000;

/** Removes a job's workspace, and its branch, once its turn has ended with nothing changed. */
export function followRuns(parts: Parts): void {
  const { jobs, sessions, workspaces, views, monitor, login, lifecycle, trash, log } = parts;
  const timers = new Timers();
  const jobOf = (id: string) =>
    jobs.all().find(({ started }) => started.some((run) => run.sessionId === id && !run.hasChanged));

  function keep(job: Job, sessionId: string): void {
    const change = ({ started }: Job) => ({
      started: started.map((run) => (run.sessionId === sessionId ? { ...run, hasChanged: true } : run)),
    });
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

    // An agent, or a hook of its own, may write on the way out.
    const leftAtEnd = left === "nothing" ? await lifecycle.stop(session).then(() => leftoversIn(worktree, env)) : left;
    if (leftAtEnd === "work") return keep(job, id);
    const archived = await trash.archive(session);
    if (leftAtEnd === "nothing" && !archived.keptBecause) {
      await trash.purge(archived.id);
      await new Git(worktree.gitDir, env).ask(
        "update-ref",
        "-d",
        `refs/heads/${worktree.branch}`,
        worktree.base.commit,
      );
    }
    const run = { at: Date.now(), outcome: "no change", detail } as const;
    // If it is restored, it is the user's, and is not cleaned again.
    const change = (now: Job) => ({
      runs: withRun(now, run),
      started: now.started.filter(({ sessionId }) => sessionId !== id),
    });
    jobs.update(job.id, change, { type: "job.cleaned", sessionId: id });
  }

  const soon = (id: string, delayMs: number) =>
    timers.set(id, delayMs, () => consider(id).catch(log.failure(`cleaning up ${id}`)));
  views.changed.on((id) => monitor.tracker(id)?.reading.status === "idle" && jobOf(id) && soon(id, afterTurnMs));
}
