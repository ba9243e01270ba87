import type { Database } from "bun:sqlite";
import { MusterError, messageOf } from "../common/errors";
import type { LiveConfig } from "../config/live";
import type { Listed, Pull } from "../forge/forge";
import type { LoginEnvironment } from "../host/login-environment";
import type { Steering } from "../messages/steering";
import type { Repo, Repos } from "../repos/store";
import { specSchema } from "../sessions/schema";
import { Documents } from "../store/documents";
import type { EventBody, EventLog } from "../store/events";
import { startOn } from "./existing";
import { type Forges, hostOf } from "./forges";
import { refusal } from "./landing";
import { summaryOf, whyMoved, whyNotGreen } from "./plan";
import { readUntilRechecked, Stillness, settleMs } from "./standing";
import type { Works } from "./store";
import type { Tasks } from "./tasks";
import { isWithinLevel, type Level, levelOf, refusalOf, whyNotOnlyUpdate } from "./updates";

type Parts = {
  steering: Steering;
  db: Database;
  events: EventLog;
  config: LiveConfig;
  login: LoginEnvironment;
  repos: Repos;
  works: Works;
  forges: Forges;
  tasks: Tasks;
};

export type Update = { repo: Repo; pull: Pull; level: Level; note: string; needsUser: boolean; isStale: boolean };

const retryMs = 10 * 60_000;

/** Dependency updates, in the repositories where that is switched on. */
export class Bots {
  private readonly updates = new Map<string, Update[]>();
  private readonly failures = new Map<string, { at: number; note: string }>();
  private readonly stillness = new Stillness();
  /** The address of each update that has had its one session, and the id of each inbox entry that was answered. */
  private readonly marks: Documents<{ id: string }>;

  constructor(private readonly parts: Parts) {
    this.marks = new Documents(parts.db, "update_marks");
  }

  all(): Update[] {
    return [...this.updates.values()].flat();
  }

  isMarked(id: string): boolean {
    return this.marks.get(id) !== undefined;
  }

  mark(id: string, event: EventBody): void {
    this.parts.events.commit(event, this.marks.saving({ id }));
  }

  async attend(): Promise<void> {
    const repos = this.parts.repos.all().filter((repo) => repo.settings.dependabot && hostOf(repo));
    for (const gitDir of this.updates.keys())
      if (!repos.some((repo) => repo.gitDir === gitDir)) this.updates.delete(gitDir);
    for (const repo of repos) {
      const asLastSeen = (error: unknown) =>
        (this.updates.get(repo.gitDir) ?? []).map((update) => ({
          ...update,
          note: messageOf(error),
          needsUser: false,
          isStale: true,
        }));
      this.updates.set(repo.gitDir, await this.attendTo(repo).catch(asLastSeen));
    }
  }

  /** At the user's word, whatever its size. */
  async merge(
    { repo, pull: shown }: Update,
    { sha = shown.headSha, withoutChecks = false, dryRun = false },
  ): Promise<Pull> {
    const read = async () => (await this.parts.forges.of(repo).pulls([shown]))[0];
    const pull = await readUntilRechecked(read);
    if (!pull) throw new MusterError(`#${shown.number} is no longer on the forge. \`muster pr ls\` lists the others.`);
    const obstacle = whyMoved(pull, sha) ?? whyNotGreen(pull, { withoutChecks, byUser: true });
    if (obstacle) throw refusal(pull, obstacle);
    if (dryRun) return pull;
    await this.mergePinned(repo, pull);
    return (await read()) ?? pull;
  }

  private async attendTo(repo: Repo): Promise<Update[]> {
    const { project, bots, dependabot_level: most } = repo.settings;
    const forge = this.parts.forges.of(repo);
    // Anyone may take a bot's name on a public server, but cannot push to the repository itself.
    const open = (await forge.byAuthors(project, bots, "open")).filter(({ isFromFork }) => !isFromFork);
    if (open.length === 0) return [];
    const pulls = await forge.pulls(open.map(({ number }) => ({ repo: project, number })));
    const finished = await forge.byAuthors(project, bots, "finished");
    const updates: Update[] = [];
    let hasMerged = false;
    for (const [index, listed] of open.entries()) {
      const pull = pulls[index];
      const level = levelOf(listed);
      const work = this.liveWorks(repo).find(({ branch }) => branch === listed.branch);
      // The bot may have moved on to a larger update while a session fixes it.
      if (work?.task?.update && work.task.update !== level)
        this.parts.works.update(work.id, { task: { ...work.task, update: level } }, { type: "update.changed", level });
      if (!pull || work) continue;
      const isSettled = this.stillness.of(pull) >= settleMs(this.parts.config.current().pull_poll_seconds);
      const refused = refusalOf(listed, finished, bots);
      const isRed = summaryOf(pull).checks === "failed";
      const beyond = whyNotOnlyUpdate(await this.parts.forges.commitsOf(repo, pull), pull.headSha, bots);
      // A session that was ended early may have left anything on the branch.
      const forUser = [
        !isWithinLevel(level, most) && `a ${level} update waits for you`,
        this.isMarked(pull.url) && "it has had its session, and waits for you",
        beyond && `${beyond}, so it waits for you`,
        isRed && !repo.settings.repair && "its checks have failed, and repair is off",
      ].find(Boolean);
      const decide = async (): Promise<string> => {
        if (refused) return `skipped, as #${refused.number} for the same library was closed`;
        if (forUser) return forUser;
        if (isRed) return this.fix(repo, listed, pull, level);
        // Each merge moves the base, so the rest are read again first.
        const obstacle = whyNotGreen(pull) ?? (isSettled && !hasMerged ? undefined : "it merges in its turn");
        if (obstacle) return obstacle;
        hasMerged = true;
        await this.mergePinned(repo, pull);
        return "the forge was asked to merge it";
      };
      const note = await this.unlessJustFailed(pull, decide);
      const needsUser =
        (note === forUser && summaryOf(pull).checks !== "pending") || this.failures.has(`${pull.url} ${pull.headSha}`);
      updates.push({ repo, pull, level, note, needsUser, isStale: false });
    }
    return updates;
  }

  private async unlessJustFailed({ url, headSha }: Pull, attempt: () => Promise<string>): Promise<string> {
    const key = `${url} ${headSha}`;
    const failure = this.failures.get(key);
    if (failure && Date.now() - failure.at < retryMs) return failure.note;
    this.failures.delete(key);
    return attempt().catch((error) => {
      this.failures.set(key, { at: Date.now(), note: messageOf(error) });
      return messageOf(error);
    });
  }

  private liveWorks({ gitDir }: Repo) {
    return this.parts.works.live().filter((work) => work.gitDir === gitDir);
  }

  private async mergePinned(repo: Repo, pull: Pull): Promise<void> {
    if (!this.parts.repos.get(repo.gitDir)?.settings.dependabot) throw refusal(pull, "updates were switched off");
    await this.parts.forges.of(repo).merge(pull, { sha: pull.headSha, method: repo.settings.merge_method });
    this.parts.events.commit({ type: "update.merging", repo: repo.name, number: pull.number, url: pull.url });
  }

  private async fix(repo: Repo, { title }: Listed, { url, number, branch }: Pull, update: Level): Promise<string> {
    const { login, config, tasks } = this.parts;
    if (this.liveWorks(repo).some(({ task, pull }) => task?.update && (pull?.state ?? "open") === "open"))
      return "its checks have failed; it is fixed after the update before it";
    const hold = this.parts.steering.whyHeld();
    if (hold) return `its checks have failed; its fix is held, as ${hold}`;
    const start = await startOn(repo, { branch, base: repo.settings.base }, await login.get());
    const settings = config.current();
    const spec = specSchema.parse({ agent: settings.default_agent });
    await tasks.start({ repo, spec, name: `update-${number}`, title, branch, fixing: { start, update } }, settings);
    this.mark(url, { type: "update.fixing", repo: repo.name, number, url });
    return "a session has been started to fix it";
  }
}
