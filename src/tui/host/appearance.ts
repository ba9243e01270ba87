import type { TerminalColors } from "@opentui/core";
import { createComputed, createMemo, createSignal } from "solid-js";
import { defaultTheme, isLight, type Theme, terminalTheme, themeFrom } from "../../common/theme";
import { isColourless, unthemed, useTheme } from "../draw/theme";
import type { Ui } from "../state/ui";
import { forLightBackground, inTerminalColours, withoutColour } from "./recolour";

function themeOf({ defaultBackground, defaultForeground, palette }: TerminalColors): Theme | undefined {
  const colours = [defaultBackground, defaultForeground, palette[4], palette[2], palette[3], palette[1]];
  const known = colours.flatMap((hex) => hex?.toLowerCase() ?? []);
  return known.length === colours.length ? themeFrom(terminalTheme, known) : undefined;
}

function recolouringFor(theme: Theme | undefined) {
  if (isColourless) return withoutColour();
  if (!theme || theme.name === terminalTheme) return inTerminalColours(theme?.colours.text ?? unthemed.text);
  return isLight(theme.colours.bg) ? forLightBackground() : undefined;
}

/** Keeps the theme as the settings have it. */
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
  createComputed(() => {
    useTheme(theme());
    renderer.clearPostProcessFns();
    const recolouring = recolouringFor(theme());
    if (recolouring) renderer.addPostProcessFn(recolouring);
  });
}
