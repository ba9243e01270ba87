import type { Forge, Headline, Pull } from "../../forge/forge";
import type { Stamp } from "../../ledger/ledger";
import type { Item } from "../../ledger/tables";
import { causesOf, summaryOf } from "../../pulls/plan";
import type { Desk } from "../ports";

const stamp: Stamp = { by: "forge", news: "routine" };

function stateOf(pull: Pull): string {
  const { state, isDraft, checks, mergeable, review } = summaryOf(pull);
  if (state !== "open") return state;
  if (review === "changes") return "changes-requested";
  if (checks === "failed" || mergeable === "conflict") return "failing";
  if (isDraft) return "draft";
  // An app may comment on every push, and anyone may on a public repository.
  const isCommented = pull.reviews.some(
    ({ verdict, canWrite, author }) => verdict === "commented" && canWrite && !author.endsWith("[bot]"),
  );
  return review ?? (isCommented ? "commented" : "awaiting-review");
}

/** Review requests and the user's own pull requests on one host. It keeps no cursor, as it reads all that is open. */
export async function readForge({ ledger, outside, settings }: Desk, host: string, forge: Forge): Promise<void> {
  const { requested, authored } = await forge.involving();
  const idOf = (kind: string, { repo, number }: Headline) => `${kind}:${repo}#${number}`;
  const globs = settings().workday.projects.map((pattern) => new Bun.Glob(pattern));
  const isInScope = (repo: string) => globs.length === 0 || globs.some((glob) => glob.match(repo.toLowerCase()));
  // One that is open in the ledger is followed to its end, or it would pass for a withdrawn request.
  const listed = new Map<string, Headline>(
    [
      ...requested.map((one) => [idOf("review", one), one] as const),
      ...authored.map((one) => [idOf("pr", one), one] as const),
    ].filter(([id, { repo }]) => isInScope(repo) || ledger.get(id)?.isOpen),
  );
  const known = (["review", "pr"] as const)
    .flatMap((kind) => ledger.list({ kind }))
    .filter(({ fields }) => fields.pull?.host === host);
  const wanted = new Map([
    ...known.flatMap(({ id, url, fields: { pull } }) =>
      pull ? [[id, { repo: pull.repo, number: pull.number, url: url ?? "" }] as const] : [],
    ),
    ...listed,
  ]);
  const unwatched = [...wanted].filter(([, { url }]) => !outside.watchedPull(url));
  const read = await forge.pulls(unwatched.map(([, { repo, number }]) => ({ repo, number })));
  const pulls = new Map(unwatched.map(([id], index) => [id, read[index]]));

  async function followReview({ id, state, fields }: Item, pull: Pull): Promise<void> {
    const isRequested = listed.has(id);
    const patch = { fields: { isRequested } };
    // The forge's list lags behind a review, so only a request that has come back, or a new commit, asks again.
    const isAskedAgain = !fields.isRequested || (fields.reviewedSha ?? pull.headSha) !== pull.headSha;
    if (pull.state !== "open") ledger.follow(id, "closed", { by: "forge", detail: pull.state }, patch);
    else if (!isRequested) {
      const to = state === "reviewed" || (await forge.hasReviewed(pull)) ? "reviewed" : "closed";
      ledger.follow(id, to, { by: "forge", detail: "no longer requested" }, patch);
    } else if (state === "prepared" && (fields.delegation?.sha ?? pull.headSha) !== pull.headSha)
      ledger.follow(id, "rereview-requested", { ...stamp, detail: "it was pushed to after it was read" }, patch);
    else if (state === "closed") ledger.follow(id, "requested", stamp, patch);
    else if (state === "reviewed" && isAskedAgain) ledger.follow(id, "rereview-requested", stamp, patch);
    else ledger.amend(id, patch);
  }

  for (const [id, { repo, number, url }] of wanted) {
    const pull = pulls.get(id) ?? outside.watchedPull(url);
    if (!pull) continue;
    const fields = { pull: { host, repo, number }, headSha: pull.headSha };
    const draft = { id, title: pull.title, url: pull.url, fields };
    if (id.startsWith("review:")) {
      await followReview(ledger.upsert({ ...draft, kind: "review", text: `By ${pull.author}` }, stamp), pull);
      continue;
    }
    const trouble = causesOf(pull, {})
      .map(({ key }) => key)
      .join();
    const { state } = ledger.upsert(
      { ...draft, kind: "pr", state: stateOf(pull), fields: { ...fields, trouble } },
      { by: "forge" },
    );
    // A forge forgets a conflict for a moment whenever it checks again.
    if (state === "failing" && pull.mergeable === "unknown" && pull.state === "open" && !pull.isDraft) continue;
    if (state === "closed" && pull.state === "open") ledger.follow(id, "awaiting-review", stamp);
    ledger.follow(id, stateOf(pull), stamp);
  }
}
