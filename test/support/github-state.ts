// What the fake GitHub holds: plain objects, which a test changes in place.
import { randomBytes } from "node:crypto";

export const newSha = () => randomBytes(20).toString("hex");

/** Whose token it is. */
export const viewer = { login: "owner", team: "org/maintainers" };

type FakeCheck = {
  name: string;
  /** A check run's status or conclusion, or a commit status's state, such as IN_PROGRESS, SUCCESS or FAILURE. */
  state: string;
  /** A commit status, and not a check run. */
  isStatus?: boolean;
  workflow?: string;
  summary?: string;
  log?: string;
};

export function newRepo(slug: string) {
  return {
    slug,
    baseSha: newSha(),
    writers: ["owner", "reviewer", "renovate"],
    methods: ["merge", "squash", "rebase"],
    /** Required by branch protection, and by a ruleset. */
    requiredChecks: [] as string[],
    rulesetChecks: [] as string[],
    requiredApprovals: 0,
    requiresLinearHistory: false,
    hasMergeQueue: false,
    /** As for a fine-grained token without that permission. */
    hidesChecks: false,
    pulls: [] as FakePull[],
    issues: [] as FakeIssue[],
  };
}
export type FakeRepo = ReturnType<typeof newRepo>;

let clock = Date.now();
/** Never the same twice, so that any order is definite. */
export function tick(): string {
  clock = Math.max(clock + 1, Date.now());
  return new Date(clock).toISOString();
}

const nextNumber = ({ pulls, issues }: FakeRepo) => pulls.length + issues.length + 1;

export function newPull(repo: FakeRepo) {
  const number = nextNumber(repo);
  return {
    number,
    title: `Change ${number}`,
    body: "",
    /** One that ends in "[bot]" is an app. */
    author: "owner",
    state: "OPEN" as "OPEN" | "CLOSED" | "MERGED",
    isDraft: false,
    isFromFork: false,
    isQueued: false,
    isBehind: false,
    branch: `change-${number}`,
    base: "main",
    headSha: newSha(),
    commits: [] as { sha: string; author: string }[],
    /** The commit that the checks are of, if not the head. */
    checkedSha: null as string | null,
    mergeable: "MERGEABLE" as "MERGEABLE" | "CONFLICTING" | "UNKNOWN",
    /** Oldest first. A second one with the same name and workflow is a re-run. */
    checks: [] as FakeCheck[],
    reviews: [] as { author: string; state: string; body?: string; sha?: string; submittedAt?: string }[],
    comments: [] as { author: string; body: string; createdAt: string }[],
    /** Logins, and teams as "org/team". */
    requested: [] as string[],
    threads: [] as { path: string; line: number; isResolved?: boolean; comments: { author: string; body: string }[] }[],
    createdAt: tick(),
    mergeCommit: null as string | null,
    mergeMethod: null as string | null,
    closedBy: null as string | null,
    updatedAt: tick(),
  };
}
export type FakePull = ReturnType<typeof newPull>;

export function newIssue(repo: FakeRepo) {
  const number = nextNumber(repo);
  return { number, title: `Issue ${number}`, body: "", state: "OPEN" as "OPEN" | "CLOSED", updatedAt: tick() };
}
export type FakeIssue = ReturnType<typeof newIssue>;

export function latestVerdicts({ reviews }: FakePull) {
  const verdicts = reviews.map((review, id) => ({ id, ...review })).filter(({ state }) => state !== "COMMENTED");
  return [...new Map(verdicts.map((review) => [review.author, review])).values()];
}

export function mergeStateOf(repo: FakeRepo, pull: FakePull): string {
  if (pull.mergeable !== "MERGEABLE") return pull.mergeable === "UNKNOWN" ? "UNKNOWN" : "DIRTY";
  if (pull.isBehind) return "BEHIND";
  const hasPassed = (name) =>
    ["SUCCESS", "NEUTRAL", "SKIPPED"].includes(pull.checks.findLast((check) => check.name === name)?.state);
  const approvals = latestVerdicts(pull).filter(
    ({ state, author }) => state === "APPROVED" && repo.writers.includes(author),
  );
  const required = [...repo.requiredChecks, ...repo.rulesetChecks];
  if (approvals.length < repo.requiredApprovals || !required.every(hasPassed)) return "BLOCKED";
  return pull.checks.every(({ name }) => hasPassed(name)) ? "CLEAN" : "UNSTABLE";
}

/** A job's id says where it is, and still fits a GraphQL Int. */
export const jobIdOf = (pull: FakePull, index: number) => pull.number * 10_000 + index;
