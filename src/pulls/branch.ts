// Keeps a task's branch and the remote's copy of it the same.
import { basename, dirname } from "node:path";
import { MusterError } from "../common/errors";
import { firstFree, plural } from "../common/text";
import { checkoutsOf } from "../git/checkouts";
import { Git } from "../git/git";
import type { Environment } from "../host/run";
import { fetchBranch, pushBranch, remoteTips, trackingRef } from "../repos/remote";
import type { Repo } from "../repos/store";
import { isWithin } from "../workspaces/folder";
import type { Worktree } from "../workspaces/worktrees";

export class TaskBranch {
  private readonly git: Git;

  constructor(
    private readonly at: { repo: Repo; dir: string; branch: string; head: string; base: Worktree["base"] },
    private readonly env: Environment,
  ) {
    this.git = new Git(at.dir, env);
  }

  /** The subjects of its own commits, oldest first. */
  async ownCommits(): Promise<string[]> {
    const { head, base } = this.at;
    if (head === base.commit) return [];
    const log = await this.git.run(
      "log",
      "--reverse",
      "--no-show-signature",
      "--format=- %s",
      head,
      "--not",
      base.commit,
      await this.baseTip(),
      "--",
    );
    return log.split("\n").slice(0, -1);
  }

  /** Its first push. If someone else has taken its name on the remote meanwhile, it gets another, which is returned. */
  async publish(): Promise<string> {
    const { repo, branch, head } = this.at;
    await this.checkStartIsPublic();
    const tips = await remoteTips(repo, branch, this.env);
    const theirs = tips.get(branch) ?? "";
    if (theirs && !(await this.hasHad(theirs))) {
      const local = await this.git.branches();
      const free = firstFree(branch, (name) => tips.has(name) || local.includes(name));
      await this.git.run("branch", "--move", "--", branch, free);
      return free;
    }
    if (theirs !== head) await this.push(theirs);
    return branch;
  }

  /** The head was read before waits for the network, during which someone may have committed or switched. */
  async hasMoved(): Promise<boolean> {
    const { head, branch } = this.at;
    const now = await this.git.run("rev-parse", "HEAD", "--symbolic-full-name", "HEAD");
    return now !== `${head}\nrefs/heads/${branch}\n`;
  }

  /** Pushes, or takes the remote's commits, whichever loses nobody's work. `agreed` is where the two last met. */
  async level(agreed: string): Promise<"level" | "diverged" | "moved"> {
    const { repo, branch, head } = this.at;
    const { git } = this;
    const theirs = await fetchBranch(repo, branch, this.env);
    if (await this.hasMoved()) return "moved";
    if (theirs === head) return "level";
    if (await git.isAncestor(agreed, theirs)) {
      if (await this.hasHad(theirs)) return this.push(theirs).then(() => "level");
      const merged = await git.ask("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", theirs);
      return merged === undefined ? "diverged" : "level";
    }
    // The remote's copy was rewritten. What was taken out of it must not be pushed back.
    if (head === agreed) {
      await git.ask("branch", "--no-track", "--", asideName(branch, head), head);
      await git.run("reset", "--quiet", "--keep", theirs);
    } else if ((await git.isAncestor(theirs, head)) && !(await git.isAncestor(agreed, head))) {
      await this.push(theirs);
    } else {
      const onto = `git rebase --onto ${repo.settings.remote}/${branch} ${agreed.slice(0, 8)}`;
      throw new MusterError(
        `Someone has rewritten its branch, and the workspace has newer commits. Run \`${onto}\` there.`,
      );
    }
    return "level";
  }

  private async baseTip(): Promise<string> {
    const { repo, base } = this.at;
    return (await this.git.commitOf(trackingRef(repo, base.branch ?? ""))) ?? base.commit;
  }

  private async hasHad(commit: string): Promise<boolean> {
    const once = await this.git.ask(
      "rev-list",
      "--walk-reflogs",
      "--max-count=1000",
      `refs/heads/${this.at.branch}`,
      "--",
    );
    return (
      (await this.git.ask(
        "rev-list",
        "-1",
        commit,
        "--not",
        this.at.head,
        ...(once?.split("\n").filter(Boolean) ?? []),
        "--",
      )) === ""
    );
  }

  /** Made offline, it may have started from commits of the user's that they never pushed. */
  private async checkStartIsPublic(): Promise<void> {
    const { repo, head, base } = this.at;
    if (!base.isUnfetched || !base.branch || !(await this.git.isAncestor(base.commit, head))) return;
    const tip = await fetchBranch(repo, base.branch, this.env);
    const count = Number(await this.git.run("rev-list", "--count", base.commit, "--not", tip, "--"));
    if (count === 0) return;
    const onto = `git rebase --onto ${repo.settings.remote}/${base.branch} ${base.commit.slice(0, 8)}`;
    throw new MusterError(
      `It starts from ${plural(count, "unpushed commit")} of your ${base.branch}. Push that, or run \`${onto}\` in its worktree.`,
    );
  }

  /** The repository may keep its hooks among its files, where an agent can change what a push would run. */
  private async push(expected: string): Promise<void> {
    const { git, at } = this;
    const hooks = await git.hooksDir();
    if (isWithin(hooks, at.dir)) {
      // Husky keeps them one folder up.
      const folder = basename(hooks) === "_" ? dirname(hooks) : hooks;
      const start = (await git.run("merge-base", at.head, await this.baseTip())).trim();
      const changed =
        (await git.run("diff", "--name-only", start, "--", folder)) +
        (await git.run("ls-files", "--others", "--exclude-standard", "--", folder));
      if (changed)
        throw new MusterError(
          "It changes the repository's git hooks, which a push would run. Read them, and push it yourself.",
        );
    }
    await pushBranch(at.repo, { ...at, expected }, this.env);
  }
}

const asideName = (branch: string, tip: string) => `${branch}-${tip.slice(0, 8)}`;

/** Frees a branch's name by renaming it, which loses nothing. One that is checked out is left alone. */
export async function retireBranch({ gitDir }: Repo, branch: string, env: Environment): Promise<void> {
  const git = new Git(gitDir, env);
  const tip = await git.commitOf(`refs/heads/${branch}`);
  if (!tip || (await checkoutsOf(git)).some((checkout) => checkout.branch === branch)) return;
  const taken = await git.branches();
  const aside = firstFree(asideName(branch, tip), (name) => taken.includes(name));
  await git.run("branch", "--move", "--", branch, aside);
}

/** Those that were made here, as opposed to taken from the remote. */
export async function commitsMadeOn(git: Git, branch: string): Promise<string[]> {
  const moves = await git.run(
    "log",
    "--walk-reflogs",
    "--no-show-signature",
    "--format=%H %gs",
    `refs/heads/${branch}`,
    "--",
  );
  return [...moves.matchAll(/^(\w+) (?:commit|cherry-pick|revert|.*: Merge made by)/gm)].map(([, sha = ""]) => sha);
}
