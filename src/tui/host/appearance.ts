import type { OptimizedBuffer, TerminalColors } from "@opentui/core";
import { createComputed, createMemo, createSignal } from "solid-js";
import { defaultTheme, type Theme, terminalTheme, themeFrom } from "../../common/theme";
import { isColourless, paint, useTheme } from "../draw/theme";
import type { Ui } from "../state/ui";

function themeOf({ defaultBackground, defaultForeground, palette }: TerminalColors): Theme | undefined {
  const colours = [defaultBackground, defaultForeground, palette[4], palette[2], palette[3], palette[1]];
  return colours.every(Boolean)
    ? themeFrom(
        terminalTheme,
        colours.map((hex) => String(hex).toLowerCase()),
      )
    : undefined;
}

/** Sessions draw colours whatever NO_COLOR says here, so they are taken out of each finished frame. */
function removeColour(buffer: OptimizedBuffer): void {
  buffer.withBuffers(({ fg, bg }) => {
    for (const [cells, slot] of [
      [fg, "text"],
      [bg, "bg"],
    ] as const) {
      cells.set(paint(slot).buffer);
      for (let filled = 4; filled < cells.length; filled *= 2) cells.copyWithin(filled, 0, filled);
    }
  });
}

/** Keeps the theme and the frame rate as the settings have them. */
export function followAppearance({ renderer, store, settings, previewedTheme }: Ui): void {
  const name = createMemo(() => previewedTheme() ?? settings().theme);
  const [own, setOwn] = createSignal<Theme>();
  // A terminal that does not answer still has its default and ANSI colours used.
  const ask = () =>
    name() === terminalTheme &&
    renderer.getPalette().then(
      (colours) => setOwn(themeOf(colours)),
      () => {},
    );
  createComputed(ask);
  renderer.on("palette", (colours: TerminalColors) => setOwn(themeOf(colours)));
  renderer.on("theme_mode", () => {
    renderer.clearPaletteCache();
    void ask();
  });

  const theme = createMemo(
    () =>
      name() === terminalTheme
        ? own()
        : (store.preferences.themes.find((theme) => theme.name === name()) ?? defaultTheme),
    undefined,
    { equals: Bun.deepEquals },
  );
  createComputed(() => useTheme(theme()));
  if (isColourless) renderer.addPostProcessFn(removeColour);
  createComputed(() => {
    renderer.maxFps = settings().max_fps || Number.POSITIVE_INFINITY;
  });
}
