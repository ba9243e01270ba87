// Pull requests that were open before a task: the one that it goes on with, or one that its issue already has.
import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";
import type { Forge, Listed, Pull } from "../forge/forge";
import { checkoutsOf } from "../git/checkouts";
import { Git } from "../git/git";
import type { Environment } from "../host/run";
import { fetchBranch } from "../repos/remote";
import type { Repo } from "../repos/store";
import type { Issue } from "../tracker/tracker";
import type { Start } from "../workspaces/worktrees";

/** Fetches the branch, for a worktree that starts at its tip. */
export async function startOn(
  repo: Repo,
  { branch, base }: Pick<Pull, "branch" | "base">,
  env: Environment,
): Promise<Start> {
  const commit = await fetchBranch(repo, branch, env);
  return { base: { branch: base, remote: repo.settings.remote, commit }, taken: [], replaces: branch };
}

const refusal = ({ number }: Pull, problem: string) =>
  new MusterError(`No task was started on #${number}: ${problem}.`);

/** As `startOn`, but refused where the user has work of their own on a local branch of that name. */
export async function takeOver(repo: Repo, pull: Pull, env: Environment, ifCheckedOut: string): Promise<Start> {
  const { branch } = pull;
  if (branch === repo.settings.base) throw refusal(pull, `its branch is ${branch} itself. Start new work instead`);
  const git = new Git(repo.gitDir, env);
  const checkout = (await checkoutsOf(git)).find((one) => one.branch === branch);
  if (checkout) throw refusal(pull, `${branch} is checked out in ${checkout.path}. ${ifCheckedOut}`);
  const start = await startOn(repo, pull, env);
  const local = await git.commitOf(`refs/heads/${branch}`);
  if (local && !(await git.isAncestor(local, start.base.commit)))
    throw refusal(pull, `your ${branch} has commits that are not in it. Push them, or rename that branch`);
  return start;
}

/** The pull request that the user named, if a task can work on its branch. */
export async function pullToContinue(forge: Forge, repo: Repo, typed: string, env: Environment) {
  const [, address, number] = /^(?:#|(.+\/pulls?\/))?(\d{1,9})(?:[/#?].*)?$/.exec(typed) ?? [];
  if (!number) throw new MusterError(`"${oneLine(typed)}" is not a pull request. Give its number or address.`, "usage");
  const [pull] = await forge.pulls([{ repo: repo.settings.project, number: Number(number) }]);
  if (!pull || (address && pull.url.toLowerCase() !== (address + number).toLowerCase()))
    throw new MusterError(`${repo.name} has no pull request ${oneLine(typed)}. Choose its repository with --repo.`);
  if (pull.state !== "open") throw refusal(pull, `it is ${pull.state}. Leave out --pr for new work`);
  if (pull.isFromFork)
    throw refusal(pull, "it is from a fork, which Muster does not push to. Leave out --pr for new work");
  return { pull, start: await takeOver(repo, pull, env, "Work there, or switch it to another") };
}

/** Whether it has the issue's key in its title or branch, links to it, or says that it closes it. */
export function isFor(
  { key, url }: Pick<Issue, "key" | "url">,
  { title, branch, body }: Pick<Listed, "title" | "branch" | "body">,
): boolean {
  const has = (text: string, words: string, before = "") =>
    new RegExp(`${before}(?<![a-z\\d])${RegExp.escape(words)}(?![a-z\\d])`, "i").test(text);
  return (
    has(`${title} ${branch}`, key) ||
    has(body, url) ||
    has(body, key, "\\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? ")
  );
}
