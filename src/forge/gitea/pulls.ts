import { z } from "zod";
import type { Check, Pull, PullRef, Review, Slug } from "../forge";
import { get, isSlug, nullOn, repoPath } from "../rest";
import { mapInTurn, nameOf, once, Recent, withComments } from "../shared";
import type { GiteaApi } from "./api";
import { checksOf, type Rules, rulesOf } from "./checks";
import { commentsOn, type GiteaReview, reviewsOf, standing, writersOf } from "./reviews";
import { type GiteaPull, giteaPull, isDraft, outlineOf } from "./shapes";

/** Gitea calls a pull request unmergeable while it rechecks it, which takes about three seconds. */
export const conflictAfterMs = 6000;
/** Deleting a review leaves no other trace. */
const reviewsLastMs = 300_000;

export const fetchPull = (api: GiteaApi, { repo, number }: PullRef): Promise<GiteaPull> =>
  get(api, giteaPull, `${repoPath(repo)}/pulls/${number}`);

function verdictOf(rules: Rules, pull: GiteaPull, checks: Check[], verdicts: GiteaReview[]): Pull["mergeable"] {
  if (rules.block_on_outdated_branch && pull.merge_base !== pull.base.sha) return "behind";
  const official = verdicts.filter((review) => review.official);
  const approvals = official.filter(
    ({ state, stale }) => state === "APPROVED" && !(stale && rules.ignore_stale_approvals),
  );
  const isBlocked =
    !rules.user_can_merge ||
    approvals.length < rules.required_approvals ||
    (rules.block_on_rejected_reviews && official.some(({ state }) => state === "REQUEST_CHANGES")) ||
    checks.some(({ isRequired, state }) => isRequired && state !== "passed");
  return isBlocked ? "blocked" : "yes";
}

/** Reads pull requests, and remembers what it takes to judge and shorten the next reading. */
export class PullReader {
  private readonly unmergeable = new Recent<{ commits: string; since: number }>();
  private readonly reviews = new Recent<{ stamp: string; since: number; readAt: number; all: GiteaReview[] }>();

  constructor(private readonly api: GiteaApi) {}

  async read(refs: PullRef[]): Promise<(Pull | null)[]> {
    const found = new Map<string, Pull | null>();
    for (const [repo, wanted] of Map.groupBy(refs, (ref) => ref.repo)) {
      if (!isSlug(repo)) continue;
      const numbers = new Set(wanted.map(({ number }) => number));
      for (const pull of await this.readRepo(repo, numbers)) if (pull) found.set(nameOf(pull), pull);
    }
    return refs.map((ref) => found.get(nameOf(ref)) ?? null);
  }

  private async readRepo(repo: Slug, numbers: Set<number>): Promise<(Pull | null)[]> {
    const { api } = this;
    const listed = await this.listOpen(repo, numbers).catch(nullOn(404));
    const rulesFor = once((base) => rulesOf(api, repo, base));
    const canWrite = writersOf(api, repo);
    const readOne = async (number: number): Promise<Pull> => {
      const ref = { repo, number };
      const known = listed?.get(number);
      // Gitea puts off rechecking an old pull request until it is asked for by number.
      const pull = known && (known.mergeable || isDraft(known)) ? known : await fetchPull(api, ref);
      const hindrance = this.hindranceOf(ref, pull);
      const rules = await rulesFor(pull.base.ref);
      const checks = await checksOf(api, repo, pull.head.sha, rules);
      const all = await this.allReviews(ref, pull);
      const verdicts = standing(all);
      const reviewOf = async ({ id, user, state }: GiteaReview): Promise<Review> => {
        const verdict = state === "APPROVED" ? "approved" : state === "COMMENT" ? "commented" : "changes";
        return { id: String(id), author: user, verdict, canWrite: await canWrite(user) };
      };
      const comments = await mapInTurn(commentsOn(pull.head.sha, all), reviewOf);
      const reviews = withComments(await mapInTurn(verdicts, reviewOf), comments, pull.user);
      return {
        repo,
        ...outlineOf(pull),
        url: pull.html_url,
        isDraft: isDraft(pull),
        headSha: pull.head.sha,
        base: pull.base.ref,
        baseSha: pull.base.sha,
        mergeable: hindrance ?? (rules ? verdictOf(rules, pull, checks, verdicts) : "yes"),
        checks,
        reviews,
        mergeCommit: pull.merged ? pull.merge_commit_sha : null,
      };
    };
    return mapInTurn(numbers, (number) => readOne(number).catch(nullOn(404)));
  }

  /** Pages through the open ones for as long as that can take fewer requests than asking for each. */
  private async listOpen(repo: Slug, numbers: Set<number>): Promise<Map<number, GiteaPull>> {
    const found = new Map<number, GiteaPull>();
    if (numbers.size < 3) return found;
    let pages = 0;
    const query = { state: "open", sort: "recentupdate" };
    for await (const page of this.api.pages(z.array(giteaPull), `${repoPath(repo)}/pulls`, query)) {
      for (const pull of page) if (numbers.has(pull.number)) found.set(pull.number, pull);
      if (++pages >= numbers.size - found.size) break;
    }
    return found;
  }

  private hindranceOf(ref: PullRef, pull: GiteaPull): "conflict" | "unknown" | undefined {
    const key = nameOf(ref);
    const cannotTell = pull.state !== "open" || isDraft(pull);
    if (cannotTell || pull.mergeable) {
      this.unmergeable.delete(key);
      return cannotTell ? "unknown" : undefined;
    }
    // One that is level with its base cannot conflict, so its recheck is slow or has failed.
    if (pull.merge_base === pull.base.sha) return "unknown";
    const commits = `${pull.head.sha} ${pull.base.sha}`;
    const earlier = this.unmergeable.get(key);
    const since = earlier?.commits === commits ? earlier.since : performance.now();
    this.unmergeable.set(key, { commits, since });
    return performance.now() - since >= conflictAfterMs ? "conflict" : "unknown";
  }

  private async allReviews(ref: PullRef, pull: GiteaPull): Promise<GiteaReview[]> {
    const stamp = `${pull.updated_at} ${pull.head.sha}`;
    const readAt = Date.now();
    const earlier = this.reviews.get(nameOf(ref));
    const same = earlier?.stamp === stamp ? earlier : undefined;
    // The stamp counts whole seconds, so only a reading made well after it first showed can be trusted to be complete.
    if (same && same.readAt - same.since > 2000 && readAt - same.readAt < reviewsLastMs) return same.all;
    const all = await reviewsOf(this.api, ref);
    this.reviews.set(nameOf(ref), { stamp, since: same?.since ?? readAt, readAt, all });
    return all;
  }
}
