import { z } from "zod";
import { sentence } from "../../common/text";
import type { MergeMethod, PullRef } from "../forge";
import { Refusal, repoPath } from "../rest";
import { allowedMethod, headMoved, notMerged, requireCommit } from "../shared";
import type { GithubApi } from "./api";
import { inRepo, pullVariables, repoQuery } from "./queries";

const query = repoQuery(
  "$number: Int!",
  `merge: mergeCommitAllowed squash: squashMergeAllowed rebase: rebaseMergeAllowed
  pullRequest(number: $number) { id url state isDraft headRefOid mergeable baseRefName isMergeQueueEnabled isInMergeQueue
    baseRef { refUpdateRule { requiresLinearHistory }
      rules(first: 100) { nodes { type parameters { ... on PullRequestParameters { allowedMergeMethods } } } } } }`,
);

const rule = z.object({
  type: z.string(),
  parameters: z.object({ allowedMergeMethods: z.array(z.string()).nullish() }).nullable(),
});
const situation = z.object({
  merge: z.boolean(),
  squash: z.boolean(),
  rebase: z.boolean(),
  pullRequest: z.object({
    id: z.string(),
    url: z.string(),
    state: z.string(),
    isDraft: z.boolean(),
    headRefOid: z.string(),
    mergeable: z.string(),
    baseRefName: z.string(),
    isMergeQueueEnabled: z.boolean(),
    isInMergeQueue: z.boolean(),
    baseRef: z
      .object({
        refUpdateRule: z.object({ requiresLinearHistory: z.boolean() }).nullable(),
        rules: z.object({ nodes: z.array(rule) }).nullable(),
      })
      .nullable(),
  }),
});

/** The base's rules can forbid a method that the repository allows. */
function allowedIn({ merge, squash, rebase, pullRequest: { baseRef } }: z.infer<typeof situation>) {
  const rules = baseRef?.rules?.nodes ?? [];
  const isLinear =
    baseRef?.refUpdateRule?.requiresLinearHistory || rules.some(({ type }) => type === "REQUIRED_LINEAR_HISTORY");
  const allows = (method: string) =>
    rules.every(({ parameters }) => parameters?.allowedMergeMethods?.includes(method) ?? true);
  return {
    merge: merge && !isLinear && allows("MERGE"),
    squash: squash && allows("SQUASH"),
    rebase: rebase && allows("REBASE"),
  };
}

const enqueue = `mutation($id: ID!, $sha: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $sha }) { clientMutationId } }`;

/** Where the base has a merge queue, the pull request only joins it, and stays open until its turn. */
export async function merge(api: GithubApi, ref: PullRef, { sha, method }: { sha: string; method: MergeMethod }) {
  requireCommit(ref, sha);
  const repository = await api.graphql(inRepo(situation), query, pullVariables(ref));
  const pull = repository.pullRequest;
  if (pull.headRefOid !== sha) throw headMoved(ref, sha);
  // An earlier try may have gone through with its answer lost.
  if (pull.state === "MERGED" || pull.isInMergeQueue) return;
  if (pull.state === "CLOSED") throw notMerged(ref, "it is closed. Reopen it first");
  if (pull.isDraft) throw notMerged(ref, "it is a draft. Mark it ready first");
  if (pull.mergeable === "CONFLICTING")
    throw notMerged(ref, `it conflicts with ${pull.baseRefName}. Resolve that first`);
  try {
    if (pull.isMergeQueueEnabled) await api.graphql(z.unknown(), enqueue, { id: pull.id, sha });
    else {
      const how = { sha, merge_method: allowedMethod(ref, method, allowedIn(repository)) };
      const answer = await api.call("PUT", `${repoPath(ref.repo)}/pulls/${ref.number}/merge`, how);
      api.service.parse(z.object({ merged: z.literal(true) }), answer);
    }
  } catch (error) {
    if (!(error instanceof Refusal) || error.status === 403 || error.status === 404) throw error;
    if (error.status === 409) throw headMoved(ref, sha);
    throw notMerged(ref, `${sentence(error.reason)} See what it needs at ${pull.url}`);
  }
}
