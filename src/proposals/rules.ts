// Standing rules: consent given ahead, to one text in one place.
import { documentMigrations } from "../store/documents";
import type { Proposal } from "./store";

export const ruleMigrations = documentMigrations("standing_rules");

export type Rule = {
  id: string;
  type: "slack" | "comment";
  /** A channel, or a repository as its forge's address and OWNER/NAME. */
  place: string;
  /** Null for Muster's own nudges, whatever their words. */
  text: string | null;
  perDay: number;
};

/** A comment is covered only on the user's own pull request. */
export function covers(rule: Rule, { action, isNudge, itemId }: Proposal): boolean {
  if (action.type !== rule.type || !(rule.text === null ? isNudge : action.text === rule.text)) return false;
  if (action.type === "slack") return action.channel === rule.place;
  const { host, repo, number } = action.pull;
  // Forges ignore letter case in a repository's name.
  const isSame = (a: string, b: string | null) => a.toLowerCase() === b?.toLowerCase();
  return isSame(`${host}/${repo}`, rule.place) && isSame(`pr:${repo}#${number}`, itemId);
}
