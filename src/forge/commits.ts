// A pull request's commits, which GitHub and Gitea list alike.
import { z } from "zod";
import type { Commit, PullRef } from "./forge";
import { repoPath } from "./rest";

export const mostCommits = 100;

export const commitsPath = ({ repo, number }: PullRef): string => `${repoPath(repo)}/pulls/${number}/commits`;

/** Null, or empty, if the commit's address belongs to no account. */
const account = z.object({ login: z.string().optional() }).nullish();
const signer = z.object({ name: z.string() }).nullish();

/** GitHub is the committer of whatever is made through its API, as a bot's commits are. */
const githubItself = /^GitHub( Enterprise)?$/;

export const commitShape = z
  .object({
    sha: z.string(),
    author: account,
    committer: account,
    commit: z.object({ author: signer, committer: signer }),
  })
  .transform((made): Commit => {
    const who = (role: "author" | "committer") => made[role]?.login || made.commit[role]?.name || "someone";
    const isByGithub = githubItself.test(made.commit.committer?.name ?? "");
    return { sha: made.sha, people: [...new Set([who("author"), ...(isByGithub ? [] : [who("committer")])])] };
  });
