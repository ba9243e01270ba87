import { existsSync } from "node:fs";
import type { Agent, Said } from "./definition";

export function firstFileMatching(dir: string, pattern: string): string | undefined {
  if (!existsSync(dir)) return undefined;
  return new Bun.Glob(pattern).scanSync({ cwd: dir, followSymlinks: true, absolute: true }).next().value;
}

/** What was said in a transcript's last bytes. A line that is cut off or unknown is passed over. */
export async function readTranscriptEnd(file: string, read: Required<Agent>["transcript"]["read"], bytes: number) {
  const whole = Bun.file(file);
  const start = Math.max(whole.size - bytes, 0);
  const said = (await whole.slice(start).text()).split("\n").flatMap((line): Said[] => {
    try {
      return read(JSON.parse(line));
    } catch {
      return [];
    }
  });
  return { said, isWhole: start === 0 };
}
