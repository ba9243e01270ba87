import type { Database } from "bun:sqlite";
import { Topic } from "../common/async";
import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";
import type { Spec } from "../sessions/schema";
import { Documents, documentMigrations } from "../store/documents";
import type { Change, EventBody, EventLog } from "../store/events";
import type { Schedule } from "./scheduler";

export const jobMigrations = documentMigrations("jobs");

export const overlapRules = ["skip", "replace", "allow"] as const;

export type Run = {
  at: number;
  outcome: "started" | "sent" | "no work" | "skipped" | "no change" | "failed";
  detail: string;
  messageId?: string;
};

export type Started = {
  sessionId: string;
  /** It is known to be worth keeping. */
  hasChanged: boolean;
  /** The launch that a clean-up stopped, and the end of its answer. */
  cleanUp?: { launchId?: string; detail: string };
};

export type Job = Schedule & {
  id: string;
  name: string;
  prompt: string;
  target: { gitDir: string; spec: Spec } | { sessionId: string };
  gate: string | null;
  overlap: (typeof overlapRules)[number];
  isPaused: boolean;
  /** When it last came due, or was made or resumed. */
  dueAt: number;
  /** The last few, newest last. */
  runs: Run[];
  /** The sessions that it started and that are still there. */
  started: Started[];
  /** The failure that the user has waved away. */
  dismissed: string | null;
};

export class JobStore {
  readonly changed = new Topic<string>();
  private readonly jobs: Documents<Job>;

  constructor(
    db: Database,
    private readonly events: EventLog,
  ) {
    this.jobs = new Documents(db, "jobs");
  }

  all(): Job[] {
    return this.jobs.all();
  }

  find(nameOrId: string): Job | undefined {
    return this.jobs.get(nameOrId) ?? this.all().find(({ name }) => name === nameOrId.trim().normalize());
  }

  require(nameOrId: string): Job {
    const job = this.find(nameOrId);
    if (!job) throw new MusterError(`There is no job called "${oneLine(nameOrId)}". \`muster job ls\` lists them.`);
    return job;
  }

  save(job: Job, event: EventBody): void {
    this.events.commit({ ...event, jobId: job.id, name: job.name }, this.jobs.saving(job));
    this.changed.emit(job.id);
  }

  /** For a change that must commit with another, and that no client is shown. */
  saving(job: Job): Change {
    return this.jobs.saving(job);
  }

  /** Does nothing to one that has been removed meanwhile. */
  update(id: string, change: (job: Job) => Partial<Job>, event: EventBody): void {
    const job = this.jobs.get(id);
    if (job) this.save({ ...job, ...change(job) }, event);
  }

  remove({ id, name }: Job): void {
    this.events.commit({ type: "job.removed", jobId: id, name }, this.jobs.deleting(id));
    this.changed.emit(id);
  }
}
