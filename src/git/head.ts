// Which branch a linked worktree is on, with no process spawned to look.
import { type FSWatcher, readFileSync, watch } from "node:fs";
import { join, resolve } from "node:path";
import { coalesced } from "../common/async";

/** Calls back now, and whenever it may have changed. A rebase, or any other time on no branch, is passed over. */
export function watchBranch(worktree: string, onBranch: (branch: string) => void): FSWatcher {
  const adminDir = resolve(worktree, readFileSync(join(worktree, ".git"), "utf8").replace(/^gitdir: |\n$/g, ""));
  const report = (head: string) => {
    // With reftable, the file names only ".invalid".
    const branch = /^ref: refs\/heads\/([^.].*)/.exec(head)?.[1];
    if (branch) onBranch(branch);
  };
  const file = join(adminDir, "HEAD");
  report(readFileSync(file, "utf8"));
  // git writes HEAD.lock and renames it, and a watcher may report both steps as one.
  const soon = coalesced(100, () =>
    Bun.file(file)
      .text()
      .then(report, () => {}),
  );
  return watch(adminDir, (_event, name) => name?.startsWith("HEAD") && soon()).on("error", () => {});
}
