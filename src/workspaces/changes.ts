import { limits } from "../common/limits";
import { oneLine } from "../common/text";
import { Git } from "../git/git";
import { withScratch } from "../git/scratch";
import type { Environment } from "../host/run";
import { usableFolder } from "./folder";
import type { Workspace } from "./store";

export type Changes = { base: string; added: number; removed: number; files: number; patch: string };

const usualBases = ["origin/HEAD", "main", "master"];

/** Where the work forked from its base. On the base itself, that is the last commit. */
export async function forkPoint(git: Git, { worktree }: Workspace): Promise<{ base: string; commit: string }> {
  const { branch, remote, commit: start } = worktree?.base ?? {};
  const made = [remote && `refs/remotes/${remote}/${branch}`, branch && `refs/heads/${branch}`, start];
  for (const candidate of worktree ? made : usualBases) {
    const commit = candidate && (await git.ask("merge-base", "HEAD", candidate));
    if (commit) return { base: candidate.replace(/^refs\/\w+\/|(?<=^[\da-f]{8})[\da-f]{32,}$/, ""), commit };
  }
  const head = await git.ask("rev-parse", "--verify", "HEAD");
  return { base: "HEAD", commit: head ?? (await git.run("hash-object", "-t", "tree", "/dev/null")).trim() };
}

/** Has a scratch index count untracked files too, without reading them. */
export async function includeUntracked(scratch: Git): Promise<void> {
  await scratch.ask("add", "--intent-to-add", "--ignore-errors", "--ignore-removal", ".");
}

/** The workspace's committed, uncommitted and untracked changes against its base. Null outside a repository. */
export async function changesIn(
  workspace: Workspace,
  env: Environment,
  { withPatch = false },
): Promise<Changes | null> {
  const dir = usableFolder(workspace.dir, "Restore it to see its changes.");
  return withScratch(env, async (open) => {
    const copy = await open(dir);
    if (!copy) return null;
    const { base, commit } = await forkPoint(copy, workspace);
    await includeUntracked(copy);
    const diff = ["diff", "--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/", commit];
    const counts = (await copy.run(...diff, "--numstat", "--")).split("\n").filter(Boolean);
    const total = (column: number) => counts.reduce((sum, line) => sum + (Number(line.split("\t")[column]) || 0), 0);
    const patch = withPatch ? await copy.firstBytes(limits.pagerBytes, ...diff, "--") : "";
    return { base, added: total(0), removed: total(1), files: counts.length, patch };
  });
}

const mostCommits = 100;

/** The workspace's own commits, newest first. */
export async function commitsIn(workspace: Workspace, env: Environment) {
  const git = new Git(usableFolder(workspace.dir, "Restore it to see its commits."), env);
  if (!(await git.commitOf("HEAD"))) return [];
  const range = `${(await forkPoint(git, workspace)).commit}..HEAD`;
  const log = await git.run(
    "log",
    "--no-show-signature",
    `-${mostCommits}`,
    "--format=%h%x00%an%x00%aI%x00%s",
    range,
    "--",
  );
  return log.split("\n").flatMap((line) => {
    const [id = "", author = "", at = "", subject = ""] = line.split("\0");
    return id ? { id, author, at, subject: oneLine(subject) } : [];
  });
}
