// One repository on each kind of forge, with the same handles for what other people do to it.
import type { startFakeGithub } from "./fake-github";
import type { startGitea } from "./gitea";
import { newSha, tick } from "./github-state";

export async function giteaStage(gitea: Awaited<ReturnType<typeof startGitea>>) {
  const name = `project-${newSha().slice(0, 8)}`;
  const { slug: repo } = await gitea.createRepo(name);
  const as = (user, method, path, body?) => gitea.api(user, method, `/repos/${repo}${path}`, body);
  const pullOf = (number) => as("owner", "GET", `/pulls/${number}`);
  async function commit(where, file = newSha(), user = "owner" as const, slug = repo) {
    const answer = await gitea.api(user, "POST", `/repos/${slug}/contents/${file}`, {
      ...where,
      content: btoa(newSha()),
    });
    return answer.commit.sha;
  }
  await commit({});
  const stage = {
    repo,
    as,
    host: { kind: "gitea" as const, url: gitea.url },
    /** Has write access, and is no admin. */
    token: gitea.tokens.renovate,
    branch: (branch) => commit({ branch: "main", new_branch: branch }, "code.txt"),
    async open(branch, author = "owner") {
      await commit({ branch: "main", new_branch: branch }, `${branch.replace(/\W/g, "-")}.txt`);
      return (await as(author, "POST", "/pulls", { head: branch, base: "main", title: branch, body: "Why" })).number;
    },
    async openFromFork(branch) {
      await as("outsider", "POST", "/forks", {});
      await commit({ branch: "main", new_branch: branch }, "fork.txt", "outsider", `outsider/${name}`);
      return (await as("outsider", "POST", "/pulls", { head: `outsider:${branch}`, base: "main", title: branch }))
        .number;
    },
    push: async (number, user = "owner") => commit({ branch: (await pullOf(number)).head.ref }, newSha(), user),
    conflict: async (number) => commit({ branch: "main" }, `${(await pullOf(number)).head.ref}.txt`),
    close: (number, user) => as(user, "PATCH", `/pulls/${number}`, { state: "closed" }),
    async report(number, state, ...names) {
      const { sha } = (await pullOf(number)).head;
      for (const context of names)
        await as("owner", "POST", `/statuses/${sha}`, { context, state, description: `${context} says ${state}` });
    },
    async review(number, user, verdict, body = "", remarks = []) {
      const event = { approved: "APPROVED", changes: "REQUEST_CHANGES", comment: "COMMENT" }[verdict];
      const comments = remarks.map(({ path, line, text }) => ({ path, new_position: line, body: text }));
      const { id } = await as(user, "POST", `/pulls/${number}/reviews`, { event, body, comments });
      return { dismiss: () => as("owner", "POST", `/pulls/${number}/reviews/${id}/dismissals`, { message: "Stale" }) };
    },
    askAgain: (number, user) => as("owner", "POST", `/pulls/${number}/requested_reviewers`, { reviewers: [user] }),
    protect: ({ checks = [], approvals = 0, ...more }) =>
      as("owner", "POST", "/branch_protections", {
        rule_name: "main",
        enable_status_check: checks.length > 0,
        status_check_contexts: checks,
        required_approvals: approvals,
        ...more,
      }),
    allowOnlySquash: () =>
      as("owner", "PATCH", "", {
        has_pull_requests: true,
        allow_merge_commits: false,
        allow_rebase: false,
        default_merge_style: "squash",
      }),
    async wasSquashed(number) {
      const { merge_commit_sha } = await pullOf(number);
      return (await as("owner", "GET", `/git/commits/${merge_commit_sha}`)).parents.length === 1;
    },
    addIssue: async (title, body = "") => (await as("owner", "POST", "/issues", { title, body })).number,
    isIssueOpen: async (number) => (await as("owner", "GET", `/issues/${number}`)).state === "open",
  };
  return stage;
}

export function githubStage(github: ReturnType<typeof startFakeGithub>) {
  const repo = "owner/project";
  const state = github.repo(repo);
  const pullOf = (number) => state.pulls.find((pull) => pull.number === number);
  return {
    repo,
    host: github.host,
    token: github.token,
    branch() {},
    open: (branch, author = "owner") => github.addPull(repo, { branch, author, title: branch, body: "Why" }).number,
    openFromFork: (branch) => github.addPull(repo, { branch, author: "outsider", isFromFork: true }).number,
    push(number, author = "owner") {
      const { headSha: sha, commits } = Object.assign(pullOf(number), { headSha: newSha(), checks: [] });
      commits.push({ sha, author });
      return sha;
    },
    conflict: (number) => Object.assign(pullOf(number), { mergeable: "CONFLICTING" }),
    close: (number, closedBy) => Object.assign(pullOf(number), { state: "CLOSED", closedBy, updatedAt: tick() }),
    report(number, result, ...names) {
      const state = result === "pending" ? "IN_PROGRESS" : result.toUpperCase();
      pullOf(number).checks.push(...names.map((name) => ({ name, state, summary: `${name} says ${result}` })));
    },
    review(number, author, verdict, body = "", remarks = []) {
      const state = { approved: "APPROVED", changes: "CHANGES_REQUESTED", comment: "COMMENTED" }[verdict];
      const review = { author, state, body, sha: pullOf(number).headSha };
      pullOf(number).reviews.push(review);
      pullOf(number).requested = pullOf(number).requested.filter((user) => user !== author);
      pullOf(number).threads.push(
        ...remarks.map(({ path, line, text }) => ({ path, line, comments: [{ author, body: text }] })),
      );
      return { dismiss: () => Object.assign(review, { state: "DISMISSED" }) };
    },
    askAgain: (number, user) => pullOf(number).requested.push(user),
    protect: ({ checks = [], approvals = 0 }) =>
      Object.assign(state, { requiredChecks: checks, requiredApprovals: approvals }),
    allowOnlySquash: () => Object.assign(state, { methods: ["squash"] }),
    wasSquashed: (number) => pullOf(number).mergeMethod === "squash",
    addIssue: (title, body = "") => github.addIssue(repo, { title, body }).number,
    isIssueOpen: (number) => state.issues.find((issue) => issue.number === number).state === "OPEN",
  };
}

/** The error that a promise rejects with. */
export const failureOf = (promise: Promise<unknown>) =>
  promise.then(
    (value) => Promise.reject(new Error(`It did not fail, but gave ${JSON.stringify(value)}`)),
    (error) => error,
  );
