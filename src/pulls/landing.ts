// The end of a pull request: deciding to merge, merging, and putting its workspace away.
import { MusterError, messageOf } from "../common/errors";
import type { LiveConfig } from "../config/live";
import type { Pull } from "../forge/forge";
import { Git } from "../git/git";
import { fetchBranch } from "../repos/remote";
import type { Repos } from "../repos/store";
import type { Trash } from "../trash/trash";
import { commitsMadeOn } from "./branch";
import { Crew, type CrewParts } from "./crew";
import type { Forges } from "./forges";
import { summaryOf, whyMoved, whyNotGreen } from "./plan";
import { type Outcome, type Subject, settleMs, stalled } from "./standing";
import type { Works } from "./store";
import { isWithinLevel, whyNotOnlyUpdate } from "./updates";

type Parts = CrewParts & { config: LiveConfig; repos: Repos; works: Works; forges: Forges; trash: Trash };

// How long a forge gets to report a first check, before the repository is taken to have none.
const noChecksMs = 2 * 60_000;
const stalledMs = 60 * 60_000;

const nextSteps = new Map([
  ["it is a draft", "Run `muster pr ready` first"],
  ["no check has reported yet", "Wait, or add --without-checks if this repository has none"],
]);

export const refusal = ({ number }: Pull, obstacle: string): MusterError =>
  new MusterError(
    `#${number} was not merged: ${obstacle}. ${nextSteps.get(obstacle) ?? "Try again once that has changed"}.`,
  );

/** What the user should know before merging a green one, and which keeps Muster from doing so unasked. */
function caveatOf({ work: { task, readySha }, repo }: Subject, pull: Pull): string | undefined {
  if (pull.base !== (task?.base ?? repo.settings.base)) return `it goes into ${pull.base}`;
  if (summaryOf(pull).review === "changes") return "someone without write access has requested changes";
  if (task?.update && !isWithinLevel(task.update, repo.settings.dependabot_level))
    return `it is now a ${task.update} update`;
  if (task?.isAdopted && !task.update && !task.isDelegated) return "it was open before its task began";
  return task && readySha !== pull.headSha && !task.isDelegated ? "its agent has not declared it finished" : undefined;
}

export class Landing {
  private readonly mergedAt = new Map<string, number>();

  constructor(private readonly parts: Parts) {}

  /** For a pull request that is level with its idle workspace, and needs no repair. */
  async land(subject: Subject, pull: Pull, unchangedMs: number): Promise<Outcome> {
    const { work, repo, checkout } = subject;
    const { number, headSha: sha } = pull;
    const obstacle = whyNotGreen(pull, {
      asDraft: work.task !== null,
      withoutChecks: unchangedMs >= noChecksMs,
      byUser: true,
    });
    if (obstacle)
      return unchangedMs < stalledMs
        ? { note: obstacle }
        : stalled(subject, `nothing has moved for an hour, and ${obstacle}`);

    const hasPassed = summaryOf(pull).checks === "passed";
    const asking = (note: string, but: string | undefined): Outcome => {
      const text = `#${number} ${hasPassed ? "is green" : "has no checks"}${but ? `, but ${but}` : ""}: ${pull.title}`;
      return { note, question: { kind: pull.isDraft ? "ready" : "merge", sha, text } };
    };
    const caveat = caveatOf(subject, pull) ?? (await this.whyBeyondUpdate(subject, pull));
    if (pull.isDraft) return asking("it is a draft", caveat ?? "it is a draft");
    // Read afresh, since the user may switch it off during a poll.
    const isSwitchedOn = () =>
      this.parts.repos.get(repo.gitDir)?.settings[work.task?.update ? "dependabot" : "auto_merge"];
    if (caveat || !hasPassed || !isSwitchedOn() || work.readySha !== sha)
      return asking("it waits for you to merge it", caveat);
    const unfinished = await new Crew(this.parts, checkout).whyUnfinished(sha);
    if (unfinished || !isSwitchedOn()) return asking(unfinished ?? "it waits for you to merge it", unfinished);

    const settled = settleMs(this.parts.config.current().pull_poll_seconds);
    // Another merge moves the base, so this one must be read again after that.
    const isItsTurn = Date.now() - (this.mergedAt.get(repo.gitDir) ?? 0) >= settled;
    if (unchangedMs < settled || !isItsTurn) return { note: "it merges if it stays green" };
    await this.mergePinned(subject, pull);
    return { note: "the forge was asked to merge it", again: true };
  }

  /** At the user's word. `sha` is the head that they were shown, if they were. */
  async merge(subject: Subject, how: { sha?: string; withoutChecks?: boolean; dryRun?: boolean }): Promise<void> {
    const { pull } = subject.work;
    if (!pull) throw new MusterError("It has no pull request yet. `muster pr ls` says why.");
    const obstacle =
      whyMoved(pull, how.sha) ??
      whyNotGreen(pull, { withoutChecks: how.withoutChecks, byUser: true }) ??
      (await new Crew(this.parts, subject.checkout).whyUnfinished(pull.headSha));
    if (obstacle) throw refusal(pull, obstacle);
    if (!how.dryRun) await this.mergePinned(subject, pull);
  }

  async closeOut(subject: Subject, pull: Pull): Promise<Outcome> {
    const { login, works, workspaces, sessions, viewers, trash } = this.parts;
    const { work, repo, checkout } = subject;
    const isOurs = workspaces.get(work.id).worktree && (work.task || work.isMergedHere);
    if (work.isClosedOut || !isOurs) return { note: "it is merged" };
    const env = await login.get();
    const git = new Git(repo.gitDir, env);
    const tip = await fetchBranch(repo, pull.base, env);
    if (!(await git.isAncestor(pull.mergeCommit ?? pull.headSha, tip)))
      throw new MusterError(
        `The forge says that it is merged, but the merge is not on ${pull.base}, so its workspace stays.`,
      );

    const problem = await this.moveIssue(subject, pull, "merged");
    if (problem) return stalled(subject, `it is merged, but ${problem}`);
    const crew = new Crew(this.parts, checkout);
    const isAllIn =
      [pull.headSha, work.agreedSha].includes(checkout.head) || (await git.isAncestor(checkout.head, tip));
    const more = isAllIn ? await crew.whyUnclean() : "the workspace has commits that are not in it";
    if (more && !crew.whyBusy()) return stalled(subject, `it is merged, but ${more}`);
    const tabs = sessions.tabsOf(work.id);
    const isDriven = () => tabs.some(({ id }) => viewers.isDriven(id));
    const reason =
      more ??
      (await crew.whyUnfinished(checkout.head)) ??
      (isDriven() ? "someone is typing in the workspace" : undefined);
    if (reason || !tabs[0]) return { note: `it is merged, but not archived: ${reason}` };
    await trash.archive(tabs[0]);
    works.update(work.id, { isClosedOut: true }, { type: "pull.closed-out" });
    return { note: "it is merged" };
  }

  /** Returns what went wrong, which must not hold up the pull request itself. */
  async moveIssue({ work, repo }: Subject, { url }: Pull, to: "opened" | "merged"): Promise<string | undefined> {
    const { task } = work;
    // An issue of another repository is known by its address, and is moved by that repository's own task.
    if (!task?.issue || !repo.settings.move_issues || task.issue.movedTo === to || task.issue.key === task.issue.url)
      return undefined;
    try {
      await (await this.parts.forges.trackerOf(repo)).advance(task.issue.key, to, url);
    } catch (error) {
      return `the issue ${task.issue.key} could not be moved (${messageOf(error)})`;
    }
    const issue = { ...task.issue, movedTo: to };
    this.parts.works.update(work.id, { task: { ...task, issue } }, { type: "issue.moved", key: issue.key, to });
    return undefined;
  }

  /** The consent to merge updates covers a bot's commits and the fix, and nobody else's. */
  private async whyBeyondUpdate({ work, repo }: Subject, pull: Pull): Promise<string | undefined> {
    if (!work.task?.update) return undefined;
    const own = await commitsMadeOn(new Git(repo.gitDir, await this.parts.login.get()), work.branch);
    return whyNotOnlyUpdate(await this.parts.forges.commitsOf(repo, pull), pull.headSha, repo.settings.bots, own);
  }

  private async mergePinned({ work, repo }: Subject, pull: Pull): Promise<void> {
    const { works, forges } = this.parts;
    const holdOthers = () => this.mergedAt.set(repo.gitDir, Date.now());
    holdOthers();
    works.update(work.id, { isMergedHere: true }, { type: "pull.merging", sha: pull.headSha });
    await forges.of(repo).merge(pull, { sha: pull.headSha, method: repo.settings.merge_method }).finally(holdOthers);
  }
}
