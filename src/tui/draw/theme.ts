import { RGBA } from "@opentui/core";
import { createSignal } from "solid-js";
import { defaultTheme, type Theme, type ThemeSlot, themeSlots } from "../../common/theme";

export const isColourless = Boolean(process.env.NO_COLOR);

const ansiIndexes: Partial<Record<ThemeSlot, number>> = {
  accent: 4,
  text_muted: 8,
  dim_fg: 8,
  status_idle: 8,
  status_running: 2,
  status_waiting: 3,
  status_error: 1,
};
const backgrounds: ThemeSlot[] = ["bg", "panel", "panel_alt", "selection_bg", "shadow"];

/** The terminal's default and ANSI colours, which need no answer from it. */
function ownColour(slot: ThemeSlot): RGBA {
  const index = isColourless ? undefined : ansiIndexes[slot];
  if (index !== undefined) return RGBA.fromIndex(index);
  return backgrounds.includes(slot) ? RGBA.defaultBackground() : RGBA.defaultForeground();
}

function paintsOf(theme: Theme | undefined) {
  const paints = themeSlots.map((slot) => [
    slot,
    theme && !isColourless ? RGBA.fromHex(theme.colours[slot]) : ownColour(slot),
  ]);
  return { theme, paints: Object.fromEntries(paints) as Record<ThemeSlot, RGBA> };
}

const [current, setCurrent] = createSignal(paintsOf(defaultTheme));

/** With no theme, the terminal's own colours are used. */
export const useTheme = (theme: Theme | undefined): void => void setCurrent(paintsOf(theme));

export const paint = (slot: ThemeSlot): RGBA => current().paints[slot];

/** What a session's plain text and background look like, if that is known. */
export function sessionColours(): { text: string; bg: string } | null {
  const { theme } = current();
  return theme && !isColourless ? { text: theme.colours.text, bg: theme.colours.bg } : null;
}

export const unthemed = { text: "#ffffff", bg: "#000000" };

/** The escape codes that give an emulator the theme's default colours. */
export function emulatorColours(): string {
  const { text, bg } = sessionColours() ?? unthemed;
  return `\x1b]10;${text}\x07\x1b]11;${bg}\x07`;
}

/** Text with escape codes for the pager. */
export function tint(slot: ThemeSlot, text: string, { bold = false } = {}): string {
  const colour = paint(slot);
  const codes = { rgb: `38;2;${colour.toInts().slice(0, 3).join(";")}`, indexed: `38;5;${colour.slot}`, default: "39" };
  return `\x1b[${bold ? "1;" : ""}${codes[colour.intent]}m${text}\x1b[0m`;
}
