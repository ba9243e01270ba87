import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Git } from "./git";

// Ignored by git, and made again by a build or an install.
const rebuildable =
  /^(node_modules|dist|build|target|coverage|__pycache__|\.(venv|next|nuxt|turbo|gradle|tox|cache|DS_Store|(pytest|mypy|ruff)_cache)|.*\.(pyc|o|class|tsbuildinfo))$/;

const unfinished = ["rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG"];

/** What removing this worktree would lose, as a phrase; undefined if nothing. Commits on a branch are safe. */
export async function unsavedWork(git: Git): Promise<string | undefined> {
  const [status, files, strayCommit, gitDir] = await Promise.all([
    git.run(
      "status",
      "--porcelain",
      "-z",
      "--untracked-files=normal",
      "--ignored=matching",
      "--ignore-submodules=none",
    ),
    git.run("ls-files", "-v", "-z"),
    git.run("rev-list", "-1", "HEAD", "--not", "--branches", "--remotes", "--tags"),
    git.run("rev-parse", "--absolute-git-dir"),
  ]);
  const entries = status.split("\0").filter(Boolean);
  if (entries.some((entry) => !entry.startsWith("!!"))) return "it has uncommitted changes";
  if (strayCommit) return "it has commits that are on no branch";
  if (unfinished.some((name) => existsSync(join(gitDir.trimEnd(), name))))
    return "a merge, rebase or bisect is under way";

  const ignored = entries.map((entry) => entry.slice(3)).find((path) => !rebuildable.test(basename(path)));
  if (ignored) return `it has ignored files that git does not hold, such as ${ignored}`;

  // Status passes over files marked assume-unchanged (lower case) or skip-worktree (S).
  const hidden = files.split("\0").find((entry) => /^[a-zS] /.test(entry) && existsSync(join(git.dir, entry.slice(2))));
  return hidden && `git was told not to look for changes in ${hidden.slice(2)}`;
}
