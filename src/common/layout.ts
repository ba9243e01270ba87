// The order of the sidebar, as the daemon stores it and clients draw it.

export type Section = { id: string; name: string; font: string | null; isCollapsed: boolean; workspaces: string[] };

export type Layout = {
  /** The first has no id or name, and holds the workspaces that are in no section. */
  sections: Section[];
  /** The session shown for each workspace, where that is not its first. */
  activeTabs: Record<string, string>;
};

export const emptySection = (id = "", name = ""): Section => ({
  id,
  name,
  font: null,
  isCollapsed: false,
  workspaces: [],
});

/** The sections with exactly these workspaces. Any that were never placed go last among the ungrouped. */
export function arrange(sections: Section[], workspaceIds: Iterable<string>): Section[] {
  const unplaced = new Set(workspaceIds);
  const [ungrouped = emptySection(), ...named] = sections.map((section) => ({
    ...section,
    workspaces: section.workspaces.filter((id) => unplaced.delete(id)),
  }));
  return [{ ...ungrouped, workspaces: [...ungrouped.workspaces, ...unplaced] }, ...named];
}
