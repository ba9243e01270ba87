// The few REST routes of the fake GitHub.
import { type FakeRepo, jobIdOf, mergeStateOf, newPull, newSha, tick, viewer } from "./github-state";

export const refuse = (status: number, message: string, headers = {}) =>
  Response.json({ message }, { status, headers });

function openPull(repo: FakeRepo, { head, base, title, body, draft }): Response {
  const isTwin = (pull) => pull.state === "OPEN" && !pull.isFromFork && pull.branch === head && pull.base === base;
  if (repo.pulls.some(isTwin)) return refuse(422, `A pull request already exists for ${head}.`);
  const pull = { ...newPull(repo), branch: head, base, title, body, isDraft: draft };
  repo.pulls.push(pull);
  return Response.json({ number: pull.number }, { status: 201 });
}

function merge(repo: FakeRepo, pull, { sha = pull.headSha, merge_method = "merge" }): Response {
  if (sha !== pull.headSha) return refuse(409, "Head branch was modified. Review and try the merge again.");
  if (repo.hasMergeQueue) return refuse(405, "Changes must be made through the merge queue");
  if (!repo.methods.includes(merge_method) || (repo.requiresLinearHistory && merge_method === "merge"))
    return refuse(405, "That merge method is not allowed on this repository.");
  if (pull.state !== "OPEN" || pull.isDraft || !["CLEAN", "UNSTABLE"].includes(mergeStateOf(repo, pull)))
    return refuse(405, "Pull Request is not mergeable");
  repo.baseSha = newSha();
  Object.assign(pull, { state: "MERGED", mergeCommit: repo.baseSha, mergeMethod: merge_method, updatedAt: tick() });
  return Response.json({ merged: true, sha: repo.baseSha });
}

/** Like GitHub, it takes a review of any commit. */
function review(pull, { event, body = "", commit_id: sha = pull.headSha }): Response {
  const state = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" }[event];
  if (!state || (event !== "APPROVE" && !body)) return refuse(422, "Unprocessable Entity");
  if (event !== "COMMENT" && pull.author === viewer.login) return refuse(422, "Can not approve your own pull request");
  pull.requested = pull.requested.filter((name) => name !== viewer.login && name !== viewer.team);
  return Response.json({ id: pull.reviews.push({ author: viewer.login, state, body, sha, submittedAt: tick() }) });
}

/** As for one that was made through the API. */
const commitOf = ({ sha, author }) => ({
  sha,
  author: { login: author },
  committer: { login: "web-flow" },
  commit: { author: { name: "A full name" }, committer: { name: "GitHub" } },
});

/** `route` is the method and what follows /repos/OWNER/NAME. `publish` puts a log on another host. */
export function answerRest(
  url: string,
  repo: FakeRepo,
  route: string,
  body,
  publish: (log: string) => string,
): Response {
  const number = Number(route.match(/\d+/)?.[0]);
  const pull = repo.pulls.find((one) => one.number === number);
  const issue = repo.issues.find((one) => one.number === number);
  const shown = (item, more = {}) =>
    Response.json({
      ...item,
      state: item.state.toLowerCase(),
      html_url: `${url}/${repo.slug}/issues/${number}`,
      ...more,
    });
  switch (route.replace(/\d+/, "N")) {
    case "POST /pulls":
      return openPull(repo, body);
    case "PUT /pulls/N/merge":
      if (pull) return merge(repo, pull, body);
      break;
    case "GET /pulls/N/commits":
      if (pull) return Response.json(pull.commits.map(commitOf));
      break;
    case "POST /pulls/N/reviews":
      if (pull) return review(pull, body);
      break;
    case "POST /issues/N/comments": {
      const id = pull?.comments.push({ author: viewer.login, body: body.body, createdAt: tick() });
      if (id) return Response.json({ id }, { status: 201 });
      break;
    }
    case "GET /issues/N":
      if (issue ?? pull) return issue ? shown(issue) : shown(pull, { pull_request: {} });
      break;
    case "PATCH /issues/N":
      if (issue) return shown(Object.assign(issue, { state: body.state.toUpperCase(), updatedAt: tick() }));
      break;
    case "GET /actions/jobs/N/logs": {
      const [job] = repo.pulls.flatMap((one) => one.checks.filter((_, index) => jobIdOf(one, index) === number));
      if (job?.log !== undefined) return Response.redirect(publish(job.log), 302);
    }
  }
  return refuse(404, "Not Found");
}
