// Rules that hold for every forge.

import { MusterError } from "../common/errors";
import {
  type Check,
  type Forge,
  type MergeMethod,
  mergeMethods,
  type PullRef,
  type Review,
  type Slug,
  type Span,
} from "./forge";
import { Refusal } from "./rest";

export const nameOf = ({ repo, number }: PullRef): string => `${repo}#${number}`;

export const isAmong = (logins: string[], login: string): boolean =>
  logins.some((other) => other.toLowerCase() === login.toLowerCase());

export const unreported = (name: string): Check => ({
  name,
  state: "pending",
  isRequired: true,
  summary: "Required, and has not reported yet",
  url: null,
  jobId: null,
});

/** The author's replies in threads are reviews too, and a comment takes no verdict back. */
export const withComments = (verdicts: Review[], comments: Review[], pullAuthor: string): Review[] => {
  const heard = [pullAuthor, ...verdicts.map(({ author }) => author)];
  return [...verdicts, ...comments.filter(({ author }) => !isAmong(heard, author))];
};

export const notMerged = (ref: PullRef, problem: string): MusterError =>
  new MusterError(`${nameOf(ref)} was not merged: ${problem}.`);

export const headMoved = (ref: PullRef, sha: string): MusterError =>
  notMerged(ref, `its head has moved from ${sha.slice(0, 8)}. Look at the new commits, then merge again`);

/** A forge takes an empty commit id to mean any head. */
export function requireCommit(ref: PullRef, sha: string): void {
  if (!/^[0-9a-f]{40,64}$/.test(sha)) throw notMerged(ref, "the commit to merge is not known. Refresh it first");
}

/** Both forges take a review of an old commit, and may count its approval for the new one. */
export function requireHead(ref: PullRef, reviewed: string, head: string): void {
  if (reviewed === head) return;
  const problem = `its head has moved from ${reviewed.slice(0, 8)}`;
  throw new MusterError(`${nameOf(ref)} was not reviewed: ${problem}. Look at the new commits, then review again.`);
}

export function allowedMethod(ref: PullRef, wanted: MergeMethod, allowed: Record<MergeMethod, boolean>): MergeMethod {
  const method = [wanted, ...mergeMethods].find((candidate) => allowed[candidate]);
  if (!method) throw notMerged(ref, "its repository allows none of merge, squash and rebase. Allow one of them");
  return method;
}

/** Looks first, since a forge opens a second pull request for a branch if the base differs. */
export async function openOnce(
  openFor: Forge["openFor"],
  branch: { repo: Slug; branch: string },
  open: () => Promise<number>,
): Promise<number> {
  const [existing] = await openFor([branch]);
  if (existing) return existing;
  return open().catch(async (error) => {
    const [rival] = error instanceof Refusal ? await openFor([branch]) : [];
    if (rival) return rival;
    throw error;
  });
}

/** Asks once for each key. */
export function once<T>(ask: (key: string) => Promise<T>): (key: string) => Promise<T> {
  const answers = new Map<string, Promise<T>>();
  return (key) => {
    const answer = answers.get(key) ?? ask(key);
    answers.set(key, answer);
    return answer;
  };
}

/** One at a time, so that the first failure ends the work and other callers get turns in between. */
export async function mapInTurn<T, U>(items: Iterable<T>, task: (item: T) => Promise<U>): Promise<U[]> {
  const results: U[] = [];
  for (const item of items) results.push(await task(item));
  return results;
}

/** A map that forgets what was set longest ago, for a daemon that runs for months. */
export class Recent<T> extends Map<string, T> {
  override set(key: string, value: T): this {
    this.delete(key);
    if (this.size >= 5000) this.delete(this.keys().next().value ?? "");
    return super.set(key, value);
  }
}

/** None if it is not done. */
export const spanOf = (opened: string, done: string | null | undefined): Span[] =>
  done ? [{ openedAt: Date.parse(opened), doneAt: Date.parse(done) }] : [];
