import { mkdirSync, readdirSync, readFileSync, rmSync, watch } from "node:fs";
import { join } from "node:path";
import type { Features } from "./features";

/** Replays, oldest first, the hooks that fired while no daemon was listening. */
export function replayMissedHooks({ paths, monitor, log }: Pick<Features, "paths" | "monitor" | "log">): void {
  const dir = paths.missedHooks;
  const replay = () => {
    for (const name of readdirSync(dir)
      .filter((file) => file.endsWith(".json"))
      .sort()) {
      const file = join(dir, name);
      try {
        monitor.report(JSON.parse(readFileSync(file, "utf8"))).catch(log.failure("replaying a hook"));
      } catch (error) {
        log.failure("reading a missed hook")(error);
      }
      rmSync(file, { force: true });
    }
  };
  mkdirSync(dir, { recursive: true });
  // A hook that found no daemon a moment ago may still be writing.
  watch(dir, replay);
  replay();
}
