import { listMenu, type Menu } from "../agents/menus";
import { MusterError } from "../common/errors";
import { essence, shortId } from "../common/text";
import type { Monitor } from "../sessions/monitor";
import type { Tracker } from "../sessions/tracker";
import type { Panes } from "../tmux/panes";

export type Dialog = { id: string; choices: string[]; detail: string; menu?: Menu };

const redrawMs = 700;
const openMs = 600;
const youngMs = 5000;
const keyMs = 250;
const mostKeys = 40;

type Parts = { monitor: Monitor; panes: Panes };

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
  const id = shortId("d", pane.launch, since, content);
  return { id, detail, menu, choices: isYesOrNo ? ["yes", "no"] : (menu?.choices ?? []) };
}

export const changedDialog = () =>
  new MusterError(
    "That is no longer what the session asks, so nothing was answered. `muster inbox` shows what it asks now.",
  );

/** A program may act on the letter alone, and Enter would then answer its next question. So Enter waits to see. */
async function answerLine({ monitor, panes }: Parts, tracker: Tracker, { detail, choices }: Dialog, choice: number) {
  const word = (choices[choice] ?? "").slice(0, /yes\/no/i.test(detail) ? undefined : 1);
  await panes.press(tracker.pane, word);
  await Bun.sleep(keyMs);
  const screen = (await monitor.look(tracker.pane.session))?.screen;
  const line = screen?.lines[screen.cursor?.y ?? -1] ?? "";
  if (line.startsWith(detail) && line.slice(detail.length).trim() === word) await panes.press(tracker.pane, "Enter");
}

/** Moves to the choice a key at a time. Before every key it looks again, and stops if the dialog is another. */
export async function answerDialog(
  parts: Parts,
  { sessionId, id, choice }: { sessionId: string; id: string; choice: number },
): Promise<void> {
  const { monitor, panes } = parts;
  // A hook tells of a dialog up to seconds before it is drawn, so a young one may have appeared only just now.
  let pressedAt = Date.now() - (monitor.tracker(sessionId)?.since ?? 0) < youngMs ? Date.now() : 0;
  const current = () => [monitor.tracker(sessionId)].map((tracker) => tracker && dialogOf(tracker))[0];
  for (let keys = 0; keys < mostKeys; keys++) {
    const tracker = await monitor.look(sessionId);
    // The look may have caught it half redrawn.
    await monitor.changed.until(() => current()?.id === id, { timeoutMs: redrawMs });
    const dialog = current();
    if (!tracker || dialog?.id !== id) throw changedDialog();
    const { menu } = dialog;
    const isThere = !menu || menu.isByNumber || menu.selected === choice;
    // Agents pass over a key that follows a dialog's opening, or another key, too closely to be meant.
    const tooSoonMs = Math.max(tracker.since + openMs, pressedAt + keyMs) - Date.now();
    if (isThere && tooSoonMs > 0) {
      await Bun.sleep(tooSoonMs);
      continue;
    }
    if (!menu) return answerLine(parts, tracker, dialog, choice);
    const arrow = menu.arrows[menu.selected < choice ? 1 : 0];
    await panes.press(tracker.pane, menu.isByNumber ? String(choice + 1) : isThere ? "Enter" : arrow);
    pressedAt = Date.now();

    const hasMoved = () => current()?.id !== id || current()?.menu?.selected !== menu.selected;
    if (!isThere) await monitor.changed.until(hasMoved, { timeoutMs: redrawMs });
    // A second Enter could answer the next dialog, so there is none.
    else if (await monitor.changed.until(hasMoved, { timeoutMs: redrawMs * 5 })) return;
    else throw new MusterError("The answer was typed, but the dialog has not changed. Open the session to see why.");
  }
  throw new MusterError("The dialog did not move to that choice. Open the session to answer it.");
}
