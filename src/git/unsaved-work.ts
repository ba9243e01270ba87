import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Git } from "./git";

// Ignored by git, and written only by tools. A folder such as build or dist may hold a person's files too.
const rebuildable =
  /^(node_modules|__pycache__|\.(venv|next|nuxt|turbo|gradle|tox|DS_Store|(pytest|mypy|ruff)_cache)|.*\.(pyc|o|class|tsbuildinfo))$/;

/** Tools such as cargo tag the folders that they can make again. */
const isRebuildable = (path: string) => rebuildable.test(basename(path)) || existsSync(join(path, "CACHEDIR.TAG"));

const unfinished = ["rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG"];

export async function isMidOperation(git: Git): Promise<boolean> {
  const gitDir = (await git.run("rev-parse", "--absolute-git-dir")).trimEnd();
  return unfinished.some((name) => existsSync(join(gitDir, name)));
}

/** A commit that only this worktree remembers. One that was amended or rebased away is still in its branch's reflog. */
async function findStrayCommit(git: Git): Promise<string> {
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

/** What removing this worktree would lose, as a phrase; undefined if nothing. Commits on a branch are safe. */
export async function unsavedWork(git: Git): Promise<string | undefined> {
  const [status, files, strayCommit, isUnfinished] = await Promise.all([
    git.run(
      "status",
      "--porcelain",
      "-z",
      "--untracked-files=normal",
      "--ignored=matching",
      "--ignore-submodules=none",
    ),
    git.run("ls-files", "-v", "-z"),
    findStrayCommit(git),
    isMidOperation(git),
  ]);
  const entries = status.split("\0").filter(Boolean);
  if (entries.some((entry) => !entry.startsWith("!!"))) return "it has uncommitted changes";
  if (strayCommit) return `it has commits that are on no branch, such as ${strayCommit.slice(0, 8)}`;
  if (isUnfinished) return "a merge, rebase or bisect is under way";

  const ignored = entries.map((entry) => entry.slice(3)).find((path) => !isRebuildable(join(git.dir, path)));
  if (ignored) return `it has ignored files that git does not hold, such as ${ignored}`;

  // Status passes over files marked assume-unchanged (lower case) or skip-worktree (S).
  const hidden = files.split("\0").find((entry) => /^[a-zS] /.test(entry) && existsSync(join(git.dir, entry.slice(2))));
  return hidden && `git was told not to look for changes in ${hidden.slice(2)}`;
}
