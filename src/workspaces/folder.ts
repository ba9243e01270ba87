import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { codeOf, MusterError } from "../common/errors";

/** The folder's real path. Throws, ending with `nextStep`, if a session could not work there. */
export function usableFolder(dir: string, nextStep: string): string {
  let problem = "is not a folder";
  try {
    if (statSync(dir).isDirectory()) {
      accessSync(dir, constants.R_OK | constants.X_OK);
      return realpathSync(dir);
    }
  } catch (error) {
    problem = codeOf(error) === "ENOENT" ? "does not exist" : `cannot be opened (${codeOf(error)})`;
  }
  throw new MusterError(`The directory ${dir} ${problem}. ${nextStep}`);
}

export const isWithin = (path: string, folder: string): boolean => path === folder || path.startsWith(`${folder}/`);
