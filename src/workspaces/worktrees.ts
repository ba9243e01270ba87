import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { MusterError, messageOf } from "../common/errors";
import { firstFree, newId, slug } from "../common/text";
import type { Config } from "../config/schema";
import { topOf } from "../git/checkouts";
import { Git } from "../git/git";
import { unsavedWork } from "../git/unsaved-work";
import type { Environment } from "../host/run";
import { isWithin } from "./folder";
import type { Workspace } from "./store";

export type Worktree = NonNullable<Workspace["worktree"]>;
export type WorktreePlan = Worktree & {
  /** Where the session works, relative to the top. */
  subfolder: string;
};

/** Where a worktree starts, if not at HEAD. */
export type Start = {
  base: Worktree["base"];
  /** The branch names that the remote has. */
  taken: string[];
  /** A local branch whose name is freed for it before it is made. */
  replaces?: string;
};

const subdir = ".worktrees";

/** Checks everything that can be checked, and changes nothing. */
export async function planWorktree(
  request: {
    dir: string;
    name: string;
    branch?: string;
    root: string;
    location: Config["worktree_location"];
    start?: Start;
  },
  env: Environment,
): Promise<WorktreePlan> {
  const { dir, name, root, start } = request;
  const git = new Git(dir, env);
  const [gitDir, subfolder = "", commit, head, locals] = await Promise.all([
    git.commonDir(),
    git.ask("rev-parse", "--show-prefix"),
    git.ask("rev-parse", "--verify", "HEAD^{commit}"),
    git.ask("branch", "--show-current"),
    git.branches().catch(() => []),
  ]);
  if (!gitDir)
    throw new MusterError(`${dir} is not in a git repository. Choose one with --dir, or leave out --worktree.`);
  if (!commit)
    throw new MusterError(`The repository at ${dir} has no commits. Make a first commit, or leave out --worktree.`);

  const branches = [...locals.filter((local) => local !== start?.replaces), ...(start?.taken ?? [])];
  const clash = (wanted: string) => branches.find((branch) => isWithin(branch, wanted) || isWithin(wanted, branch));
  const branch = request.branch ?? firstFree(slug(name), (candidate) => Boolean(clash(candidate)));
  // git expands shorthand such as @{-1}, so the name must come back unchanged.
  if ((await git.ask("check-ref-format", "--branch", branch)) !== branch) {
    throw new MusterError(`"${branch}" is not a valid branch name. Choose another with --branch.`);
  }
  if (clash(branch))
    throw new MusterError(`The branch ${clash(branch)} already exists. Choose another name with --branch.`);

  const top = topOf(gitDir);
  const folder = {
    central: join(root, slug(basename(top)), slug(branch)),
    subdir: join(top, subdir, slug(branch)),
    sibling: `${top}-${slug(branch)}`,
  }[request.location];
  const base = start?.base ?? { branch: head || null, commit };
  return { path: firstFree(folder, existsSync), gitDir, branch, base, subfolder };
}

/** Returns the worktree's real path. */
export function makeParent(path: string): string {
  const isNewFolder = mkdirSync(dirname(path), { recursive: true }) !== undefined;
  if (isNewFolder && basename(dirname(path)) === subdir) writeFileSync(join(dirname(path), ".gitignore"), "*\n");
  return join(realpathSync(dirname(path)), basename(path));
}

export async function createWorktree(plan: WorktreePlan, env: Environment): Promise<Workspace> {
  const { subfolder, ...worktree } = plan;
  const { gitDir, branch, base } = worktree;
  const path = makeParent(plan.path);
  const git = new Git(gitDir, env);
  await git.run("branch", "--no-track", "--", branch, base.commit);
  try {
    await git.run("worktree", "add", "--quiet", "--", path, branch);
  } catch (error) {
    await undoWorktree({ ...plan, path }, env);
    throw new MusterError(`${messageOf(error)}. Fix that, or leave out --worktree.`);
  }
  const inside = join(path, subfolder).replace(/\/$/, "");
  return { id: newId("w"), dir: existsSync(inside) ? inside : path, worktree: { ...worktree, path } };
}

/** For one whose folder someone has deleted: checks its branch out there again. */
export async function remakeWorktree({ path, gitDir, branch }: Worktree, env: Environment): Promise<void> {
  const git = new Git(gitDir, env);
  await git.ask("worktree", "remove", "--", path);
  await git.run("worktree", "add", "--quiet", "--", makeParent(path), branch);
}

/** Takes back a worktree in which no session ever ran. The branch goes only if it has not moved. */
export async function undoWorktree({ path, gitDir, branch, base }: WorktreePlan, env: Environment): Promise<void> {
  const git = new Git(gitDir, env);
  await git.ask("worktree", "remove", "--force", "--", path);
  await git.ask("update-ref", "-d", `refs/heads/${branch}`, base.commit);
}

/** Why the worktree must stay, or undefined if removing it loses nothing. */
export async function reasonToKeep({ path, gitDir }: Worktree, env: Environment): Promise<string | undefined> {
  return existsSync(path) ? unsavedWork(new Git(path, env), topOf(gitDir)).catch(messageOf) : undefined;
}

/** Never forced: if git refuses, its reason is returned and the worktree stays. */
export function removeWorktree({ path, gitDir }: Worktree, env: Environment): Promise<string | undefined> {
  return new Git(gitDir, env).run("worktree", "remove", "--", path).then(() => undefined, messageOf);
}
