// A pull request as both the CLI and the TUI describe it.
import { badgesOf } from "../common/pulls";
import { oneLine, plural } from "../common/text";
import type { Api } from "../daemon/api-types";
import { timeInWords } from "./wording";

export type PullRow = Awaited<ReturnType<Api["pulls"]["list"]>>[number];
export type PullDetail = Awaited<ReturnType<Api["pulls"]["show"]>>;

export const pullState = (row: PullRow): string =>
  row.number === null
    ? "not opened"
    : badgesOf(row)
        .map(({ word }) => word)
        .join(", ");

export const pullHeadline = ({ number, title }: PullRow): string => oneLine(number ? `#${number} ${title}` : title);

const glyphs = { failed: "✕", pending: "◌", passed: "✓" };
const worstFirst = Object.keys(glyphs);

/** Each label with its value. */
export function factsOfPull(pull: PullDetail): [string, string][] {
  const { url, branch, base, headSha, note, readAt, isStale, isReady, repair, repairs, issue, update } = pull;
  const facts = {
    Address: url,
    State: pullState(pull) + (isStale && readAt ? ` since ${timeInWords(readAt)}` : ""),
    Now: note,
    Branch: base ? `${branch} into ${base}, at ${headSha?.slice(0, 8)}` : branch,
    Finished: pull.session && (isReady ? "declared" : "not declared"),
    Repair: pull.session && `${repair}${repairs > 0 ? `, after ${plural(repairs, "attempt")}` : ""}`,
    Issue: issue,
    Update: update,
  };
  return Object.entries(facts).flatMap(([label, value]) => (value ? [[label, oneLine(value, 600)]] : []));
}

export const worstChecksFirst = ({ allChecks }: PullDetail) =>
  allChecks.toSorted((a, b) => worstFirst.indexOf(a.state) - worstFirst.indexOf(b.state));

export const reviewLooks = {
  approved: { glyph: "✓", words: "approved", colour: "status_running" },
  changes: { glyph: "✕", words: "requested changes", colour: "status_error" },
  commented: { glyph: "·", words: "commented", colour: "status_waiting" },
} as const;

export function describePull(pull: PullDetail): string[] {
  const checks = worstChecksFirst(pull).map(
    ({ name, state, isRequired, summary }) =>
      `${glyphs[state]} ${name}${isRequired ? " (required)" : ""}${summary && `: ${summary}`}`,
  );
  const reviews = pull.reviews.map(
    ({ author, verdict }) => `${reviewLooks[verdict].glyph} ${author} ${reviewLooks[verdict].words}`,
  );
  return [
    ...factsOfPull(pull).map(([label, value]) => label.padEnd(10) + value),
    ...[reviews, checks].flatMap((lines) => (lines.length > 0 ? ["", ...lines.map((line) => oneLine(line))] : [])),
  ];
}
