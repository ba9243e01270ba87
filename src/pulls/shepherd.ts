// Takes one workspace's branch a step further: push, open, repair, and then on to its landing.
import { oneLine } from "../common/text";
import type { Pull } from "../forge/forge";
import { TaskBranch } from "./branch";
import { Crew, type CrewParts } from "./crew";
import type { Forges } from "./forges";
import type { Landing } from "./landing";
import { causesOf } from "./plan";
import type { Repairer } from "./repairs";
import { type Outcome, Stillness, type Subject, stalled } from "./standing";
import type { Task, Works } from "./store";

type Parts = CrewParts & { works: Works; forges: Forges; repairer: Repairer; landing: Landing };

const mostListedCommits = 50;
const movedMeanwhile: Outcome = { note: "the workspace has just changed", again: true };

export class Shepherd {
  private readonly stillness = new Stillness();

  constructor(private readonly parts: Parts) {}

  async advance(subject: Subject): Promise<Outcome> {
    const { works, repairer, landing } = this.parts;
    const { work, repo, checkout } = subject;
    const { id, pull, task, branch } = work;
    if (task?.lastSha && (task.lastSha === pull?.headSha || task.lastSha !== checkout.head)) {
      if (checkout.branch === branch && (await (await this.branchOf(subject)).hasMoved())) return movedMeanwhile;
      works.update(id, { task: null }, { type: "pull.returned" });
      return { note: "its task has ended", again: true };
    }
    if (pull?.state === "closed") return stalled(subject, "it was closed without being merged");
    if (pull?.state === "merged") return landing.closeOut(subject, pull);
    const unchangedMs = pull ? this.stillness.of(pull) : 0;
    // From here on, a draft is someone's choice, which no agent may undo.
    if (pull && !pull.isDraft && work.mayLift) works.update(id, { mayLift: false }, { type: "pull.undrafted" });
    const crew = new Crew(this.parts, checkout);
    const isDeclared = work.readySha === checkout.head;
    const busy = crew.whyBusy();
    if (busy && !isDeclared) return { note: busy };
    if (checkout.branch !== branch) return stalled(subject, `the workspace is not on the branch ${branch}`);
    if (!pull) return task ? this.open(subject, task) : { note: "it has no pull request" };

    const isLevel = pull.headSha === checkout.head;
    if (!isLevel && !task) return { note: "the workspace is not at the commit that was pushed" };
    const levelled = isLevel || (await (await this.branchOf(subject)).level(work.agreedSha ?? pull.headSha));
    if (levelled === "moved") return movedMeanwhile;
    const hasDiverged = levelled === "diverged";
    if (!hasDiverged && work.agreedSha !== checkout.head && task) this.noteAgreement(subject);
    if (!isLevel && !hasDiverged) return { note: "the forge has yet to show the last push", again: true };
    if (pull.isDraft && isDeclared && isLevel && work.mayLift) return this.lift(subject, pull);
    if (busy) return { note: busy };

    const standing =
      (await repairer.attend(work, pull, { repo, crew, causes: causesOf(pull, { hasDiverged, unchangedMs }) })) ??
      (hasDiverged
        ? stalled(subject, "someone else has pushed to its branch")
        : await landing.land(subject, pull, unchangedMs));
    const problem = await landing.moveIssue(subject, pull, "opened");
    return problem && !standing.question ? { ...stalled(subject, problem), note: standing.note } : standing;
  }

  private async branchOf({ work, repo, checkout }: Subject): Promise<TaskBranch> {
    const base = this.parts.workspaces.get(work.id).worktree?.base ?? { branch: null, commit: checkout.head };
    return new TaskBranch(
      { repo, dir: checkout.path, branch: work.branch, head: checkout.head, base },
      await this.parts.login.get(),
    );
  }

  private noteAgreement({ work, checkout }: Subject): void {
    this.parts.works.update(work.id, { agreedSha: checkout.head }, { type: "pull.pushed", sha: checkout.head });
  }

  private async open(subject: Subject, { base, issue, isAdopted, ...task }: Task): Promise<Outcome> {
    const { workspaces, forges, works } = this.parts;
    const { work, repo } = subject;
    if (isAdopted) return stalled(subject, "its pull request is no longer open");
    const local = await this.branchOf(subject);
    const commits = await local.ownCommits();
    if (commits.length === 0) return stalled(subject, "its agent has stopped without a commit");
    const branch = await local.publish();
    if (branch !== work.branch) {
      const { worktree, ...rest } = workspaces.get(work.id);
      works.update(
        work.id,
        { branch },
        { type: "pull.renamed", branch },
        workspaces.saving({ ...rest, worktree: worktree && { ...worktree, branch } }),
      );
      return { note: `its branch is now ${branch}`, again: true };
    }
    this.noteAgreement(subject);
    // Not "Closes", which would move the issue whether or not that is switched on.
    const body = [...commits.slice(0, mostListedCommits), ...(issue ? ["", `For ${issue.url}`] : [])].join("\n");
    const title = task.title || oneLine(commits[0]?.slice("- ".length) ?? "", 100);
    const number = await forges.of(repo).openDraft({ repo: repo.settings.project, branch, base, title, body });
    const [pull = null] = await forges.of(repo).pulls([{ repo: repo.settings.project, number }]);
    works.update(work.id, { pull }, { type: "pull.opened", number, url: pull?.url });
    return { note: "it has just been opened", again: true };
  }

  private async lift({ work, repo }: Subject, pull: Pull): Promise<Outcome> {
    await this.parts.forges.of(repo).markReady(pull);
    this.parts.works.update(work.id, { mayLift: false }, { type: "pull.undrafted" });
    return { note: "it has just left draft", again: true };
  }
}
