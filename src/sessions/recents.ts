import type { Database } from "bun:sqlite";
import type { Migrations } from "../store/database";
import type { Change } from "../store/events";
import type { Spec } from "./schema";

export const recentMigrations: Migrations = {
  feature: "recents",
  steps: [
    `CREATE TABLE recents (
       id INTEGER PRIMARY KEY AUTOINCREMENT,
       name TEXT NOT NULL,
       dir TEXT NOT NULL,
       choices TEXT NOT NULL,
       UNIQUE (name, dir)
     ) STRICT`,
  ],
};

type Choices = Pick<Spec, "agent" | "start" | "autoApprove" | "model"> & { worktree: boolean };
export type Recent = Choices & { id: number; name: string; dir: string };

const kept = 200;

/** What the last sessions were started with, to fill in the form again. Prompts and variables are not kept. */
export class Recents {
  constructor(private readonly db: Database) {}

  all(): Recent[] {
    return this.db
      .query<{ id: number; name: string; dir: string; choices: string }, []>("SELECT * FROM recents ORDER BY id DESC")
      .all()
      .map(({ choices, ...row }) => ({ ...row, ...JSON.parse(choices) }));
  }

  adding(name: string, dir: string, { agent, start, autoApprove, model, worktree }: Choices): Change {
    const choices = JSON.stringify({ agent, start, autoApprove, model, worktree });
    return {
      write: () => {
        this.db.query("INSERT OR REPLACE INTO recents (name, dir, choices) VALUES (?, ?, ?)").run(name, dir, choices);
        this.db
          .query("DELETE FROM recents WHERE id IN (SELECT id FROM recents ORDER BY id DESC LIMIT -1 OFFSET ?)")
          .run(kept);
      },
    };
  }

  delete(id: number): void {
    this.db.query("DELETE FROM recents WHERE id = ?").run(id);
  }
}
