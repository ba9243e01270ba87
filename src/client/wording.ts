// Sentences and paths as both the CLI and the TUI show them.
import { homedir } from "node:os";
import type { Api } from "../daemon/api-types";

export function shortPath(path: string): string {
  const home = homedir();
  return path === home || path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}

export function describeWorktreeFate(
  { worktree }: Pick<Awaited<ReturnType<Api["sessions"]["remove"]>>, "worktree">,
  isDone: boolean,
): string {
  if (!worktree) return "";
  const { path, branch, mergedInto, keptBecause } = worktree;
  const merge = mergedInto ? `${isDone ? "Merged" : "Would merge"} ${branch} into ${mergedInto}. ` : "";
  if (keptBecause) return `${merge}Its worktree stays at ${shortPath(path)}, on the branch ${branch}: ${keptBecause}.`;
  return `${merge}Its worktree was clean, and ${isDone ? "is gone" : "would go"} too. The branch ${branch} stays.`;
}
