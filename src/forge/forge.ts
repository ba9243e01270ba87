// What Muster needs of a forge. One `Forge` serves one host, so that requests for many repositories can be batched.
import { MusterError } from "../common/errors";

export const forgeKinds = ["github", "gitea"] as const;
export const mergeMethods = ["merge", "squash", "rebase"] as const;
export type MergeMethod = (typeof mergeMethods)[number];

/** `url` is the web address with no slash at its end, such as https://github.com. */
export type Host = { kind: (typeof forgeKinds)[number]; url: string };

/** "owner/name". */
export type Slug = string;
export type PullRef = { repo: Slug; number: number };

export type Check = {
  name: string;
  /** Skipped and neutral pass. Cancelled and timed out fail. */
  state: "pending" | "passed" | "failed";
  isRequired: boolean;
  /** What the check says of itself. */
  summary: string;
  url: string | null;
  /** For fetching its log, where the forge keeps one. */
  jobId: string | null;
};

/**
 * A reviewer's latest verdict that has not been dismissed. One who has none is `commented` if their latest review is of
 * the head, and they have not been asked again since.
 */
export type Review = { id: string; author: string; verdict: "approved" | "changes" | "commented"; canWrite: boolean };

export type Pull = PullRef & {
  /** Without any prefix that only marks a draft. */
  title: string;
  url: string;
  /** An app's login ends in "[bot]". */
  author: string;
  state: "open" | "merged" | "closed";
  isDraft: boolean;
  isFromFork: boolean;
  branch: string;
  headSha: string;
  base: string;
  baseSha: string;
  /** `blocked` by a rule of the forge, `behind` a base that it must be level with, or `unknown` while being worked out. */
  mergeable: "yes" | "conflict" | "blocked" | "behind" | "unknown";
  /** All of the head's. A required check that has not reported is here too, as pending. */
  checks: Check[];
  reviews: Review[];
  mergeCommit: string | null;
};

export type Comment = { author: string; canWrite: boolean; text: string; path: string | null; line: number | null };

/** A pull request without its checks and reviews. `closedBy` is null if it is open or merged, or the forge does not say. */
export type Listed = Pick<Pull, "number" | "title" | "author" | "state" | "branch" | "isFromFork"> & {
  body: string;
  closedBy: string | null;
};

/** `people` wrote or committed it: their logins, or their names in git where the forge knows of no account. */
export type Commit = { sha: string; people: string[] };

export type Headline = PullRef & Pick<Pull, "title" | "url" | "author">;

/** A comment on a pull request or, with a verdict, a review of that very commit. */
export type Remark = { text: string; review?: { sha: string; verdict: "approve" | "changes" | "comment" } };

/** From a pull request's opening until it was merged, or first reviewed. */
export type Span = { openedAt: number; doneAt: number };
export type Timings = { merged: Span[]; reviewed: Span[] };

/** What the user does on a forge themselves. */
export type ForgeDesk = {
  /** On the whole host: every open pull request that awaits the user's review, and every one of their own. */
  involving(): Promise<{ requested: Headline[]; authored: Headline[] }>;
  /** Of their own pull requests, and of their reviews of others', on the whole host. At most the latest 1,000 of each. */
  timings(since: number): Promise<Timings>;
  /** Whether the user has ever submitted a review of it. */
  hasReviewed(ref: PullRef): Promise<boolean>;
  /** Once, with no retry. A review of a commit that is no longer the head is refused. */
  remark(ref: PullRef, remark: Remark): Promise<void>;
  /** Whether the user has made that very remark since then, for when its answer was lost. */
  hasRemarked(ref: PullRef, remark: Remark, since: number): Promise<boolean>;
};

export type Forge = ForgeDesk & {
  /** In the order asked. Null for one that cannot be found, which does not cost the others their answer. */
  pulls(refs: PullRef[]): Promise<(Pull | null)[]>;
  /** For each branch, the number of its open pull request. One from a fork's branch of that name does not count. */
  openFor(branches: { repo: Slug; branch: string }[]): Promise<(number | null)[]>;
  /** Every open pull request, oldest first. */
  allOpen(repo: Slug): Promise<Listed[]>;
  /** Every open pull request by these authors, oldest first; or theirs among the 100 last finished, newest first. */
  byAuthors(repo: Slug, authors: string[], which: "open" | "finished"): Promise<Listed[]>;
  /** At most 100 of them. */
  commits(ref: PullRef): Promise<Commit[]>;
  /** Returns its number, also if the branch already has one. */
  openDraft(draft: { repo: Slug; branch: string; base: string; title: string; body: string }): Promise<number>;
  markReady(ref: PullRef): Promise<void>;
  /**
   * Merges only that very head, by `method` if the repository allows it and else by the first that it does.
   * With a merge queue it only joins the queue, and reads as open and `blocked` until its turn.
   */
  merge(ref: PullRef, how: { sha: string; method: MergeMethod }): Promise<void>;
  /** The last `mostBytes` of a check's log. Null if the forge has none. */
  log(repo: Slug, check: Check, mostBytes: number): Promise<string | null>;
  /** The text of each standing request for changes, then every comment of every unresolved thread. */
  feedback(ref: PullRef): Promise<Comment[]>;
};

/** The service could not be asked, as opposed to having refused. `retryAt` is set if it said when to come back. */
export class Unreachable extends MusterError {
  constructor(
    message: string,
    readonly retryAt?: number,
  ) {
    super(message);
  }
}

/** How long a merge waits while the forge works out anew whether the pull request can be merged. */
export const recheckMs = 10_000;
