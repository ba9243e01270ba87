import { listMenu, type Menu } from "../agents/menus";
import { MusterError } from "../common/errors";
import { essence } from "../common/text";
import type { Monitor } from "../sessions/monitor";
import type { Tracker } from "../sessions/tracker";
import type { Panes } from "../tmux/panes";

export type Dialog = { id: string; choices: string[]; detail: string; menu?: Menu };

const redrawMs = 700;
const mostKeys = 40;

/** The open dialog. Its id holds what it says and when it opened, so the same question asked again has another. */
export function dialogOf({ agent, screen, reading, pane, since }: Tracker): Dialog | undefined {
  if (reading.status !== "waiting" || !screen) return undefined;
  const isPlain = agent.input.kind === "terminal";
  const line = screen.lines[screen.cursor?.y ?? -1] ?? "";
  const isYesOrNo = isPlain && /[[(]y(es)?\/no?\b/i.test(line);
  // With the composer showing, what looks like a menu is only text above it.
  const menu = isYesOrNo || reading.composer ? undefined : (agent.findMenu ?? listMenu)(screen);
  const detail = menu?.text ?? (isPlain ? line : "");
  const content = essence((isPlain ? screen.lines.join("\n") : detail).replaceAll(">", ""));
  const id = `d-${Bun.hash(`${pane.launch} ${since} ${content}`).toString(36).slice(0, 8)}`;
  return { id, detail, menu, choices: isYesOrNo ? ["yes", "no"] : (menu?.choices ?? []) };
}

export const changedDialog = () =>
  new MusterError(
    "That is no longer what the session asks, so nothing was answered. `muster inbox` shows what it asks now.",
  );

/** Moves to the choice a key at a time. Before every key it looks again, and stops if the dialog is another. */
export async function answerDialog(
  { monitor, panes }: { monitor: Monitor; panes: Panes },
  { sessionId, id, choice }: { sessionId: string; id: string; choice: number },
): Promise<void> {
  const current = () => [monitor.tracker(sessionId)].map((tracker) => tracker && dialogOf(tracker))[0];
  for (let keys = 0; keys < mostKeys; keys++) {
    const tracker = await monitor.look(sessionId);
    // The look may have caught it half redrawn.
    await monitor.changed.until(() => current()?.id === id, { timeoutMs: redrawMs });
    const dialog = current();
    if (!tracker || dialog?.id !== id) throw changedDialog();
    const { menu } = dialog;
    const isThere = !menu || menu.isByNumber || menu.selected === choice;
    if (!menu)
      await panes.press(
        tracker.pane,
        /yes\/no/i.test(dialog.detail) ? (dialog.choices[choice] ?? "") : choice ? "n" : "y",
        "Enter",
      );
    else if (menu.isByNumber) await panes.press(tracker.pane, String(choice + 1));
    else await panes.press(tracker.pane, isThere ? "Enter" : menu.arrows[menu.selected < choice ? 1 : 0]);

    const hasMoved = () => current()?.id !== id || current()?.menu?.selected !== menu?.selected;
    if (!isThere) await monitor.changed.until(hasMoved, { timeoutMs: redrawMs });
    // A second Enter could answer the next dialog, so there is none.
    else if (await monitor.changed.until(hasMoved, { timeoutMs: redrawMs * 5 })) return;
    else throw new MusterError("The answer was typed, but the dialog has not changed. Open the session to see why.");
  }
  throw new MusterError("The dialog did not move to that choice. Open the session to answer it.");
}
