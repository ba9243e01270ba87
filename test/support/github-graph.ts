// The fake GitHub's state, in the shape of GitHub's GraphQL schema.
import { type FakePull, type FakeRepo, jobIdOf, latestVerdicts, mergeStateOf, viewer } from "./github-state";

function fail(type: string, message: string): never {
  throw Object.assign(new Error(message), { type });
}

const connection = (items) => (paging) => {
  const start = paging.last ? Math.max(0, items.length - paging.last) : Number(paging.after ?? 0);
  const end = start + (paging.first ?? paging.last);
  return { nodes: items.slice(start, end), pageInfo: { hasNextPage: end < items.length, endCursor: String(end) } };
};

const actor = (login: string | null) =>
  login && { __typename: login.endsWith("[bot]") ? "Bot" : "User", login: login.replace("[bot]", "") };

function ordered(items, { field = "CREATED_AT", direction = "ASC" } = {}) {
  const rising = items.toSorted((a, b) => (field === "UPDATED_AT" ? a.updatedAt.localeCompare(b.updatedAt) : 0));
  return direction === "ASC" ? rising : rising.reverse();
}

function contextsOf(url: string, repo: FakeRepo, pull: FakePull) {
  return pull.checks.map(({ name, state, isStatus, workflow = "CI", summary = null }, index) => {
    const isRequired = ({ pullRequestNumber }) =>
      pullRequestNumber === pull.number
        ? [...repo.requiredChecks, ...repo.rulesetChecks].includes(name)
        : fail("UNPROCESSABLE", "A pull request ID or pull request number is required.");
    if (isStatus) return { __typename: "StatusContext", context: name, state, description: summary, isRequired };
    const isDone = !["QUEUED", "IN_PROGRESS"].includes(state);
    const databaseId = jobIdOf(pull, index);
    return {
      __typename: "CheckRun",
      databaseId,
      name,
      summary,
      isRequired,
      status: isDone ? "COMPLETED" : state,
      conclusion: isDone ? state : null,
      detailsUrl: `${url}/${repo.slug}/actions/runs/1/job/${databaseId}`,
      checkSuite: { id: `suite-${databaseId}`, workflowRun: { event: "pull_request", workflow: { id: workflow } } },
    };
  });
}

function baseOf(repo: FakeRepo) {
  const rules = repo.rulesetChecks.map((context) => ({
    type: "REQUIRED_STATUS_CHECKS",
    parameters: { __typename: "RequiredStatusChecksParameters", requiredStatusChecks: [{ context }] },
  }));
  return {
    target: { __typename: "Commit", oid: repo.baseSha },
    refUpdateRule: {
      requiredStatusCheckContexts: repo.requiredChecks,
      requiresLinearHistory: repo.requiresLinearHistory,
    },
    rules: connection(rules),
  };
}

function pullNode(url: string, repo: FakeRepo, pull: FakePull) {
  const id = `${repo.slug}#${pull.number}`;
  const by = (author) => ({ author: actor(author), authorCanPushToRepository: repo.writers.includes(author) });
  const threads = pull.threads.map(({ comments, ...thread }, index) => ({
    __typename: "PullRequestReviewThread",
    id: `${id}#${index}`,
    isResolved: false,
    ...thread,
    comments: connection(
      comments.map(({ author, body }) => ({ ...by(author), body, state: "SUBMITTED", pullRequestReview: by(author) })),
    ),
  }));
  const rollup = {
    commit: { oid: pull.checkedSha ?? pull.headSha },
    contexts: connection(contextsOf(url, repo, pull)),
  };
  return {
    ...pull,
    __typename: "PullRequest",
    id,
    threads,
    url: `${url}/${repo.slug}/pull/${pull.number}`,
    author: actor(pull.author),
    headRefName: pull.branch,
    headRefOid: pull.headSha,
    baseRefName: pull.base,
    baseRefOid: repo.baseSha,
    baseRef: baseOf(repo),
    isCrossRepository: pull.isFromFork,
    isInMergeQueue: pull.isQueued,
    isMergeQueueEnabled: repo.hasMergeQueue,
    mergeStateStatus: mergeStateOf(repo, pull),
    mergeCommit: pull.mergeCommit && { oid: pull.mergeCommit },
    mergedAt: pull.state === "MERGED" ? pull.updatedAt : null,
    isReviewedByViewer: pull.reviews.some(({ author }) => author === viewer.login),
    closedAt: pull.state === "OPEN" ? null : pull.updatedAt,
    timelineItems: connection(
      pull.state === "OPEN" ? [] : [{ __typename: "ClosedEvent", actor: actor(pull.closedBy) }],
    ),
    statusCheckRollup: () =>
      repo.hidesChecks
        ? fail("FORBIDDEN", "Resource not accessible by personal access token")
        : pull.checks.length > 0
          ? rollup
          : null,
    latestOpinionatedReviews: connection(
      latestVerdicts(pull).map((review) => ({ body: "", ...review, ...by(review.author) })),
    ),
    latestReviews: connection(
      [...new Map(pull.reviews.map((review, id) => [review.author, { id, ...review }])).values()]
        .filter(({ author }) => !pull.requested.includes(author))
        .map(({ sha = pull.headSha, ...review }) => ({ ...review, ...by(review.author), commit: { oid: sha } })),
    ),
    reviewThreads: connection(threads),
    repository: { nameWithOwner: repo.slug },
    comments: connection(pull.comments.map((said) => ({ ...said, viewerDidAuthor: said.author === viewer.login }))),
    reviews: connection(
      pull.reviews.map(({ sha = pull.headSha, body = "", ...said }) => ({
        ...said,
        body,
        commit: { oid: sha },
        viewerDidAuthor: said.author === viewer.login,
      })),
    ),
  };
}

const issueNodes = (url: string, repo: FakeRepo) =>
  repo.issues.map((issue) => ({ ...issue, __typename: "Issue", url: `${url}/${repo.slug}/issues/${issue.number}` }));

function repoNode(url: string, repo: FakeRepo) {
  const node = (pull) => pull && pullNode(url, repo, pull);
  return {
    mergeCommitAllowed: repo.methods.includes("merge"),
    squashMergeAllowed: repo.methods.includes("squash"),
    rebaseMergeAllowed: repo.methods.includes("rebase"),
    object: ({ oid }) => ({ ...node(repo.pulls.find(({ headSha }) => headSha === oid)), __typename: "Commit" }),
    pullRequest: ({ number }) =>
      node(repo.pulls.find((pull) => pull.number === number)) ??
      fail("NOT_FOUND", `Could not resolve to a PullRequest with the number of ${number}.`),
    pullRequests({ states, headRefName, orderBy, ...paging }) {
      const pulls = repo.pulls.filter(
        ({ state, branch }) => states.includes(state) && branch === (headRefName ?? branch),
      );
      return connection(ordered(pulls, orderBy).map(node))(paging);
    },
    issues({ states, orderBy, ...paging }) {
      const issues = issueNodes(url, repo).filter(({ state }) => states.includes(state));
      return connection(ordered(issues, orderBy))(paging);
    },
  };
}

/** Outside quotes, a word with a colon is a qualifier. Several `repo:` qualifiers add up, as on GitHub. */
function search(url: string, repos: Map<string, FakeRepo>, query: string) {
  const terms = query.match(/"[^"]*"|\S+/g);
  const qualifiers = terms.filter((term) => /^[\w-]+:/.test(term));
  const words = terms
    .filter((term) => !qualifiers.includes(term))
    .map((term) => term.replaceAll('"', "").toLowerCase());
  const isEverywhere = !qualifiers.some((term) => term.startsWith("repo:"));
  const isRequested = ({ requested = [] }) => requested.includes(viewer.login) || requested.includes(viewer.team);
  const found = [...repos.values()]
    .filter(({ slug }) => isEverywhere || qualifiers.includes(`repo:${slug}`))
    .flatMap((repo) => [
      ...(qualifiers.includes("is:pr") ? [] : issueNodes(url, repo)),
      ...(qualifiers.includes("is:issue") ? [] : repo.pulls.map((pull) => pullNode(url, repo, pull))),
    ])
    .filter(({ state }) => state === "OPEN" || !qualifiers.includes("is:open"))
    .filter((item) => !qualifiers.includes("author:@me") || item.author?.login === viewer.login)
    .filter(({ state }) => state === "MERGED" || !qualifiers.includes("is:merged"))
    .filter((item) => !qualifiers.includes("-author:@me") || item.author?.login !== viewer.login)
    .filter((item) => !qualifiers.includes("reviewed-by:@me") || item.isReviewedByViewer)
    .filter((item) => !qualifiers.includes("review-requested:@me") || isRequested(item))
    .filter(({ title, body }) => words.every((word) => `${title} ${body}`.toLowerCase().includes(word)));
  return qualifiers.includes("sort:updated-desc") ? ordered(found, { field: "UPDATED_AT", direction: "DESC" }) : found;
}

export function graphOf(url: string, repos: Map<string, FakeRepo>) {
  function locate(id: string) {
    const [slug, number, thread] = id.split("#");
    const repo = repos.get(slug);
    return { repo, pull: repo.pulls.find((pull) => pull.number === Number(number)), thread };
  }
  return {
    repository: ({ owner, name }) =>
      repos.has(`${owner}/${name}`)
        ? repoNode(url, repos.get(`${owner}/${name}`))
        : fail("NOT_FOUND", `Could not resolve to a Repository with the name '${owner}/${name}'.`),
    search: ({ query, ...paging }) => connection(search(url, repos, query))(paging),
    node({ id }) {
      const { repo, pull, thread } = locate(id);
      return pullNode(url, repo, pull).threads[thread];
    },
    markPullRequestReadyForReview({ input }) {
      locate(input.pullRequestId).pull.isDraft = false;
      return {};
    },
    enqueuePullRequest({ input }) {
      const { repo, pull } = locate(input.pullRequestId);
      if (pull.headSha !== (input.expectedHeadOid ?? pull.headSha)) fail("UNPROCESSABLE", "The head has changed.");
      if (mergeStateOf(repo, pull) === "BLOCKED") fail("UNPROCESSABLE", "Required status checks are expected.");
      pull.isQueued = true;
      return {};
    },
  };
}
