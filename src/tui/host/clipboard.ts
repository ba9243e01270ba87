import { createHostClipboard, type HostClipboardService } from "@opentui/core";
import { plural } from "../../common/text";
import type { Ui } from "../state/ui";

let desktop: HostClipboardService | undefined;

/** The terminal is asked (OSC 52), which works over SSH. Some ignore that, so on a local desktop that is told too. */
export function copy({ renderer, say }: Ui, text: string): void {
  if (!text.trim()) return;
  const { SSH_CONNECTION, DISPLAY, WAYLAND_DISPLAY } = process.env;
  const hasDesktop = !SSH_CONNECTION && Boolean(process.platform === "darwin" || DISPLAY || WAYLAND_DISPLAY);
  if (hasDesktop) {
    desktop ??= createHostClipboard();
    desktop.writeText(text).catch(() => {});
  }
  if (renderer.copyToClipboardOSC52(text) || hasDesktop) say(`Copied ${plural([...text].length, "character")}.`);
  else say("This terminal did not take the text. Hold Shift and drag to use its own selection.", { isError: true });
}
