import { createCliRenderer } from "@opentui/core";
import { createDefaultOpenTuiKeymap } from "@opentui/keymap/opentui";
import { KeymapProvider } from "@opentui/keymap/solid";
import { render } from "@opentui/solid";
import { type Connector, openLiveStore } from "../client/live-store";
import { App } from "./app";
import { TerminalLink } from "./terminal-link";

/** Resolves when the user quits. */
export async function startTui(connector: Connector): Promise<void> {
  const store = await openLiveStore(connector);
  const closed = Promise.withResolvers<void>();
  const renderer = await createCliRenderer({
    exitOnCtrlC: false,
    autoFocus: false,
    consoleMode: "disabled",
    onDestroy: closed.resolve,
  });
  const link = new TerminalLink(store, (change) => {
    const { maxFps } = renderer;
    renderer.maxFps = Number.POSITIVE_INFINITY;
    change();
    renderer.maxFps = maxFps;
  });
  const keymap = createDefaultOpenTuiKeymap(renderer);
  await render(
    () => (
      <KeymapProvider keymap={keymap}>
        <App store={store} link={link} />
      </KeymapProvider>
    ),
    renderer,
  );
  await closed.promise;
  await link.close();
}
