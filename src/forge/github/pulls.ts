import { z } from "zod";
import type { Forge, Pull, PullRef } from "../forge";
import { nullOn } from "../rest";
import { mapInTurn, unreported, withComments } from "../shared";
import type { GithubApi, Problem } from "./api";
import { checksOf, contextFields, contexts, requiredByRulesets, ruleFields, rules } from "./checks";
import { outline, outlineFields, outlineOf } from "./lists";
import { Batches } from "./queries";
import { commentsOn, reviewFields, reviews, reviewsOf, withCommit } from "./reviews";

/** A query costs a point for each 100 connections, and at least one. These have four each, and are slow to work out. */
const pullsPerQuery = 25;

const fields = (number: string) => `pullRequest(number: ${number}) {
  ${outlineFields} url isDraft headRefOid baseRefName baseRefOid mergeable mergeStateStatus isInMergeQueue
  mergeCommit { oid }
  baseRef { target { oid } refUpdateRule { requiredStatusCheckContexts } rules(first: 100) { ${ruleFields} } }
  statusCheckRollup { commit { oid } contexts(first: 100) { ${contextFields(number)} } }
  latestOpinionatedReviews(first: 100) { ${reviewFields()} }
  latestReviews(first: 100) { ${reviewFields(withCommit)} } }`;

const commit = z.object({ oid: z.string() }).nullable();
const details = outline.extend({
  url: z.string(),
  isDraft: z.boolean(),
  headRefOid: z.string(),
  baseRefName: z.string(),
  baseRefOid: z.string(),
  mergeable: z.string(),
  mergeStateStatus: z.string(),
  isInMergeQueue: z.boolean(),
  mergeCommit: commit,
  baseRef: z
    .object({
      target: commit,
      refUpdateRule: z.object({ requiredStatusCheckContexts: z.array(z.string()).nullable() }).nullable(),
      rules: rules.nullable(),
    })
    .nullable(),
  statusCheckRollup: z.object({ commit, contexts }).nullable(),
  latestOpinionatedReviews: reviews.nullable(),
  latestReviews: reviews.nullable(),
});
type Details = z.infer<typeof details>;
const repository = z.object({ pullRequest: details.nullable() }).nullable();

const mergeStates: Record<string, Pull["mergeable"]> = {
  CLEAN: "yes",
  HAS_HOOKS: "yes",
  UNSTABLE: "yes",
  BLOCKED: "blocked",
  BEHIND: "behind",
  DIRTY: "conflict",
};

function mergeableOf({ state, mergeable, mergeStateStatus, isInMergeQueue }: Details): Pull["mergeable"] {
  if (state !== "OPEN") return "unknown";
  if (mergeable === "CONFLICTING") return "conflict";
  if (isInMergeQueue) return "blocked";
  return mergeable === "MERGEABLE" ? (mergeStates[mergeStateStatus] ?? "unknown") : "unknown";
}

async function complete(api: GithubApi, ref: PullRef, pull: Details, problems: Problem[]): Promise<Pull> {
  const { headRefOid: sha, baseRef, statusCheckRollup: rollup } = pull;
  // Just after a push, the checks can still be those of the commit before.
  const isLagging = rollup !== null && rollup.commit?.oid !== sha;
  const required = [
    ...(baseRef?.refUpdateRule?.requiredStatusCheckContexts ?? []),
    ...(await requiredByRulesets(api, ref, baseRef?.rules)),
  ];
  const checks = await checksOf(api, ref, { sha, first: isLagging ? undefined : rollup?.contexts, required });
  // Checks or reviews that the token may not read must not pass for there being none.
  const gap = problems.find(({ path = [] }) => !path.includes("workflowRun") && !path.includes("baseRef"));
  if (gap) checks.push({ ...unreported("Hidden from the token"), summary: api.errorFor(gap).message });
  return {
    repo: ref.repo,
    ...outlineOf(pull),
    url: pull.url,
    isDraft: pull.isDraft,
    headSha: sha,
    base: pull.baseRefName,
    baseSha: baseRef?.target?.oid ?? pull.baseRefOid,
    mergeable: gap || isLagging ? "unknown" : mergeableOf(pull),
    checks,
    reviews: withComments(
      await reviewsOf(api, ref, pull.latestOpinionatedReviews),
      await commentsOn(api, ref, sha, pull.latestReviews),
      pull.author,
    ),
    mergeCommit: pull.mergeCommit?.oid ?? null,
  };
}

export function pullReader(api: GithubApi): Forge["pulls"] {
  const batches = new Batches(api, "Int!", fields, pullsPerQuery);
  return async (refs) => {
    // A number that is no GraphQL Int would fail the whole query. None has the number 0.
    const found = await batches.ask(
      refs.map(({ repo, number }) => ({ repo, value: number === (number | 0) ? number : 0 })),
    );
    return mapInTurn(refs.entries(), async ([index, ref]) => {
      const pull = api.service.parse(repository, found[index]?.repository)?.pullRequest;
      return pull ? complete(api, ref, pull, found[index]?.problems ?? []).catch(nullOn(403, 404)) : null;
    });
  };
}
