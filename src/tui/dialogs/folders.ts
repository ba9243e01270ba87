import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expandHome } from "../../config/paths";

/** The folders that a typed path could go on to, each written as the path was and ending in a slash. */
export function foldersMatching(typed: string): string[] {
  if (typed === "~") return ["~/"];
  const parent = typed.slice(0, typed.lastIndexOf("/") + 1);
  const start = typed.slice(parent.length);
  const dir = expandHome(parent) || ".";
  try {
    return readdirSync(dir, { withFileTypes: true })
      .filter(({ name }) => name.startsWith(start) && (start !== "" || !name.startsWith(".")) && !/\p{Cc}/u.test(name))
      .filter((entry) => entry.isDirectory() || (entry.isSymbolicLink() && isFolder(join(dir, entry.name))))
      .map(({ name }) => `${parent}${name}/`)
      .sort();
  } catch {
    // Starting the session will say what is wrong with the path.
    return [];
  }
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** The start that all of these sorted texts share. */
export function commonStart(sorted: string[]): string {
  const [first, last] = [[...(sorted[0] ?? "")], [...(sorted.at(-1) ?? "")]];
  const end = first.findIndex((letter, index) => letter !== last[index]);
  return (end < 0 ? first : first.slice(0, end)).join("");
}
