import { z } from "zod";
import { findAgent } from "../agents/registry";
import { operation } from "../api/operation";
import { iso } from "../common/clock";
import { MusterError } from "../common/errors";
import { newId } from "../common/text";
import type { LiveConfig } from "../config/live";
import { argument } from "../config/values";
import { topOf } from "../git/checkouts";
import { cleanText } from "../messages/text";
import { taskSpec } from "../pulls/task-api";
import type { Tasks } from "../pulls/tasks";
import { repoWish } from "../repos/api";
import type { Repos } from "../repos/store";
import { printableName, specSchema } from "../sessions/schema";
import type { SessionStore } from "../sessions/store";
import type { JobRunner } from "./runner";
import { nextRuns } from "./scheduler";
import { type Job, type JobStore, overlapRules } from "./store";

type Parts = {
  config: LiveConfig;
  repos: Repos;
  sessions: SessionStore;
  tasks: Tasks;
  jobs: JobStore;
  runner: JobRunner;
};

const changing = z.object({ job: z.string(), dryRun: z.boolean().default(false) });

const editable = z.object({
  name: printableName,
  prompt: z.string(),
  cron: z.string().trim().toLowerCase().max(200),
  zone: z.string().trim(),
  gate: argument.trim().max(10_000),
  overlap: z.string().toLowerCase().pipe(z.enum(overlapRules)),
});

const newJob = taskSpec.extend({
  ...editable.shape,
  zone: editable.shape.zone.min(1).optional(),
  gate: editable.shape.gate.min(1).optional(),
  overlap: editable.shape.overlap.default("skip"),
  target: z.union([z.object({ session: z.string() }), z.object({ repo: repoWish })]),
  agent: z.string().optional(),
  dryRun: z.boolean().default(false),
});

const previewed = 3;
const mostJobs = 1000;

export function jobApi({ config, repos, sessions, tasks, jobs, runner }: Parts) {
  function present({ id, name, prompt, cron, zone, gate, overlap, isPaused, target, runs }: Job) {
    const where =
      "sessionId" in target
        ? { session: sessions.get(target.sessionId)?.name ?? "(gone)", repo: null, agent: null }
        : { session: null, repo: repos.get(target.gitDir)?.name ?? topOf(target.gitDir), agent: target.spec.agent };
    const next = isPaused ? [] : nextRuns({ cron, zone }, Date.now(), previewed).map(iso);
    const past = runs.map(({ at, outcome, detail }) => ({ at: iso(at), outcome, detail }));
    return { id, name, prompt, cron, zone, gate, overlap, isPaused, ...where, next, runs: past };
  }

  function checkNameIsFree(name: string): void {
    if (jobs.find(name))
      throw new MusterError(`A job called "${name}" already exists. Remove it, or choose another name.`);
  }

  return {
    list: operation("read").handler(() => jobs.all().map(present)),

    show: operation("read")
      .input(changing)
      .handler(({ input }) => present(jobs.require(input.job))),

    add: operation("control")
      .input(newJob)
      .handler(
        async ({
          input: { name, cron, zone = null, gate = null, overlap, target: wish, agent, dryRun, ...rest },
          context,
        }) => {
          const { prompt: words, ...choices } = rest;
          const prompt = cleanText(words);
          nextRuns({ cron, zone }, Date.now(), 1);
          async function targetOf(): Promise<Job["target"]> {
            if ("session" in wish) return { sessionId: sessions.require(wish.session).id };
            const settings = config.current(context.overrides);
            const spec = specSchema.parse({ ...choices, agent: findAgent(agent ?? settings.default_agent).name });
            const repo = await repos.configure(wish.repo, {}, { dryRun: true });
            await tasks.start({ repo, spec, name, title: name, prompt }, settings, { dryRun: true });
            if (!dryRun) await repos.configure(wish.repo);
            return { gitDir: repo.gitDir, spec };
          }
          const target = await targetOf();
          checkNameIsFree(name);
          if (jobs.all().length >= mostJobs)
            throw new MusterError(`There can be at most ${mostJobs} jobs. Remove one first.`);
          const fresh = { isPaused: false, dueAt: Date.now(), runs: [], started: [], dismissed: null };
          const job: Job = { id: newId("j"), name, prompt, cron, zone, gate, overlap, target, ...fresh };
          if (!dryRun) jobs.save(job, { type: "job.added" });
          return present(job);
        },
      ),

    /** An empty zone or gate takes it away. */
    edit: operation("control")
      .input(changing.extend(editable.partial().shape))
      .handler(({ input }) => {
        const before = jobs.require(input.job);
        const { name = before.name, cron = before.cron, overlap = before.overlap } = input;
        const [zone, gate] = [(input.zone ?? before.zone) || null, (input.gate ?? before.gate) || null];
        if (name !== before.name) checkNameIsFree(name);
        nextRuns({ cron, zone }, Date.now(), 1);
        // A new schedule has missed no runs.
        const dueAt = cron === before.cron && zone === before.zone ? before.dueAt : Date.now();
        const job = {
          ...before,
          name,
          prompt: cleanText(input.prompt ?? before.prompt),
          cron,
          zone,
          gate,
          overlap,
          dueAt,
        };
        if (!input.dryRun) jobs.save(job, { type: "job.edited" });
        return present(job);
      }),

    /** Now, whatever its schedule. Its gate and overlap rule still count. */
    run: operation("control")
      .input(changing)
      .handler(async ({ input }) => {
        const job = jobs.require(input.job);
        const { outcome = null, detail = "" } = input.dryRun ? {} : await runner.run(job);
        return { name: job.name, outcome, detail };
      }),

    pause: operation("control")
      .input(changing.extend({ isPaused: z.boolean() }))
      .handler(({ input: { job: wanted, isPaused, dryRun } }) => {
        const job = { ...jobs.require(wanted), isPaused, dueAt: Date.now() };
        if (!dryRun) jobs.save(job, { type: isPaused ? "job.paused" : "job.resumed" });
        return present(job);
      }),

    remove: operation("control")
      .input(changing)
      .handler(({ input }) => {
        const job = jobs.require(input.job);
        if (!input.dryRun) jobs.remove(job);
        return present(job);
      }),
  };
}
