import { z } from "zod";
import type { Comment, PullRef, Review } from "../forge";
import { mapInTurn } from "../shared";
import type { GithubApi } from "./api";
import { actor, actorFields, drain, pageInfo, pageOf, pullPage } from "./queries";

export const reviewFields = (more = ""): string =>
  `${pageInfo} nodes { id state authorCanPushToRepository author ${actorFields} ${more} }`;

export const reviews = pageOf(
  z.object({
    id: z.string(),
    state: z.string(),
    authorCanPushToRepository: z.boolean(),
    author: actor,
    body: z.string().default(""),
    commit: z.object({ oid: z.string() }).nullish(),
  }),
);

export const withCommit = "commit { oid }";

async function reviewPage(
  api: GithubApi,
  ref: PullRef,
  after: string | null,
  more = "",
  list = "latestOpinionatedReviews",
) {
  const fields = `reviews: ${list}(first: 100, after: $after) { ${reviewFields(more)} }`;
  return (await pullPage(api, ref, z.object({ reviews }), fields, after)).reviews;
}

const verdicts: Record<string, Review["verdict"]> = { APPROVED: "approved", CHANGES_REQUESTED: "changes" };

/** The standing verdicts, from their first page on. */
export async function reviewsOf(
  api: GithubApi,
  ref: PullRef,
  first: z.infer<typeof reviews> | null,
): Promise<Review[]> {
  const all = await drain(first, (after) => reviewPage(api, ref, after));
  return all.flatMap(({ id, state, author, authorCanPushToRepository: canWrite }) => {
    const verdict = verdicts[state];
    return verdict ? [{ id, author, verdict, canWrite }] : [];
  });
}

/** The latest reviews that only comment on that commit. GitHub leaves out a reviewer who has been asked again. */
export async function commentsOn(
  api: GithubApi,
  ref: PullRef,
  sha: string,
  first: z.infer<typeof reviews> | null,
): Promise<Review[]> {
  const all = await drain(first, (after) => reviewPage(api, ref, after, withCommit, "latestReviews"));
  return all
    .filter(({ state, commit }) => state === "COMMENTED" && commit?.oid === sha)
    .map(({ id, author, authorCanPushToRepository: canWrite }) => ({ id, author, verdict: "commented", canWrite }));
}

// Every comment, a reply too, belongs to a review by its author, and only a review tells of write access.
const commentFields = `${pageInfo} nodes { body state author ${actorFields}
  pullRequestReview { authorCanPushToRepository } }`;
const comments = pageOf(
  z.object({
    body: z.string(),
    state: z.string(),
    author: actor,
    pullRequestReview: z.object({ authorCanPushToRepository: z.boolean() }).nullable(),
  }),
);

const threadFields = `threads: reviewThreads(first: 100, after: $after) { ${pageInfo}
  nodes { id isResolved path line originalLine comments(first: 100) { ${commentFields} } } }`;
const thread = z.object({
  id: z.string(),
  isResolved: z.boolean(),
  path: z.string(),
  line: z.number().nullable(),
  originalLine: z.number().nullable(),
  comments,
});

async function commentsIn(api: GithubApi, { id, path, line, originalLine, comments: first }: z.infer<typeof thread>) {
  const query = `query($id: ID!, $after: String) { node(id: $id) {
    ... on PullRequestReviewThread { comments(first: 100, after: $after) { ${commentFields} } } } }`;
  const shape = z.object({ node: z.object({ comments }) });
  const all = await drain(first, async (after) => (await api.graphql(shape, query, { id, after })).node.comments);
  return all
    .filter(({ state }) => state !== "PENDING")
    .map(({ author, body, pullRequestReview }): Comment => {
      const canWrite = pullRequestReview?.authorCanPushToRepository ?? false;
      return { author, canWrite, text: body, path, line: line ?? originalLine };
    });
}

export async function feedbackOf(api: GithubApi, ref: PullRef): Promise<Comment[]> {
  const withText = (after: string | null) => reviewPage(api, ref, after, "body");
  const requests = (await drain(await withText(null), withText))
    .filter(({ state, body }) => state === "CHANGES_REQUESTED" && body.trim())
    .map(({ author, authorCanPushToRepository: canWrite, body: text }) => ({
      author,
      canWrite,
      text,
      path: null,
      line: null,
    }));
  const threadPage = async (after: string | null) =>
    (await pullPage(api, ref, z.object({ threads: pageOf(thread) }), threadFields, after)).threads;
  const unresolved = (await drain(await threadPage(null), threadPage)).filter(({ isResolved }) => !isResolved);
  return [...requests, ...(await mapInTurn(unresolved, (one) => commentsIn(api, one))).flat()];
}
