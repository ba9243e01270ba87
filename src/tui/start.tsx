import { createCliRenderer } from "@opentui/core";
import { createDefaultOpenTuiKeymap } from "@opentui/keymap/opentui";
import { KeymapProvider } from "@opentui/keymap/solid";
import { render } from "@opentui/solid";
import type { LiveStore } from "../client/live-store";
import { MusterError, messageOf } from "../common/errors";
import { App } from "./app";
import { guardTerminal } from "./host/guard";
import { TerminalLink } from "./stage/terminal-link";

/** Resolves when the user quits. With `attachTo`, it opens full screen on that session. */
export async function startTui(opening: Promise<LiveStore>, attachTo?: string): Promise<void> {
  const closed = Promise.withResolvers<void>();
  const renderer = await createCliRenderer({
    exitOnCtrlC: false,
    autoFocus: false,
    consoleMode: "disabled",
    openConsoleOnError: false,
    onDestroy: closed.resolve,
  });
  const guard = guardTerminal(renderer);
  const crash = (error: unknown) =>
    closed.reject(new MusterError(`The UI failed: ${messageOf(error)}. Sessions are not affected; open it again.`));
  process.on("uncaughtException", crash);
  try {
    const keymap = createDefaultOpenTuiKeymap(renderer);
    // With the Kitty protocol, ? arrives as Shift and whichever key the layout has it on.
    keymap.appendEventMatchResolver(({ shift, ctrl, meta, sequence }, { resolveKey }) =>
      shift && !ctrl && !meta && /^[^\p{L}\p{C}\s]$/u.test(sequence) ? [resolveKey({ name: sequence })] : undefined,
    );
    const store = await opening;
    await render(
      () => (
        <KeymapProvider keymap={keymap}>
          <App store={store} attachTo={attachTo} />
        </KeymapProvider>
      ),
      renderer,
    );
    await closed.promise;
  } finally {
    renderer.destroy();
    // A terminal that has been closed never takes the last output.
    await Promise.allSettled([Promise.race([renderer.closed, Bun.sleep(1000)]), TerminalLink.allClosed()]);
    await guard.release();
  }
}
