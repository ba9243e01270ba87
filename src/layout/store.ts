import type { Database } from "bun:sqlite";
import { arrange, type Layout, type Section } from "../common/layout";
import type { Directory } from "../sessions/directory";
import type { Migrations } from "../store/database";
import type { EventBody, EventLog } from "../store/events";

export const layoutMigrations: Migrations = {
  feature: "layout",
  steps: ["CREATE TABLE layout (id INTEGER PRIMARY KEY CHECK (id = 1), body TEXT NOT NULL) STRICT"],
};

/** Sections, order and active tabs: one document, held in memory and written through. */
export class LayoutStore {
  private stored: Layout;

  constructor(
    private readonly db: Database,
    private readonly events: EventLog,
    private readonly sessions: Directory,
    private readonly archived: () => { id: string }[],
  ) {
    const row = db.query<{ body: string }, []>("SELECT body FROM layout").get();
    this.stored = row ? JSON.parse(row.body) : { sections: [], activeTabs: {} };
    // A workspace that is restored, or that the fleet shows again, may have a place already.
    const tell = () => events.broadcast({ type: "layout", layout: this.current() });
    const isPlaced = (id: string) => this.stored.sections.some(({ workspaces }) => workspaces.includes(id));
    events.published.on(({ type }) => type === "workspace.restored" && tell());
    sessions.arrived.on((workspaceIds) => workspaceIds.some(isPlaced) && tell());
  }

  /** A fresh copy that holds just the workspaces and tabs that exist now. */
  current(): Layout {
    const workspaceIds = this.sessions.all().map(({ workspaceId }) => workspaceId);
    const tabs = Object.entries(this.stored.activeTabs).filter(
      ([workspaceId, sessionId]) => this.sessions.get(sessionId)?.workspaceId === workspaceId,
    );
    return { sections: arrange(this.stored.sections, workspaceIds), activeTabs: Object.fromEntries(tabs) };
  }

  /** `change` alters the copy that it is given, and returns the event. */
  update(change: (layout: Layout) => EventBody): Layout {
    const layout = this.current();
    const event = change(layout);
    const stored = { ...layout, sections: this.withArchived(layout.sections) };
    this.events.commit(event, {
      write: () => this.db.query("INSERT OR REPLACE INTO layout VALUES (1, ?)").run(JSON.stringify(stored)),
      remember: () => {
        this.stored = stored;
      },
    });
    this.events.broadcast({ type: "layout", layout });
    return layout;
  }

  /** An archived workspace keeps its section, for when it is restored. */
  private withArchived(sections: Section[]): Section[] {
    const archived = new Set(this.archived().map(({ id }) => id));
    const before = new Map(this.stored.sections.map(({ id, workspaces }) => [id, workspaces]));
    return sections.map((section) => {
      const kept = before.get(section.id)?.filter((id) => archived.has(id)) ?? [];
      return { ...section, workspaces: [...section.workspaces, ...kept] };
    });
  }
}
