import { batch, createComputed, createMemo, createSignal, on } from "solid-js";
import type { LiveStore } from "../../client/live-store";
import { clamp } from "../../common/choices";
import { arrange, type Section } from "../../common/layout";
import type { SessionView } from "../../daemon/api-types";

/** A section's header, whose id is the section's, or a workspace. */
export type Row = { id: string; section: Section; isHeader: boolean };

/** The list's rows, which of them is selected, and which session has the keyboard. */
export function createSelection(store: LiveStore) {
  const [selectedId, setSelectedId] = createSignal<string>();
  // It outlasts the session's end, so that words being typed to it never become commands here.
  const [typingTo, setTypingTo] = createSignal<string>();
  // Tabs chosen here, which count at once and until the daemon has them.
  const [ownTabs, setOwnTabs] = createSignal<Record<string, string>>({});
  let tabsBeingSaved = 0;
  createComputed(
    on(
      () => store.layout,
      () => tabsBeingSaved === 0 && setOwnTabs({}),
    ),
  );

  const workspaces = createMemo(() => Map.groupBy(store.sessions, ({ workspaceId }) => workspaceId));
  const tabsOf = (workspaceId: string) => workspaces().get(workspaceId) ?? [];
  const sections = createMemo(() => arrange(store.layout.sections, workspaces().keys()));
  const sectionOf = (session: SessionView) =>
    sections().find(({ workspaces }) => workspaces.includes(session.workspaceId));

  // A collapsed section still shows its selected row.
  const revealed = createMemo(() => {
    const id = selectedId() ?? "";
    return sections().some(({ isCollapsed, workspaces }) => isCollapsed && workspaces.includes(id)) ? id : undefined;
  });
  const rows = createMemo(() =>
    sections().flatMap((section): Row[] => [
      ...(section.id ? [{ id: section.id, section, isHeader: true }] : []),
      ...section.workspaces.flatMap((id) =>
        section.isCollapsed && id !== revealed() ? [] : { id, section, isHeader: false },
      ),
    ]),
  );
  // If the selected row is removed, the one that takes its place is selected.
  const index = createMemo<number>((previous) => {
    const id = selectedId();
    const found = rows().findIndex((row) => row.id === id);
    return found >= 0 ? found : clamp(previous, 0, rows().length - 1);
  }, 0);
  const row = (): Row | undefined => rows()[index()];
  createComputed(() => setSelectedId(row()?.id));

  function activeTab(workspaceId: string): SessionView | undefined {
    const tabs = tabsOf(workspaceId);
    if (tabs.length < 2) return tabs[0];
    const wishes = [typingTo(), ownTabs()[workspaceId], store.layout.activeTabs[workspaceId]];
    return wishes.flatMap((id) => tabs.find((tab) => tab.id === id) ?? [])[0] ?? tabs[0];
  }

  function selectTab({ id, workspaceId }: SessionView): void {
    if (activeTab(workspaceId)?.id === id) return;
    setOwnTabs({ ...ownTabs(), [workspaceId]: id });
    tabsBeingSaved++;
    // With the daemon away, the choice just stays this UI's own.
    store.api.layout
      .selectTab({ session: id })
      .catch(() => {})
      .finally(() => tabsBeingSaved--);
  }

  return {
    sections,
    sectionOf,
    rows,
    index,
    row,
    tabsOf,
    activeTab,
    typingTo,
    session: createMemo(() => activeTab(row()?.id ?? "")),
    /** Every session, in the list's order. */
    ordered: () => sections().flatMap(({ workspaces }) => workspaces.flatMap(tabsOf)),
    stopTyping: () => void setTypingTo(undefined),

    selectRow: (id: string | undefined) =>
      batch(() => {
        setTypingTo(undefined);
        setSelectedId(id);
      }),

    select: (session: SessionView, { isTyping = typingTo() !== undefined } = {}) =>
      batch(() => {
        selectTab(session);
        setSelectedId(session.workspaceId);
        setTypingTo(isTyping ? session.id : undefined);
      }),
  };
}
