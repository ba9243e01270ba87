import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Git } from "./git";

// Ignored by git, and written only by tools. A folder such as build or dist may hold a person's files too.
const rebuildable =
  /^(node_modules|__pycache__|\.(venv|next|nuxt|turbo|gradle|tox|DS_Store|(pytest|mypy|ruff)_cache)|.*\.(pyc|o|class|tsbuildinfo))$/;

/** Tools such as cargo tag the folders that they can make again. */
export const isRebuildable = (path: string) =>
  rebuildable.test(basename(path)) || existsSync(join(path, "CACHEDIR.TAG"));

const unfinished = ["rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG"];

export async function isMidOperation(git: Git): Promise<boolean> {
  const gitDir = await git.adminDir();
  return unfinished.some((name) => existsSync(join(gitDir, name)));
}

/** A commit that only this worktree remembers. One that was amended or rebased away is still in its branch's reflog. */
export async function findStrayCommit(git: Git): Promise<string> {
  const [moves = "", onBranches = ""] = await Promise.all([
    git.ask("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--"),
    git.ask("rev-list", "--walk-reflogs", "--branches"),
  ]);
  const remembered = new Set(onBranches.split("\n"));
  const made = [...moves.matchAll(/^(\w+) commit/gm)].flatMap(([, commit = ""]) =>
    remembered.has(commit) ? [] : commit,
  );
  return git.run("rev-list", "-1", "HEAD", ...made, "--not", "--branches", "--remotes", "--tags", "--");
}

/** The paths that are staged, changed or untracked, and those that are ignored. It never locks the index. */
export async function statusOf(git: Git): Promise<{ changed: string[]; ignored: string[] }> {
  const every = ["--untracked-files=normal", "--ignored=matching", "--ignore-submodules=none", "--no-renames"];
  const entries = (await git.run("--no-optional-locks", "status", "--porcelain", "-z", ...every))
    .split("\0")
    .slice(0, -1);
  const paths = (isIgnored: boolean) =>
    entries.flatMap((entry) => (entry.startsWith("!!") === isIgnored ? entry.slice(3) : []));
  return { changed: paths(false), ignored: paths(true) };
}

function isCopy(file: string, original: string): boolean {
  const [a, b] = [file, original].map((path) => statSync(path, { throwIfNoEntry: false }));
  return Boolean(a?.isFile() && b?.isFile() && a.size === b.size) && readFileSync(file).equals(readFileSync(original));
}

/**
 * What removing this worktree would lose, as a phrase; undefined if nothing. Commits on a branch are safe, and so is
 * an ignored file that is the same in the main checkout.
 */
export async function unsavedWork(git: Git, mainCheckout: string): Promise<string | undefined> {
  const [status, files, strayCommit, isUnfinished] = await Promise.all([
    statusOf(git),
    git.run("ls-files", "-v", "-z"),
    findStrayCommit(git),
    isMidOperation(git),
  ]);
  if (status.changed.length > 0) return "it has uncommitted changes";
  if (strayCommit) return `it has commits that are on no branch, such as ${strayCommit.slice(0, 8)}`;
  if (isUnfinished) return "a merge, rebase or bisect is under way";

  const ignored = status.ignored.find(
    (path) => !isRebuildable(join(git.dir, path)) && !isCopy(join(git.dir, path), join(mainCheckout, path)),
  );
  if (ignored) return `it has ignored files that git does not hold, such as ${ignored}`;

  // Status passes over files marked assume-unchanged (lower case) or skip-worktree (S).
  const hidden = files.split("\0").find((entry) => /^[a-zS] /.test(entry) && existsSync(join(git.dir, entry.slice(2))));
  return hidden && `git was told not to look for changes in ${hidden.slice(2)}`;
}
