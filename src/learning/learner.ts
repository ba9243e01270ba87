import type { Database } from "bun:sqlite";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { allAgents } from "../agents/registry";
import { filesMatching } from "../agents/transcripts";
import { hourMs } from "../common/clock";
import { MusterError, messageOf } from "../common/errors";
import { scrubbed, secretsAmong } from "../common/secrets";
import { newId, oneLine, withoutMentions } from "../common/text";
import type { LiveConfig } from "../config/live";
import { readConfigFile } from "../config/parse";
import type { Paths } from "../config/paths";
import type { History } from "../history";
import { readOnly } from "../history/index-file";
import type { Log } from "../host/log";
import { run } from "../host/run";
import type { Scheduler } from "../jobs/scheduler";
import { Forgotten } from "../knowledge/forgotten";
import type { Steering } from "../messages/steering";
import type { Proposals } from "../proposals/proposals";
import { untrusted } from "../pulls/briefs";
import type { Launcher } from "../sessions/launcher";
import { specSchema } from "../sessions/schema";
import type { SessionStore } from "../sessions/store";
import { Documents } from "../store/documents";
import type { EventLog } from "../store/events";
import { whenRoom } from "../store/patient-writes";
import { rulesFile, typeNames } from "../workday/delegation/types";
import { digestOf, type Evidence, gatherEvidence } from "./digest";
import { type Finding, instructions, readFindings, timesIn } from "./findings";
import { Lessons } from "./lessons";

type Parts = {
  db: Database;
  events: EventLog;
  config: LiveConfig;
  paths: Paths;
  history: History;
  launcher: Launcher;
  sessions: SessionStore;
  proposals: Proposals;
  steering: Steering;
  log: Log;
};

export type Run = {
  id: string;
  at: number;
  state: "running" | "done" | "failed" | "held";
  problem?: string;
  cost?: number;
  proposed: string[];
  dropped: string[];
};

const [keptRuns, callMs, mostOutputTokens, mostDigestBytes] = [14, 10 * 60_000, 8000, 400_000];
// Dollars for a million tokens, at the dearest models' list prices, and few bytes to a token: the estimate errs high.
const [inputPrice, outputPrice, bytesPerToken] = [15, 75, 3];

/** Once a day, or when asked: one call of a model, whose findings become proposals. */
export class Learner {
  readonly lessons: Lessons;
  readonly runs: Documents<Run>;
  private isRunning = false;
  private readonly remembered = new Set<string>();

  constructor(private readonly parts: Parts) {
    const lessons = new Lessons(parts.db, parts.events);
    this.lessons = lessons;
    this.runs = new Documents(parts.db, "learning_runs");
    parts.proposals.changed.on(({ action, state }) => {
      if (action.type === "note" && state === "rejected") lessons.save({ ...lessons.require(action.lesson), state });
    });
  }

  start(scheduler: Scheduler): void {
    const { config, steering, sessions, log } = this.parts;
    const startedAt = Date.now();
    const lastRunAt = () => this.runs.all().at(-1)?.at ?? startedAt;
    for (const cutShort of this.runs.all().filter(({ state }) => state === "running"))
      this.note({ ...cutShort, state: "failed", problem: "the daemon ended during it" });
    const learnUnlessHeld = async () => {
      const problem = steering.whyHeld();
      if (problem) this.note({ id: newId("l"), at: Date.now(), state: "held", problem, proposed: [], dropped: [] });
      else await this.learn({ hours: 24 });
    };
    const fire = (now: number) =>
      whenRoom(() => (lastRunAt() < now ? learnUnlessHeld() : undefined)).catch((error) =>
        log.warn("learning failed", { cause: messageOf(error) }),
      );
    const schedule = () => {
      const { learning, workday } = config.current();
      const cron = `${learning.at % 60} ${Math.floor(learning.at / 60) % 24} * * *`;
      if (learning.enabled) scheduler.set("learning", { cron, zone: workday.time_zone ?? null }, lastRunAt(), fire);
      else scheduler.delete("learning");
    };
    config.changed.on(schedule);
    sessions.changed.on((id) => this.rememberSecrets(sessions.get(id)?.spec.env ?? {}));
    for (const { spec } of sessions.all()) this.rememberSecrets(spec.env);
    schedule();
  }

  findings(): { key: string; text: string }[] {
    const last = this.runs.all().at(-1);
    if (!last || !this.parts.config.current().learning.enabled) return [];
    if (last.state === "failed")
      return [{ key: `learning ${last.id}`, text: `The last learning run failed: ${last.problem}` }];
    return Date.now() - last.at > 50 * hourMs
      ? [{ key: `learning ${last.id}`, text: "Learning has not run for two days. `muster learn` runs it now." }]
      : [];
  }

  /** All that the model would be sent, beside its instructions. */
  async prepare(hours: number): Promise<{ prompt: string; evidence: Evidence[]; shown: Evidence[] }> {
    const { config, paths, history, db } = this.parts;
    const { learning } = config.current();
    const affordable = ((learning.max_cost * 1e6 - mostOutputTokens * outputPrice) / inputPrice) * bytesPerToken;
    await history.scan();
    const clean = await this.cleaner();
    const rules = [paths.policy, ...filesMatching(join(paths.delegations, "rules"), "*.md")]
      .map(readConfigFile)
      .join("\n")
      .slice(-10_000);
    const earlier = this.lessons
      .all()
      .slice(-60)
      .map(({ state, title, text }) => `- ${state}: ${title}: ${text}`);
    const context = clean(
      `# Current rules\n${rules}\n\n# Earlier findings\n${earlier.join("\n")}\n\n# Types of task\n${typeNames(paths.delegations).join(", ")}`,
    );
    const room = Math.min(affordable - Buffer.byteLength(context + instructions) - 2000, mostDigestBytes);
    if (room < 4000)
      throw new MusterError(
        `$${learning.max_cost} would not pay for a digest at the dearest prices. Raise max_cost under [learning].`,
      );
    using index = readOnly(paths.history);
    const evidence = gatherEvidence(index, db, {
      since: Date.now() - hours * hourMs,
      excluded: learning.exclude,
      clean,
    });
    const { text, shown } = digestOf(evidence, room);
    return { prompt: `${context}\n\n# Evidence\n${untrusted("the day's digest", text)}`, evidence, shown };
  }

  async learn({ hours }: { hours: number }): Promise<Run> {
    if (this.isRunning) throw new MusterError("Learning is running already. Wait for it to end.");
    // Stored first, so that a crash cannot make the evening's run happen twice.
    const started = this.note({ id: newId("l"), at: Date.now(), state: "running", proposed: [], dropped: [] });
    const end = (outcome: Partial<Run>) => whenRoom(() => this.note({ ...started, ...outcome }));
    this.isRunning = true;
    try {
      const { prompt, evidence, shown } = await this.prepare(hours);
      this.followUp(evidence);
      if (shown.length === 0) return await end({ state: "done" });
      const { answer, cost } = await this.call(prompt);
      const found = readFindings(answer, shown, this.lessons.all());
      if (!found)
        throw new MusterError(
          "The model did not answer with findings. Try again, or set another model under [learning].",
        );
      const proposed: string[] = [];
      for (const finding of found.kept)
        await this.propose(finding).then(
          (id) => proposed.push(id),
          (error) => found.dropped.push(`"${finding.title}": ${messageOf(error)}`),
        );
      return await end({ state: "done", cost, proposed, dropped: found.dropped });
    } catch (error) {
      await end({ state: "failed", problem: messageOf(error) });
      throw error;
    } finally {
      this.isRunning = false;
    }
  }

  /** Counted by code, from the quotation. */
  private followUp(evidence: Evidence[]): void {
    for (const lesson of this.lessons.all()) {
      const { state, appliedAt = 0, quote, outcome } = lesson;
      const fresh = evidence.filter(({ at }) => at > (outcome?.at ?? appliedAt));
      if (state !== "applied" || fresh.length === 0) continue;
      const counts = {
        recurrences: (outcome?.recurrences ?? 0) + timesIn(fresh, quote),
        among: (outcome?.among ?? 0) + fresh.length,
      };
      this.lessons.save({ ...lesson, outcome: { ...counts, at: fresh.at(-1)?.at ?? 0 } }, "learning.checked");
    }
  }

  /** A session's transcript outlasts it, and its variables do not. */
  private rememberSecrets(env: Record<string, string>): void {
    const fresh = secretsAmong(env).filter((secret) => !this.remembered.has(secret));
    if (fresh.length === 0) return;
    const file = this.parts.paths.pastSecrets;
    Forgotten.read(file).with(fresh).save(file);
    for (const secret of fresh) this.remembered.add(secret);
  }

  private async cleaner(): Promise<(text: string) => string> {
    const { launcher, paths } = this.parts;
    const usual = await Promise.all(allAgents().map(({ name }) => launcher.environment({ agent: name, env: {} })));
    const secrets = [...new Set(usual.flatMap(secretsAmong))];
    const [forgotten, past] = [Forgotten.read(paths.forgotten), Forgotten.read(paths.pastSecrets)];
    // As `untrusted` will write it, so that a quotation of what the model saw is found.
    return (text) => withoutMentions(forgotten.erase(scrubbed(past.erase(Bun.stripANSI(text), "[secret]"), secrets)));
  }

  private async call(prompt: string): Promise<{ answer: string; cost?: number }> {
    const { config, launcher } = this.parts;
    const { model, max_cost: dollars } = config.current().learning;
    const agent = allAgents().find(({ headless }) => headless);
    if (!agent?.headless) throw new MusterError("No agent can be run without tools and under a cost cap.");
    const { argv, env } = await launcher.prepare(specSchema.parse({ agent: agent.name }), "/");
    const launch = agent.headless.launch({ instructions, model, dollars, mostOutputTokens });
    const cwd = mkdtempSync(join(tmpdir(), "muster-learning-"));
    const options = { env: { ...env, ...launch.env }, cwd, input: prompt, timeout: callMs };
    const { stdout, stderr } = await run([...argv.slice(0, 1), ...launch.args], options).finally(() =>
      rmSync(cwd, { recursive: true, force: true }),
    );
    const { answer, cost, problem } = agent.headless.read(stdout);
    if (cost) await whenRoom(() => this.parts.db.run("INSERT INTO learning_costs VALUES (?, ?)", [Date.now(), cost]));
    if (answer !== undefined) return { answer, cost };
    throw new MusterError(
      `${agent.name} failed: ${oneLine(problem || stderr, 300) || "it gave no answer in time"}. Check that it is logged in.`,
    );
  }

  private async fileFor({ kind, target }: Finding): Promise<string> {
    const { paths, launcher } = this.parts;
    if (kind === "policy") return paths.policy;
    if (kind === "rule" && target && typeNames(paths.delegations).includes(target))
      return rulesFile(paths.delegations, target);
    const agent = allAgents().find(({ name }) => kind === "memory" && name === target);
    if (!agent?.memoryFile) throw new MusterError(`there is no place for a ${kind} for "${oneLine(target ?? "", 40)}"`);
    return agent.memoryFile(await launcher.environment({ agent: agent.name, env: {} }));
  }

  private async propose(finding: Finding): Promise<string> {
    const { title, quote, seen, kind, text } = finding;
    const [id, file] = [newId("n"), await this.fileFor(finding)];
    const reason = `${title}; seen ${seen} times, as: ${quote}`;
    const proposal = await this.parts.proposals.propose({
      by: "learning",
      reason,
      action: { type: "note", lesson: id, file, text },
    });
    this.lessons.save({ id, at: Date.now(), title, quote, seen, kind, file, text, state: "proposed" });
    return proposal.id;
  }

  private note(entry: Run): Run {
    const old = this.runs
      .all()
      .slice(0, -keptRuns)
      .map(({ id }) => this.runs.deleting(id));
    this.parts.events.commit({ type: `learning.run-${entry.state}` }, this.runs.saving(entry), ...old);
    return entry;
  }
}
