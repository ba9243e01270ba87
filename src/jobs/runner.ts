import { Turns } from "../common/async";
import { MusterError, messageOf } from "../common/errors";
import { oneLine, shortId, slug } from "../common/text";
import type { LiveConfig } from "../config/live";
import type { Log } from "../host/log";
import type { LoginEnvironment } from "../host/login-environment";
import { lastLineOf, runBounded } from "../host/script";
import type { InboxSource } from "../inbox/inbox";
import type { Steering } from "../messages/steering";
import type { MessageStore } from "../messages/store";
import type { Tasks } from "../pulls/tasks";
import type { Repos } from "../repos/store";
import type { SessionStore } from "../sessions/store";
import { PatientWrites, whenRoom } from "../store/patient-writes";
import type { Trash } from "../trash/trash";
import { usableFolder } from "../workspaces/folder";
import type { WorkspaceStore } from "../workspaces/store";
import type { Scheduler } from "./scheduler";
import type { Job, JobStore, Run } from "./store";

type Parts = {
  config: LiveConfig;
  log: Log;
  login: LoginEnvironment;
  repos: Repos;
  sessions: SessionStore;
  workspaces: WorkspaceStore;
  messages: MessageStore;
  trash: Trash;
  tasks: Tasks;
  jobs: JobStore;
  scheduler: Scheduler;
  steering: Steering;
};

type Result = Omit<Run, "at"> & { sessionId?: string };

const gateSeconds = 60;
const keptRuns = 20;

export const withRun = ({ runs }: Job, run: Run): Run[] => [...runs, run].slice(-keptRuns);

/** Runs each job when it is due. */
export class JobRunner {
  private readonly turns = new Turns();
  private readonly running = new Set<string>();
  private readonly writes = new PatientWrites();

  constructor(private readonly parts: Parts) {}

  start(): void {
    const { jobs } = this.parts;
    jobs.changed.on((id) => this.schedule(id));
    for (const { id } of jobs.all()) this.schedule(id);
  }

  run({ id }: Job, heldBecause?: string): Promise<Run> {
    const { jobs, sessions } = this.parts;
    return this.turns.take(id, async () => {
      this.running.add(id);
      const failed = (error: unknown): Result => ({ outcome: "failed", detail: messageOf(error) });
      const { sessionId, ...result } = heldBecause
        ? ({ outcome: "skipped", detail: heldBecause } as Result)
        : await this.attempt(jobs.require(id)).catch(failed);
      this.running.delete(id);
      const run = { at: Date.now(), ...result };
      const change = (job: Job) => ({
        runs: withRun(job, run),
        started: [
          ...job.started.filter((old) => sessions.get(old.sessionId)),
          ...(sessionId ? [{ sessionId, hasChanged: false }] : []),
        ],
        dismissed: run.outcome === "failed" ? job.dismissed : null,
      });
      await whenRoom(() => jobs.update(id, change, { type: "job.ran", outcome: run.outcome, detail: run.detail }));
      return run;
    });
  }

  /** A job whose last run failed. */
  get alerts(): InboxSource {
    const { jobs } = this.parts;
    const entries: InboxSource["entries"] = () =>
      jobs.all().flatMap((job) => {
        const last = job.runs.at(-1);
        const id = shortId("j", job.id, last?.detail);
        if (last?.outcome !== "failed" || job.dismissed === id) return [];
        const act = (choice: number) =>
          choice === 0 ? this.run(job) : jobs.update(job.id, () => ({ dismissed: id }), { type: "job.dismissed" });
        const about = { session: job.name, sessionId: "", detail: "", text: `The job failed: ${last.detail}` };
        return { id, kind: "alert", ...about, choices: ["retry", "dismiss"], act };
      });
    return { changed: jobs.changed, entries };
  }

  private schedule(id: string): void {
    const { jobs, scheduler } = this.parts;
    const job = jobs.find(id);
    if (!job || job.isPaused) {
      scheduler.delete(id);
      return;
    }
    scheduler.set(id, job, job.dueAt, () => this.writes.add(id, () => this.fire(id)));
  }

  private fire(id: string): void {
    const { jobs, steering, log } = this.parts;
    const job = jobs.find(id);
    if (!job || job.isPaused) return;
    // Stored first, so that a crash cannot make it run twice.
    jobs.update(id, () => ({ dueAt: Date.now() }), { type: "job.due" });
    if (!this.running.has(id)) this.run(job, steering.whyHeld()).catch(log.failure(`running the job ${job.name}`));
  }

  private async attempt(job: Job): Promise<Result> {
    const { config, repos, sessions, workspaces, messages, trash, tasks } = this.parts;
    const { target, prompt, overlap } = job;
    if ("sessionId" in target) {
      const session = sessions.get(target.sessionId);
      if (!session) throw new MusterError("its session is gone. Restore that, or remove the job");
      const { sessionId } = target;
      const lastId = job.runs.findLast(({ messageId }) => messageId)?.messageId ?? "";
      const held = () => (messages.receipt(lastId)?.state === "queued" ? messages.get(lastId) : undefined);
      if (held() && overlap === "skip") return { outcome: "skipped", detail: "its last message is still queued" };
      const closed = await this.gate(job, workspaces.get(session.workspaceId).dir);
      if (closed) return closed;
      const replaced = overlap === "replace" ? held() : undefined;
      if (replaced && !replaced.progress) messages.settle(replaced, "failed", "replaced by the job's next run");
      const messageId = messages.add({ sessionId, text: prompt, isCommand: false, isUrgent: false });
      return { outcome: "sent", detail: `to "${session.name}"`, messageId };
    }

    const repo = repos.get(target.gitDir);
    if (!repo) throw new MusterError("its repository was removed from Muster. Add that again, or remove the job");
    const earlier = () => job.started.flatMap(({ sessionId }) => sessions.get(sessionId) ?? []);
    if (earlier().length > 0 && overlap === "skip")
      return { outcome: "skipped", detail: `its last run, "${earlier()[0]?.name}", is still there` };
    const closed = await this.gate(job, repo.dir);
    if (closed) return closed;
    for (const session of overlap === "replace" ? earlier() : []) await trash.archive(session);
    const name = `${slug(job.name).slice(0, 35)}-${new Date().toLocaleString("sv").slice(0, 16).replace(" ", "T").replace(/[-:]/g, "")}`;
    const started = await tasks.start({ repo, spec: target.spec, name, title: job.name, prompt }, config.current());
    return { outcome: "started", detail: `as "${started.name}"`, sessionId: started.id ?? undefined };
  }

  /** Undefined if there is work. A gate that could not do its job is a failure, and not "no work". */
  private async gate({ id, gate, isPaused }: Job, dir: string): Promise<Result | undefined> {
    if (!gate) return undefined;
    const options = { cwd: usableFolder(dir, "Restore it, or remove the job."), env: await this.parts.login.get() };
    const { code, output, isTimedOut, hasComplained } = await runBounded(["/bin/sh", "-c", gate], {
      ...options,
      timeoutMs: gateSeconds * 1000,
    });
    const now = this.parts.jobs.find(id);
    if (!now || (now.isPaused && !isPaused)) return { outcome: "skipped", detail: "it was stopped while its gate ran" };
    if (code === 0) return undefined;
    const said = oneLine(lastLineOf(output));
    // 2 is most tools' code for wrong usage. From 126 on, it did not run or was killed. A crash exits 1, but says so.
    if (code !== null && code !== 2 && code < 126 && !hasComplained) return { outcome: "no work", detail: said };
    const how = isTimedOut ? `took over ${gateSeconds} s` : code === null ? "was killed" : `exited with code ${code}`;
    throw new MusterError(`its gate is broken: it ${how}${said && ` (${said})`}. Fix the command`);
  }
}
