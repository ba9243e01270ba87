import type { Database } from "bun:sqlite";
import type { Setting } from "../agents/definition";
import { allAgents, findAgent } from "../agents/registry";
import type { Launcher } from "../sessions/launcher";
import { specSchema } from "../sessions/schema";
import type { Migrations } from "../store/database";
import type { EventLog } from "../store/events";
import { readSetting, writeSetting } from "./settings-file";

export const trustMigrations: Migrations = {
  feature: "trust",
  steps: [
    "CREATE TABLE trust (dir TEXT NOT NULL, agent TEXT NOT NULL, change TEXT NOT NULL, PRIMARY KEY (dir, agent)) STRICT",
  ],
};

type Parts = { db: Database; events: EventLog; launcher: Launcher };
type Request = { dir: string; agent?: string; dryRun: boolean };
type Result = { agent: string; file: string; changed: boolean };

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
      const before = readSetting(setting);
      planned.push({
        agent,
        setting,
        before,
        changed: setting.path.length > 0 ? before !== setting.value : before === undefined,
      });
    }
    for (const { agent, setting, before, changed } of planned) {
      if (!changed || dryRun) continue;
      const write = () => {
        db.query("INSERT OR REPLACE INTO trust VALUES (?, ?, ?)").run(
          dir,
          agent,
          JSON.stringify({ ...setting, before }),
        );
        writeSetting(setting);
      };
      events.commit({ type: "trust.granted", dir, agent, file: setting.file }, { write });
    }
    return planned.map(({ agent, setting, changed }) => ({ agent, file: setting.file, changed }));
  }

  /** A value that someone has changed since is left alone. */
  undo({ dir, agent: only, dryRun }: Request): Result[] {
    const { db, events } = this.parts;
    const granted = this.all().filter((row) => row.dir === dir && (!only || row.agent === only.toLowerCase()));
    return granted.map(({ agent, change }) => {
      const changed = Bun.deepEquals(readSetting(change), change.value);
      const write = () => {
        db.query("DELETE FROM trust WHERE dir = ? AND agent = ?").run(dir, agent);
        if (changed) writeSetting({ ...change, value: change.before });
      };
      if (!dryRun) events.commit({ type: "trust.undone", dir, agent, file: change.file }, { write });
      return { agent, file: change.file, changed };
    });
  }
}
