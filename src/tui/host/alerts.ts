import { writeSync } from "node:fs";
import { createEffect, createMemo, onCleanup } from "solid-js";
import { needsYou } from "../../common/status";
import { oneLine } from "../../common/text";
import type { SessionView } from "../../daemon/api-types";
import { notifyDesktop } from "../../host/notify";
import type { Ui } from "../state/ui";

const isCalling = (session?: SessionView) => session?.unread && needsYou(session.status);

/** Tells the user, outside the UI's own screen, when a session that nobody is looking at needs them. */
export function followAlerts(ui: Ui): void {
  const { renderer, store } = ui;
  renderer.on("focus", () => ui.isAttentive.set(true));
  renderer.on("blur", () => ui.isAttentive.set(false));

  const title = createMemo(() => {
    const [count, session] = [ui.needingYou(), ui.session()];
    return oneLine(`${count > 0 ? `(${count}) ` : ""}Muster${session ? ` · ${ui.titleOf(session)}` : ""}`, 100);
  });
  createEffect(() => renderer.setTerminalTitle(title()));

  const unsubscribe = store.changed.on(({ before, after }) => {
    if (!isCalling(after) || isCalling(before)) return;
    const { bell, notify } = ui.settings();
    // Between frames, or it could land inside an escape sequence.
    if (bell) void renderer.idle().then(() => writeSync(1, "\x07"));
    const [heading, body] = [`${oneLine(after.name, 60)} needs you`, oneLine(after.reason)];
    if (notify && !renderer.triggerNotification(body, heading)) notifyDesktop(heading, body);
  });
  onCleanup(unsubscribe);
}
