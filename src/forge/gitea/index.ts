// Gitea, and Forgejo, which shares its API.
import { z } from "zod";
import { MusterError } from "../../common/errors";
import { commitShape, commitsPath, mostCommits } from "../commits";
import { type Forge, type Host, type PullRef, recheckMs, type Slug } from "../forge";
import { get, isSlug, nullOn, Refusal, repoPath } from "../rest";
import {
  allowedMethod,
  headMoved,
  isAmong,
  mapInTurn,
  nameOf,
  notMerged,
  once,
  openOnce,
  Recent,
  requireCommit,
} from "../shared";
import { GiteaApi } from "./api";
import { logOf } from "./checks";
import { giteaDesk } from "./desk";
import { fetchPull, PullReader } from "./pulls";
import { feedbackOf } from "./reviews";
import { type GiteaPull, giteaPull, isDraft, login, outlineOf, withoutDraftPrefix } from "./shapes";

const mergeSettings = z.object({
  allow_merge_commits: z.boolean(),
  allow_squash_merge: z.boolean(),
  allow_rebase: z.boolean(),
});
const event = z.object({ type: z.string(), user: login }).nullable();

export function giteaForge(host: Host, token: () => Promise<string>): Forge {
  const api = new GiteaApi(host, token);
  const reader = new PullReader(api);
  const closers = new Recent<string | null>();
  const listOpen = (repo: Slug) => api.list(giteaPull, `${repoPath(repo)}/pulls`, { state: "open", sort: "oldest" });

  async function listFinished(repo: Slug): Promise<GiteaPull[]> {
    const pulls = await api.list(giteaPull, `${repoPath(repo)}/pulls`, { state: "closed", sort: "recentclose" }, 100);
    const timeOf = (pull: GiteaPull) => Date.parse(pull.closed_at ?? pull.updated_at);
    return pulls.sort((a, b) => timeOf(b) - timeOf(a) || b.number - a.number);
  }

  async function closerOf(repo: Slug, { number, state, merged, closed_at }: GiteaPull): Promise<string | null> {
    if (state === "open" || merged) return null;
    const key = `${nameOf({ repo, number })} ${closed_at}`;
    if (!closers.has(key)) {
      const events = await api.list(event, `${repoPath(repo)}/issues/${number}/timeline`).catch(nullOn(403, 404));
      closers.set(key, events?.findLast((entry) => entry?.type === "close")?.user ?? null);
    }
    return closers.get(key) ?? null;
  }

  const listed = (repo: Slug, pulls: GiteaPull[]) =>
    mapInTurn(pulls, async (pull) => ({ ...outlineOf(pull), body: pull.body, closedBy: await closerOf(repo, pull) }));

  const openFor: Forge["openFor"] = (branches) => {
    const openIn = once(async (repo) => (isSlug(repo) ? listOpen(repo).catch(nullOn(404)) : null));
    return mapInTurn(branches, async ({ repo, branch }) => {
      const pulls = (await openIn(repo))?.map(outlineOf);
      return pulls?.find((pull) => pull.branch === branch && !pull.isFromFork)?.number ?? null;
    });
  };

  return {
    ...giteaDesk(api),
    pulls: (refs) => reader.read(refs),
    openFor,
    allOpen: async (repo) => listed(repo, await listOpen(repo)),
    commits: (ref) => api.list(commitShape, commitsPath(ref), { verification: "false", files: "false" }, mostCommits),
    log: (repo, check, mostBytes) => logOf(api, repo, check, mostBytes),
    feedback: (ref) => feedbackOf(api, ref),

    async byAuthors(repo, authors, which) {
      const pulls = await (which === "open" ? listOpen(repo) : listFinished(repo));
      return listed(
        repo,
        pulls.filter(({ user }) => isAmong(authors, user)),
      );
    },

    openDraft: ({ repo, branch, base, title, body }) =>
      openOnce(openFor, { repo, branch }, async () => {
        const draft = { head: branch, base, title: `WIP: ${withoutDraftPrefix(title)}`, body };
        return api.service.parse(giteaPull, await api.call("POST", `${repoPath(repo)}/pulls`, draft)).number;
      }),

    async markReady(ref) {
      const pull = await fetchPull(api, ref);
      if (!isDraft(pull)) return;
      const title = withoutDraftPrefix(pull.title);
      const edited = await api.call("PATCH", `${repoPath(ref.repo)}/pulls/${ref.number}`, { title });
      if (isDraft(api.service.parse(giteaPull, edited)))
        throw new MusterError(`${nameOf(ref)} is still a draft. Take the prefix off its title at ${pull.html_url}.`);
    },

    async merge(ref, { sha, method }) {
      requireCommit(ref, sha);
      const settings = await get(api, mergeSettings, repoPath(ref.repo));
      const { allow_merge_commits: merge, allow_squash_merge: squash, allow_rebase: rebase } = settings;
      const how = { Do: allowedMethod(ref, method, { merge, squash, rebase }), head_commit_id: sha };
      const end = Date.now() + recheckMs;
      while (!(await tryMerge(api, ref, how, { isLastTry: Date.now() > end }))) await Bun.sleep(500);
    },
  };
}

/** False if Gitea may only be working out anew whether it can be merged. */
async function tryMerge(
  api: GiteaApi,
  ref: PullRef,
  how: { Do: string; head_commit_id: string },
  { isLastTry }: { isLastTry: boolean },
): Promise<boolean> {
  try {
    await api.call("POST", `${repoPath(ref.repo)}/pulls/${ref.number}/merge`, how);
    return true;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const pull = await fetchPull(api, ref);
    if (pull.head.sha !== how.head_commit_id) throw headMoved(ref, how.head_commit_id);
    // An earlier try may have gone through with its answer lost.
    if (pull.merged) return true;
    if (pull.state === "closed") throw notMerged(ref, "it is closed. Reopen it first");
    if (isDraft(pull)) throw notMerged(ref, "it is a draft. Mark it ready first");
    // A recheck begins a moment after the base has moved, so one can start between the last read and the merge.
    if (!isLastTry && (!pull.mergeable || /try again later/i.test(error.reason))) return false;
    const problem = pull.mergeable ? error.reason : `it conflicts with ${pull.base.ref}, or is being rechecked`;
    throw notMerged(ref, `${problem}. See what it needs at ${pull.html_url}`);
  }
}
