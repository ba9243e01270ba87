// Puts a worktree away and brings it back. The folder itself is moved, so every byte that git lacks is kept as it
// was; then whatever can be made again is deleted from it.
import { copyFileSync, existsSync, mkdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { MusterError, messageOf } from "../common/errors";
import { firstFree } from "../common/text";
import { type Blob, unchangedIn, writeBlobs } from "../git/blobs";
import { checkoutsOf } from "../git/checkouts";
import { Git } from "../git/git";
import { findStrayCommit, isMidOperation, isRebuildable, statusOf } from "../git/unsaved-work";
import { replaceFile } from "../host/files";
import { moveFolder, overlay, removeFolder } from "../host/folders";
import { type Environment, run } from "../host/run";
import { isWithin } from "./folder";
import { makeParent, type Worktree } from "./worktrees";

/** `restoringAt` is the folder in which a restore has begun. */
type Manifest = { branch: string; head: string; omitted: Blob[]; restoringAt?: string };

/** Where a snapshot is: its folder, and the ref that keeps its commit and staged files from being collected. */
export type Shelf = { folder: string; ref: string };

const filesIn = ({ folder }: Shelf) => join(folder, "files");
const manifestIn = ({ folder }: Shelf) => join(folder, "manifest.json");
const manifestOf = (shelf: Shelf): Manifest => JSON.parse(readFileSync(manifestIn(shelf), "utf8"));
const record = (shelf: Shelf, manifest: Manifest) => replaceFile(manifestIn(shelf), JSON.stringify(manifest));

export const hasSnapshot = (shelf: Shelf): boolean => existsSync(filesIn(shelf));

/** Why a snapshot would not hold all of it, or it is not Muster's to move. */
export async function whyUnstowable({ path, gitDir }: Worktree, env: Environment): Promise<string | undefined> {
  const git = new Git(path, env);
  const checkouts = await checkoutsOf(new Git(gitDir, env));
  const own = checkouts.find((checkout) => checkout.path === path);
  if (!own || (await git.commonDir()) !== gitDir) return "git no longer knows it as a worktree";
  if (own.isLocked) return "it is locked";
  if (checkouts.some((other) => other !== own && isWithin(other.path, path))) return "it holds another worktree";
  if ((await isMidOperation(git)) || (await git.run("ls-files", "--unmerged"))) return "a merge or rebase is under way";
  if (!own.branch || !(await git.commitOf("HEAD")) || (await findStrayCommit(git)))
    return "it is on no branch, or has commits that are on none";
  // As a container leaves them.
  const foreign = await run(
    ["find", path, "(", "!", "-user", String(process.getuid?.()), "-o", "!", "-perm", "-400", ")", "-print", "-quit"],
    { env },
  );
  if (foreign.stdout) return `it has files that are not yours to move, such as ${foreign.stdout.trim()}`;
  const admin = await git.adminDir();
  const hasMore = ["modules", "config.worktree"].some((name) => existsSync(join(admin, name)));
  return hasMore ? "it has submodules, or git settings of its own" : undefined;
}

/** What a snapshot would hold besides commits, and the ignored folders that it would leave out. */
export async function surveyOf(path: string, env: Environment): Promise<{ unsaved: string[]; dropped: string[] }> {
  const { changed, ignored } = await statusOf(new Git(path, env));
  const dropped = ignored.filter((name) => isRebuildable(join(path, name)));
  return { unsaved: [...changed, ...ignored.filter((name) => !dropped.includes(name))], dropped };
}

/** If this is cut short at any point, either the worktree is still in place or the snapshot is whole. */
export async function stow({ path, gitDir }: Worktree, shelf: Shelf, env: Environment): Promise<void> {
  const git = new Git(path, env, ["core.splitIndex=false"]);
  await git.run("update-index", "--no-split-index");
  const head = (await git.run("rev-parse", "HEAD")).trim();
  const branch = (await git.run("branch", "--show-current")).trim();
  const staged = (await git.run("write-tree")).trim();
  await git.run("update-ref", shelf.ref, await git.commitTree(staged, head));
  const { dropped } = await surveyOf(path, env);
  mkdirSync(shelf.folder, { recursive: true, mode: 0o700 });
  copyFileSync(join(await git.adminDir(), "index"), join(shelf.folder, "index"));
  record(shelf, { branch, head, omitted: [] });

  await moveFolder(path, filesIn(shelf));
  const files = realpathSync(filesIn(shelf));
  const omitted = await unchangedIn(files, new Git(gitDir, env), head);
  record(shelf, { branch, head, omitted });
  // What cannot be deleted only takes up room.
  await run(["xargs", "-0", "rm", "-rf", "--"], {
    env,
    cwd: files,
    input: [".git", ...omitted.map(({ name }) => name), ...dropped.map((name) => name.replace(/\/$/, ""))].join("\0"),
  });
  await new Git(gitDir, env).ask("worktree", "remove", "--", path);
}

/**
 * Frees the folder and branch of a restore that was cut short, and returns where its files now are. They are not
 * deleted, since a person's edits there cannot be told from the setup's.
 */
export async function setAsideHalfRestored(
  { gitDir }: Worktree,
  shelf: Shelf,
  env: Environment,
  isInUse: (path: string) => Promise<unknown>,
): Promise<string | undefined> {
  const { restoringAt: path, branch, head } = manifestOf(shelf);
  if (!path) return undefined;
  const repository = new Git(gitDir, env);
  const left = (await checkoutsOf(repository)).find((checkout) => checkout.path === path);
  if (left?.branch !== branch || left.head !== head || (await isInUse(path))) return undefined;
  const aside = firstFree(`${path}-interrupted`, existsSync);
  if ((await repository.ask("worktree", "move", "--", path, aside)) === undefined) return undefined;
  await new Git(aside, env).run("update-ref", "--no-deref", "HEAD", head);
  return aside;
}

/** A folder and a branch for it: its own, unless they have since been put to other use. */
async function placeFor({ gitDir, path: oldPath }: Worktree, { branch: old, head }: Manifest, env: Environment) {
  const repository = new Git(gitDir, env);
  if (!existsSync(oldPath)) await repository.ask("worktree", "remove", "--", oldPath);
  const checkouts = await checkoutsOf(repository);
  const branches = await repository.branches();
  const isAsLeft =
    (await repository.commitOf(`refs/heads/${old}`)) === head && !checkouts.some(({ branch }) => branch === old);
  const branch = isAsLeft ? old : firstFree(old, (name) => branches.some((other) => isWithin(other, name)));
  if (!isAsLeft) await repository.run("branch", "--no-track", "--", branch, head);
  return {
    branch,
    path: firstFree(oldPath, (name) => existsSync(name) || checkouts.some((other) => other.path === name)),
  };
}

/** Makes the worktree again as it was. `setUp` may write anything: the snapshot's files are laid over that again. */
export async function unstow(
  worktree: Worktree,
  shelf: Shelf,
  env: Environment,
  setUp?: (made: Worktree) => Promise<void>,
): Promise<Worktree> {
  const repository = new Git(worktree.gitDir, env, ["core.hooksPath=/dev/null"]);
  let made: Worktree | undefined;
  try {
    const manifest = manifestOf(shelf);
    const { path, branch } = await placeFor(worktree, manifest, env);
    record(shelf, { ...manifest, branch, restoringAt: path });
    await repository.run("worktree", "add", "--quiet", "--no-checkout", "--", makeParent(path), branch);
    made = { ...worktree, path, branch };
    const git = new Git(path, env);
    copyFileSync(join(shelf.folder, "index"), join(await git.adminDir(), "index"));
    await writeBlobs(git, manifest.omitted);
    rmSync(join(filesIn(shelf), ".git"), { force: true });
    await overlay(filesIn(shelf), path);
    await git.ask("update-index", "-q", "--refresh");
    await setUp?.(made).then(() => overlay(filesIn(shelf), path));
    return made;
  } catch (error) {
    if (made) await repository.ask("worktree", "remove", "--force", "--", made.path);
    throw new MusterError(`It was not restored: ${messageOf(error)}. Its unsaved files are safe in ${filesIn(shelf)}.`);
  }
}

/** If its branch has been deleted, and nothing else holds its commits, they get a branch again. */
export async function discard({ gitDir }: Worktree, shelf: Shelf, env: Environment): Promise<void> {
  const git = new Git(gitDir, env);
  const head = await git.commitOf(`${shelf.ref}^`);
  if (head && (await git.run("rev-list", "-1", head, "--not", "--branches", "--remotes", "--tags", "--")))
    await git.run("branch", "--no-track", "--", `kept-${head.slice(0, 8)}`, head);
  await removeFolder(shelf.folder);
  await git.ask("update-ref", "-d", shelf.ref);
}
