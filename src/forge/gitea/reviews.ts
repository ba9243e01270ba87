import { z } from "zod";
import type { Comment, PullRef, Slug } from "../forge";
import { get, nullOn, repoPath } from "../rest";
import { isAmong, mapInTurn, once } from "../shared";
import type { GiteaApi } from "./api";
import { login } from "./shapes";

export const review = z.object({
  id: z.number(),
  user: login,
  state: z.string(),
  body: z.string(),
  commit_id: z.string(),
  dismissed: z.boolean(),
  official: z.boolean(),
  stale: z.boolean(),
  comments_count: z.number(),
});
export type GiteaReview = z.infer<typeof review>;

const comment = z.object({
  id: z.number(),
  user: login,
  body: z.string(),
  path: z.string(),
  position: z.number(),
  original_position: z.number(),
  resolver: z.object({}).nullable(),
});

export const reviewsPath = ({ repo, number }: PullRef) => `${repoPath(repo)}/pulls/${number}/reviews`;

export const reviewsOf = (api: GiteaApi, ref: PullRef): Promise<GiteaReview[]> => api.list(review, reviewsPath(ref));

/** Each reviewer's last verdict, unless it was dismissed. */
export function standing(reviews: GiteaReview[]): GiteaReview[] {
  const verdicts = reviews.filter(({ state }) => state === "APPROVED" || state === "REQUEST_CHANGES");
  return [...new Map(verdicts.map((verdict) => [verdict.user, verdict])).values()].filter((last) => !last.dismissed);
}

/** Each reviewer's last review, if it only comments on that commit. A request for another counts as a later one. */
export function commentsOn(sha: string, reviews: GiteaReview[]): GiteaReview[] {
  const last = new Map(reviews.filter(({ state }) => state !== "PENDING").map((one) => [one.user, one]));
  return [...last.values()].filter(({ state, commit_id }) => state === "COMMENT" && commit_id === sha);
}

/** Tells who can write. Only an admin may ask that outright; others go by who can be assigned. */
export function writersOf(api: GiteaApi, repo: Slug): (user: string) => Promise<boolean> {
  const access = z.object({ permission: z.string() });
  let assignees: string[] | undefined;
  return once(async (user) => {
    if (!assignees) {
      const path = `${repoPath(repo)}/collaborators/${encodeURIComponent(user)}/permission`;
      const answer = await get(api, access, path).catch(nullOn(403, 404));
      if (answer) return ["write", "admin", "owner"].includes(answer.permission);
      assignees = (await get(api, z.array(login), `${repoPath(repo)}/assignees`).catch(nullOn(403))) ?? [];
    }
    return isAmong(assignees, user);
  });
}

export async function feedbackOf(api: GiteaApi, ref: PullRef): Promise<Comment[]> {
  const reviews = await reviewsOf(api, ref);
  const requests = standing(reviews)
    .filter(({ state, body }) => state === "REQUEST_CHANGES" && body.trim())
    .map(({ user, body }) => ({ author: user, text: body, path: null, line: null }));
  const published = reviews.filter(({ state, comments_count }) => state !== "PENDING" && comments_count > 0);
  const unresolved = await mapInTurn(published, async ({ id }) => {
    const comments = await get(api, z.array(comment), `${reviewsPath(ref)}/${id}/comments`);
    // A thread is a review's comments on one line, and resolving it marks only one of them.
    const threads = Map.groupBy(
      comments.toSorted((a, b) => a.id - b.id),
      ({ path, position, original_position }) => `${position} ${original_position} ${path}`,
    );
    return [...threads.values()].filter((thread) => thread.every(({ resolver }) => !resolver)).flat();
  });
  const remarks = unresolved.flat().map(({ user, body, path, position, original_position }) => ({
    author: user,
    text: body,
    path,
    line: position || original_position || null,
  }));
  const canWrite = writersOf(api, ref.repo);
  return mapInTurn([...requests, ...remarks], async (said) => ({ ...said, canWrite: await canWrite(said.author) }));
}
