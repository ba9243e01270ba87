import { z } from "zod";
import { MusterError } from "../../common/errors";
import type { ForgeDesk, Headline, PullRef } from "../forge";
import { earliestFor, isSameText, isSince } from "../recognize";
import { get, repoPath } from "../rest";
import { nameOf, requireHead, spanOf } from "../shared";
import type { GiteaApi } from "./api";
import { fetchPull } from "./pulls";
import { review, reviewsOf, reviewsPath } from "./reviews";
import { login, withoutDraftPrefix } from "./shapes";

const found = z.object({
  number: z.number(),
  title: z.string(),
  html_url: z.string(),
  user: login,
  repository: z.object({ full_name: z.string() }),
});
const timed = found.extend({ created_at: z.string(), pull_request: z.object({ merged_at: z.string().nullish() }) });
const comment = z.object({ user: login, body: z.string(), created_at: z.string() });
const datedReview = review.extend({ submitted_at: z.string() });

const states = { approve: "APPROVED", changes: "REQUEST_CHANGES", comment: "COMMENT" };

const isSubmitted = (state: string) => Object.values(states).includes(state);

const commentsPath = ({ repo, number }: PullRef) => `${repoPath(repo)}/issues/${number}/comments`;

export function giteaDesk(api: GiteaApi): ForgeDesk {
  const whoAmI = async () => (await get(api, z.object({ login: z.string() }), "/user")).login;

  async function search(relation: "review_requested" | "created"): Promise<Headline[]> {
    const pulls = await api.list(found, "/repos/issues/search", { type: "pulls", state: "open", [relation]: "true" });
    return pulls.map(({ repository, number, title, html_url: url, user: author }) => ({
      repo: repository.full_name,
      number,
      title: withoutDraftPrefix(title),
      url,
      author,
    }));
  }

  /** Gitea would publish the comments of an unfinished review along with the new one. */
  async function requireNoDrafts(ref: PullRef): Promise<void> {
    const drafts = (await reviewsOf(api, ref)).filter((one) => one.state === "PENDING" && one.comments_count > 0);
    const me = drafts.length > 0 && (await whoAmI());
    if (drafts.some(({ user }) => user === me))
      throw new MusterError(`You have an unfinished review of ${nameOf(ref)}. Submit it or delete it first.`);
  }

  return {
    involving: async () => ({ requested: await search("review_requested"), authored: await search("created") }),

    async timings(since) {
      const find = (relation: string) =>
        api.list(
          timed,
          "/repos/issues/search",
          { type: "pulls", state: "all", since: new Date(since).toISOString(), [relation]: "true" },
          1000,
        );
      const [me, own, others] = [await whoAmI(), await find("created"), await find("reviewed")];
      const reviewed = [];
      for (const { repository, number, created_at, user } of others) {
        const reviews =
          user === me ? [] : await api.list(datedReview, reviewsPath({ repo: repository.full_name, number }));
        reviewed.push(
          ...spanOf(created_at, reviews.find((one) => one.user === me && isSubmitted(one.state))?.submitted_at),
        );
      }
      return { merged: own.flatMap((pull) => spanOf(pull.created_at, pull.pull_request.merged_at)), reviewed };
    },

    async hasReviewed(ref) {
      const [me, reviews] = await Promise.all([whoAmI(), api.list(datedReview, reviewsPath(ref))]);
      return reviews.some(({ user, state }) => user === me && isSubmitted(state));
    },

    async remark(ref, { text: body, review }) {
      // Also keeps a comment off an issue of that number.
      const { head } = await fetchPull(api, ref);
      if (!review) return void (await api.call("POST", commentsPath(ref), { body }));
      requireHead(ref, review.sha, head.sha);
      await requireNoDrafts(ref);
      await api.call("POST", reviewsPath(ref), { body, event: states[review.verdict], commit_id: review.sha });
    },

    async hasRemarked(ref, { text, review }, since) {
      const me = await whoAmI();
      const isIt = (said: { user: string; body: string }, time: string) =>
        said.user === me && isSameText(said.body, text) && isSince(time, since);
      if (review)
        return (await api.list(datedReview, reviewsPath(ref))).some(
          (one) => isIt(one, one.submitted_at) && one.commit_id === review.sha && one.state === states[review.verdict],
        );
      // This list is not paged.
      const path = `${commentsPath(ref)}?since=${new Date(earliestFor(since)).toISOString()}`;
      return (await get(api, z.array(comment), path)).some((one) => isIt(one, one.created_at));
    },
  };
}
