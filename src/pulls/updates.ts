// Reads what a dependency bot's pull request changes. Pure.
import { oneLine } from "../common/text";
import type { Commit, Listed } from "../forge/forge";
import { isAmong } from "../forge/shared";
import { updateLevels } from "../repos/settings";

export type Level = (typeof updateLevels)[number];

const version = String.raw`[\x60^~>= v]{0,5}(\d[\w.+-]{0,60})`;
const fromTo = new RegExp(
  String.raw`^(?:\S{1,40}: )?(?:Bumps?|Updates?) .{1,300}? from ${version}.{0,30}? to ${version}`,
  "gim",
);
const tableRow = new RegExp(String.raw`^\|.{1,400}?${version}\x60 (?:->|→|\|) ${version}`, "gm");

function levelBetween(from: string, to: string): Level {
  const [before, after] = [from, to].map((text) => /^(\d+)(?:\.(\d+))?(?:\.(\d+))?[.\d]*$/.exec(text)?.slice(1));
  // A pre-release or a digest promises nothing.
  if (!before || !after || before[0] !== after[0]) return "major";
  // Below 1.0, the second number is the one that breaks things.
  if (before[1] !== after[1]) return before[0] === "0" ? "major" : "minor";
  return before[0] === "0" && before[1] === "0" ? "major" : "patch";
}

/** The largest of its updates. One that cannot be read counts as major. */
export function levelOf({ title, body }: Pick<Listed, "title" | "body">): Level {
  // Release notes are folded away, and tell of the library's own updates.
  const text = `${title}\n${body.slice(0, 70_000).replace(/<details>[\s\S]*?(<\/details>|$)/g, "")}`;
  const levels = [...text.matchAll(fromTo), ...text.matchAll(tableRow)].map(([, from = "", to = ""]) =>
    levelBetween(from.replace(/\.$/, ""), to.replace(/\.$/, "")),
  );
  const named = text.match(/^Updates `|^\|.*` (->|→) `/gm) ?? [];
  if (named.length > levels.length) return "major";
  if (/\(major\)|\| major \|/i.test(text) || /description has been truncated|body was truncated/i.test(body))
    return "major";
  return updateLevels.findLast((level) => levels.includes(level)) ?? "major";
}

export const isWithinLevel = (level: Level, most: Level): boolean =>
  updateLevels.indexOf(level) <= updateLevels.indexOf(most);

/** The same for every update of one library. */
const libraryOf = ({ branch }: Listed) => branch.replace(/-(v?\d+(\.[\w-]+)*|[\da-f]{7,})$/, "");

/** The pull request in which a person last turned down this library. A bot closes its own when it has a newer one. */
export function refusalOf(update: Listed, finishedNewestFirst: Listed[], bots: string[]): Listed | undefined {
  const last = finishedNewestFirst.find(
    (other) => libraryOf(other) === libraryOf(update) && !other.isFromFork && !isAmong(bots, other.closedBy ?? ""),
  );
  return last?.state === "closed" ? last : undefined;
}

/** Why it may hold more than an update. `own` are the commits of the session that fixes it. */
export function whyNotOnlyUpdate(
  commits: Commit[],
  headSha: string,
  bots: string[],
  own: string[] = [],
): string | undefined {
  if (!commits.some(({ sha }) => sha === headSha)) return "the forge does not list all of its commits";
  const person = commits
    .flatMap(({ sha, people }) => (own.includes(sha) ? [] : people))
    .find((who) => !isAmong(bots, who));
  return person && `it has a commit by ${oneLine(person, 60)}`;
}
