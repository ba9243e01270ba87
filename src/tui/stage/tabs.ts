import type { SessionView } from "../../daemon/api-types";
import { glyphOf } from "../draw/session";
import { fit, muted, type Span, widthOf } from "../draw/spans";
import type { Ui } from "../state/ui";

/** Tabs' names tend to differ at their ends, so the middle is what is left out. */
function shortened(name: string, width: number): string {
  const whole = Bun.stringWidth(name);
  return whole <= width ? name : fit(name, Math.ceil(width / 2)) + Bun.sliceAnsi(name, whole - Math.floor(width / 2));
}

/** A workspace's tabs and a button for another, within `width`. The active tab is always among them. */
export function tabStrip(ui: Ui, active: SessionView, width: number): Span[] {
  const tabs = ui.tabsOf(active.workspaceId);
  const nameWidth = Math.max(Math.floor((width - 3) / tabs.length) - 5, 8);
  const pills = tabs.map((tab) => {
    const isActive = tab.id === active.id;
    const [open, close] = isActive && tabs.length > 1 ? "[]" : "  ";
    const spans: Span[] = [
      { text: open ?? "", fg: "accent" },
      glyphOf(tab),
      {
        text: shortened(ui.titleOf(tab), isActive ? Math.max(nameWidth, width - 12) : nameWidth),
        fg: isActive ? "text" : "text_muted",
        bold: isActive,
      },
      { text: `${tab.unread ? "✱" : ""}${close}`, fg: "accent" },
    ];
    return spans.map(
      (span): Span => ({ ...span, bg: isActive ? "selection_bg" : undefined, onClick: () => ui.select(tab) }),
    );
  });
  const at = tabs.findIndex(({ id }) => id === active.id);
  let [start, end] = [0, pills.length];
  while (end - start > 1 && widthOf(pills.slice(start, end).flat()) > width - 5) {
    if (end - 1 > at) end--;
    else start++;
  }
  const more = (arrow: string, tab?: SessionView): Span => ({
    ...muted(tab ? arrow : ""),
    onClick: () => tab && ui.select(tab),
  });
  const add = () => {
    ui.select(active);
    ui.run("new-tab");
  };
  return [
    more("‹", tabs[start - 1]),
    ...pills.slice(start, end).flat(),
    more("›", tabs[end]),
    { text: " + ", fg: "accent", bold: true, onClick: add },
  ];
}
