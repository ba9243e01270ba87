import type { Database } from "bun:sqlite";
import type { Setting } from "../agents/definition";
import { allAgents, findAgent } from "../agents/registry";
import type { Launcher } from "../sessions/launcher";
import { specSchema } from "../sessions/schema";
import type { Migrations } from "../store/database";
import type { EventLog } from "../store/events";
import { readSetting, whileLocked, writeSetting } from "./settings-file";

export const trustMigrations: Migrations = {
  feature: "trust",
  steps: [
    "CREATE TABLE trust (dir TEXT NOT NULL, agent TEXT NOT NULL, change TEXT NOT NULL, PRIMARY KEY (dir, agent)) STRICT",
  ],
};

type Parts = { db: Database; events: EventLog; launcher: Launcher };
type Request = { dir: string; agent?: string; dryRun: boolean };
type Result = { agent: string; file: string; changed: boolean };

/** With no path, the file itself is the answer. */
const isDue = (setting: Setting) =>
  setting.path.length > 0 ? readSetting(setting) !== setting.value : readSetting(setting) === undefined;

/** Answers agents' questions whether to trust a folder, in their own files, and remembers what was there. */
export class Trust {
  constructor(private readonly parts: Parts) {}

  all(): { dir: string; agent: string; change: Setting & { before?: unknown } }[] {
    const rows = this.parts.db
      .query<{ dir: string; agent: string; change: string }, []>("SELECT * FROM trust ORDER BY dir, agent")
      .all();
    return rows.map((row) => ({ ...row, change: JSON.parse(row.change) }));
  }

  /** For the agents that are installed. Every file is read before any is written. */
  async grant({ dir, agent: only, dryRun }: Request): Promise<Result[]> {
    const { db, events, launcher } = this.parts;
    const planned = [];
    for (const { name: agent, trust } of only ? [findAgent(only)] : allAgents()) {
      const launch = trust && (await launcher.find(specSchema.parse({ agent }), "/"));
      if (!trust || !launch) continue;
      const setting = trust(dir, launch.env);
      planned.push({ agent, setting, changed: isDue(setting) });
    }
    for (const { agent, setting, changed } of planned) {
      if (!changed || dryRun) continue;
      const { file } = setting;
      const write = () => {
        const change = JSON.stringify({ ...setting, before: readSetting(setting) });
        db.query("INSERT OR REPLACE INTO trust VALUES (?, ?, ?)").run(dir, agent, change);
        writeSetting(setting);
      };
      await whileLocked(
        file,
        () => isDue(setting) && events.commit({ type: "trust.granted", dir, agent, file }, { write }),
      );
    }
    return planned.map(({ agent, setting, changed }) => ({ agent, file: setting.file, changed }));
  }

  /** A value that someone has changed since is left alone. */
  async undo({ dir, agent: only, dryRun }: Request): Promise<Result[]> {
    const { db, events } = this.parts;
    const results = [];
    for (const { agent, change } of this.all().filter(
      (row) => row.dir === dir && (!only || row.agent === only.toLowerCase()),
    )) {
      const { file, value, before } = change;
      const isAsGranted = () => Bun.deepEquals(readSetting(change), value);
      const changed = isAsGranted();
      results.push({ agent, file, changed });
      if (dryRun) continue;
      if (changed) await whileLocked(file, () => isAsGranted() && writeSetting({ ...change, value: before }));
      const write = () => db.query("DELETE FROM trust WHERE dir = ? AND agent = ?").run(dir, agent);
      events.commit({ type: "trust.undone", dir, agent, file }, { write });
    }
    return results;
  }
}
