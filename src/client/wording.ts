// Sentences and paths as both the CLI and the TUI show them.
import { homedir } from "node:os";
import { oneLine, plural } from "../common/text";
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

export function timeInWords(iso: string, timeZone?: string): string {
  const day = { weekday: "short", day: "numeric", month: "short", year: "numeric" } as const;
  return new Date(iso)
    .toLocaleString("en-GB", { ...day, hour: "2-digit", minute: "2-digit", timeZone })
    .replaceAll(",", "");
}

export const settingInWords = (value: string | number | boolean | string[]): string =>
  typeof value === "boolean" ? (value ? "on" : "off") : [value].flat().join(", ") || "(none)";

type Archived = Awaited<ReturnType<Api["trash"]["archive"]>>;

export function describeArchived(
  { name, dir, branch, unsaved, unsavedCount, dropped, keptBecause }: Archived,
  isDone: boolean,
): string {
  const some = (names: string[]) => oneLine(names.join(", "), 300);
  return [
    `${isDone ? "Archived" : "Would archive"} "${name}".`,
    dropped.length > 0 && `Left out, as tools can make it again: ${some(dropped)}.`,
    unsavedCount > 0 &&
      `The trash keeps what git does not hold: ${some(unsaved)}${unsavedCount > unsaved.length ? " and more" : ""}.`,
    keptBecause && `Its worktree stays at ${shortPath(dir)}: ${keptBecause}.`,
    branch && `The branch ${branch} stays.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function describeRestored(
  { name, dir, branch, movedFrom, setupProblem, setAside }: Awaited<ReturnType<Api["trash"]["restore"]>>,
  isDone: boolean,
): string {
  const moved = movedFrom ? ` It is on the new branch ${branch}, as ${movedFrom} has moved on or is in use.` : "";
  const aside = setAside ? ` What an interrupted restore left is in ${shortPath(setAside)}.` : "";
  return `${isDone ? "Restored" : "Would restore"} "${name}", in ${shortPath(dir)}.${moved}${aside}${setupProblem ? ` Its setup did not run through: ${oneLine(setupProblem)}.` : ""}`;
}

export function purgeQuestion(going: Archived[]): string {
  const holding = going.filter(({ unsavedCount }) => unsavedCount > 0).map(({ name }) => `"${name}"`);
  const loss = holding.length > 0 ? `, with the unsaved work of ${oneLine(holding.join(", "), 500)}` : "";
  return `Delete ${going.length === 1 ? `"${going[0]?.name}"` : plural(going.length, "archived workspace")} for good${loss}?`;
}
