import type { Database } from "bun:sqlite";
import type { Spec } from "../sessions/schema";
import { Documents, documentMigrations } from "../store/documents";
import type { Change, EventBody, EventLog } from "../store/events";
import type { Episodes } from "./watchdog/alerts";

export const notebookMigrations = documentMigrations("workday");

/** One that is off, as for want of a token, keeps its cursor for when it is on again. */
export type SourceState = { cursor?: string; problem?: string; failingSince?: number; isOff?: boolean };

type Pages = {
  morning: { day: string; startedAt: number; finishedAt?: number; problems: string[] };
  /** The message told the news after `fromSeq`, up to `seq`. */
  checkIn: { day: string; at: number; fromSeq: number; seq: number; batches: number; messageId: string };
  sources: Record<string, SourceState>;
  episodes: Episodes;
  /** The keys of the watchdog's alerts that the user has waved away. */
  dismissed: string[];
  /** Sessions that are lent to an item, with the guard to go back to, and the workspace if that is a task only meanwhile. */
  loans: { sessionId: string; guard: Spec["guard"]; workspaceId?: string }[];
  /** Sessions of finished reviews, which are archived once they are idle. */
  finished: string[];
};

/** What the workday must remember across restarts. */
export class Notebook {
  private readonly pages: Documents<{ id: string; value: unknown }>;

  constructor(
    db: Database,
    private readonly events: EventLog,
  ) {
    this.pages = new Documents(db, "workday");
  }

  get<Page extends keyof Pages>(page: Page): Pages[Page] | undefined {
    return this.pages.get(page)?.value as Pages[Page] | undefined;
  }

  set<Page extends keyof Pages>(page: Page, value: Pages[Page], event: EventBody, ...also: Change[]): void {
    if (!Bun.deepEquals(value, this.get(page)))
      this.events.commit(event, this.pages.saving({ id: page, value }), ...also);
  }
}
