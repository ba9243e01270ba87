// What Muster does with a repository's remote.
import { Turns } from "../common/async";
import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";
import { Git } from "../git/git";
import type { Environment } from "../host/run";
import type { Start } from "../workspaces/worktrees";
import { settingCommand } from "./settings";
import type { Repo } from "./store";

const fetchMs = 30_000;
// A pre-push hook may run tests.
const pushMs = 10 * 60_000;
// Two fetches of one branch would fight over its lock.
const fetches = new Turns();

export const trackingRef = ({ settings }: Repo, branch: string): string => `refs/remotes/${settings.remote}/${branch}`;

function fetchRef({ gitDir, settings }: Repo, theirs: string, ours: string, env: Environment): Promise<string> {
  const git = new Git(gitDir, env);
  const plainly = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
  return fetches.take(gitDir, async () => {
    await git.online(fetchMs, "fetch", ...plainly, "--", settings.remote, `+${theirs}:${ours}`);
    return (await git.run("rev-parse", ours)).trim();
  });
}

/** Returns the branch's tip. */
export const fetchBranch = (repo: Repo, branch: string, env: Environment): Promise<string> =>
  fetchRef(repo, `refs/heads/${branch}`, trackingRef(repo, branch), env);

/** Both forges keep it under this name, also for one from a fork. */
export const fetchPullHead = (repo: Repo, { number }: { number: number }, env: Environment): Promise<string> =>
  fetchRef(repo, `refs/pull/${number}/head`, `refs/muster/pulls/${number}`, env);

/** Pushes this one branch, if the remote's copy is still `expected`; with "", if it has none. */
export async function pushBranch(
  repo: Repo,
  { dir, branch, expected }: { dir: string; branch: string; expected: string },
  env: Environment,
) {
  const ref = `refs/heads/${branch}`;
  const only = ["--no-follow-tags", "--recurse-submodules=no", `--force-with-lease=${ref}:${expected}`];
  await new Git(dir, env).online(
    pushMs,
    "push",
    "--quiet",
    ...only,
    "--set-upstream",
    "--",
    repo.settings.remote,
    `${ref}:${ref}`,
  );
}

/** The remote's branches whose names start so, with their tips. */
export async function remoteTips(
  { gitDir, settings }: Repo,
  start: string,
  env: Environment,
): Promise<Map<string, string>> {
  const listing = await new Git(gitDir, env).online(
    fetchMs,
    "ls-remote",
    "--heads",
    "--",
    settings.remote,
    `refs/heads/${start}*`,
  );
  return new Map([...listing.matchAll(/(\w+)\trefs\/heads\/(.+)/g)].map(([, tip = "", branch = ""]) => [branch, tip]));
}

/** Those, and the ones that it was last seen to have, which is all that there is offline. */
async function remoteBranches(repo: Repo, start: string, env: Environment, { isOffline = false }) {
  const now = isOffline ? undefined : await remoteTips(repo, start, env).catch(() => undefined);
  const folder = trackingRef(repo, "");
  const seen = await new Git(repo.gitDir, env).run("for-each-ref", "--format=%(refname)", folder);
  return [...(now?.keys() ?? []), ...seen.split("\n").flatMap((ref) => ref.slice(folder.length) || [])];
}

/** The base's tip, freshly fetched. If that fails, the local base, or what was last fetched if that is further on. */
async function startingPoint(repo: Repo, env: Environment, { isOffline = false }) {
  const { base: branch, remote } = repo.settings;
  const fetched = isOffline ? undefined : await fetchBranch(repo, branch, env).catch(() => undefined);
  if (fetched) return { branch, remote, commit: fetched };
  const git = new Git(repo.gitDir, env);
  const [local, seen] = await Promise.all([
    git.commitOf(`refs/heads/${branch}`),
    git.commitOf(trackingRef(repo, branch)),
  ]);
  const isBehind = seen && (!local || (await git.isAncestor(local, seen)));
  const commit = isBehind ? seen : local;
  if (commit) return { branch, commit, ...(isBehind && { remote }), isUnfetched: !isOffline };
  throw new MusterError(
    `${repo.name} has no branch "${oneLine(branch)}". Name its base with ${settingCommand(repo.name, "base", "BRANCH")}.`,
  );
}

/** Where a new branch of about that name would start. It must not be one that a push would add to. */
export async function startFor(
  repo: Repo,
  branch: string,
  env: Environment,
  how: { isOffline: boolean },
): Promise<Start> {
  const [base, taken] = await Promise.all([startingPoint(repo, env, how), remoteBranches(repo, branch, env, how)]);
  return { base, taken };
}
