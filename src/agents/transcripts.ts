import { existsSync } from "node:fs";

export function anyFileMatches(dir: string, pattern: string): boolean {
  return existsSync(dir) && !new Bun.Glob(pattern).scanSync({ cwd: dir, followSymlinks: true }).next().done;
}
