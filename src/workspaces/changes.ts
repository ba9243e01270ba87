import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, statSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { limits } from "../common/limits";
import { Git } from "../git/git";
import type { Environment } from "../host/run";
import { usableFolder } from "./folder";
import type { Workspace } from "./store";

export type Changes = { base: string; added: number; removed: number; files: number; patch: string };

const usualBases = ["origin/HEAD", "main", "master"];

/** Where the work forked from its base. On the base itself, that is the last commit. */
async function forkPoint(git: Git, { worktree }: Workspace): Promise<{ base: string; commit: string }> {
  const made = worktree && [worktree.base.branch && `refs/heads/${worktree.base.branch}`, worktree.base.commit];
  for (const candidate of made ?? usualBases) {
    const commit = candidate && (await git.ask("merge-base", "HEAD", candidate));
    if (commit) return { base: candidate.replace(/^refs\/heads\/|(?<=^[\da-f]{8})[\da-f]{32,}$/, ""), commit };
  }
  const head = await git.ask("rev-parse", "--verify", "HEAD");
  return { base: "HEAD", commit: head ?? (await git.run("hash-object", "-t", "tree", "/dev/null")).trim() };
}

/** The workspace's committed, uncommitted and untracked changes against its base. Null outside a repository. */
export async function changesIn(
  workspace: Workspace,
  env: Environment,
  { withPatch = false },
): Promise<Changes | null> {
  const git = new Git(usableFolder(workspace.dir, "Restore it to see its changes."), env);
  const where = ["--path-format=absolute", "--show-toplevel", "--git-path", "index", "--git-path", "objects"];
  const [top, index, objects] = (await git.ask("rev-parse", ...where))?.split("\n") ?? [];
  if (!top || !index || !objects) return null;
  const { base, commit } = await forkPoint(git, workspace);

  // Untracked files are announced to a copy of the index, so the repository is only read and never locked.
  const scratch = mkdtempSync(join(tmpdir(), "muster-diff-"));
  try {
    const [GIT_INDEX_FILE, GIT_OBJECT_DIRECTORY] = [join(scratch, "index"), join(scratch, "objects")];
    mkdirSync(GIT_OBJECT_DIRECTORY);
    if (existsSync(index)) {
      // git doubts files that are as new as the index, and a newer copy would hide their changes.
      const { mtime } = statSync(index);
      copyFileSync(index, GIT_INDEX_FILE);
      utimesSync(GIT_INDEX_FILE, mtime, mtime);
    }
    const GIT_ALTERNATE_OBJECT_DIRECTORIES = JSON.stringify(objects);
    const copy = new Git(top, { ...env, GIT_INDEX_FILE, GIT_OBJECT_DIRECTORY, GIT_ALTERNATE_OBJECT_DIRECTORIES }, [
      "core.splitIndex=false",
      "core.quotePath=false",
      "core.hooksPath=/dev/null",
    ]);
    await copy.ask("add", "--intent-to-add", "--ignore-errors", "--ignore-removal", ".");
    const diff = ["diff", "--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/", commit];
    const counts = (await copy.run(...diff, "--numstat", "--")).split("\n").filter(Boolean);
    const total = (column: number) => counts.reduce((sum, line) => sum + (Number(line.split("\t")[column]) || 0), 0);
    const patch = withPatch ? await copy.firstBytes(limits.pagerBytes, ...diff, "--") : "";
    return { base, added: total(0), removed: total(1), files: counts.length, patch };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
