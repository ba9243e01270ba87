// github.com and GitHub Enterprise.
import { z } from "zod";
import { commitShape, commitsPath, mostCommits } from "../commits";
import type { Forge, Host } from "../forge";
import { get, repoPath } from "../rest";
import { openOnce } from "../shared";
import { GithubApi } from "./api";
import { logOf } from "./checks";
import { githubDesk } from "./desk";
import { branchFinder, byAuthors, listOpen } from "./lists";
import { merge } from "./merge";
import { pullReader } from "./pulls";
import { inRepo, pullVariables, repoQuery } from "./queries";
import { feedbackOf } from "./reviews";

const draftQuery = repoQuery("$number: Int!", "pullRequest(number: $number) { id isDraft }");
const draftShape = inRepo(z.object({ pullRequest: z.object({ id: z.string(), isDraft: z.boolean() }) }));
const readyMutation = `mutation($id: ID!) {
  markPullRequestReadyForReview(input: { pullRequestId: $id }) { clientMutationId } }`;

export function githubForge(host: Host, token: () => Promise<string>): Forge {
  const api = new GithubApi(host, token);
  const openFor = branchFinder(api);
  return {
    ...githubDesk(api),
    pulls: pullReader(api),
    openFor,
    allOpen: (repo) => listOpen(api, repo),
    byAuthors: (repo, authors, which) => byAuthors(api, repo, authors, which),
    commits: (ref) => get(api, z.array(commitShape), `${commitsPath(ref)}?per_page=${mostCommits}`),
    merge: (ref, how) => merge(api, ref, how),
    log: (repo, check, mostBytes) => logOf(api, repo, check, mostBytes),
    feedback: (ref) => feedbackOf(api, ref),

    openDraft: ({ repo, branch, base, title, body }) =>
      openOnce(openFor, { repo, branch }, async () => {
        const created = await api.call("POST", `${repoPath(repo)}/pulls`, {
          head: branch,
          base,
          title,
          body,
          draft: true,
        });
        return api.service.parse(z.object({ number: z.number() }), created).number;
      }),

    async markReady(ref) {
      const { pullRequest } = await api.graphql(draftShape, draftQuery, pullVariables(ref));
      if (pullRequest.isDraft) await api.graphql(z.unknown(), readyMutation, { id: pullRequest.id });
    },
  };
}
