import type { Database } from "bun:sqlite";
import { defaultTheme, terminalTheme } from "../common/theme";
import type { LiveConfig } from "../config/live";
import type { Paths } from "../config/paths";
import { loadThemes } from "../config/themes";
import { Documents, documentMigrations } from "../store/documents";
import type { EventLog } from "../store/events";
import type { View } from "./plan";

export const colourMigrations = documentMigrations("colours");

export type ColourParts = { paths: Paths; config: LiveConfig; db: Database; events: EventLog };

/** The colours that sessions get while no UI is open. */
export class IdleColours {
  private readonly stored: Documents<{ id: string; colours: NonNullable<View["colours"]> }>;

  constructor(private readonly parts: ColourParts) {
    this.stored = new Documents(parts.db, "colours");
  }

  current(): View["colours"] {
    const { theme } = this.parts.config.current();
    if (theme === terminalTheme) return (this.stored.get(terminalTheme) ?? defaultTheme).colours;
    return (loadThemes(this.parts.paths.themes).themes.find(({ name }) => name === theme) ?? defaultTheme).colours;
  }

  /** Only a UI can ask the terminal for its colours, and an agent that starts later still needs them. */
  note(colours: View["colours"]): void {
    const { config, events } = this.parts;
    if (!colours || config.current().theme !== terminalTheme || Bun.deepEquals(colours, this.current())) return;
    events.commit({ type: "terminal.colours", ...colours }, this.stored.saving({ id: terminalTheme, colours }));
  }
}
