export const themeSlots = [
  "bg",
  "panel",
  "panel_alt",
  "selection_bg",
  "text",
  "text_muted",
  "accent",
  "shadow",
  "dim_fg",
  "status_running",
  "status_waiting",
  "status_idle",
  "status_error",
] as const;

export type ThemeSlot = (typeof themeSlots)[number];
export type Theme = { name: string; colours: Record<ThemeSlot, string> };

/** The theme that is made from the terminal's own colours, by the UI. */
export const terminalTheme = "terminal";
export const themeNames = (themes: Theme[]): string[] => [...themes.map(({ name }) => name), terminalTheme];

const channels = (hex: string) => [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));

/** The colour that is `share` of the way from one to the other. */
function blend(from: string, to: string, share: number): string {
  const target = channels(to);
  const mixed = channels(from).map((value, index) => Math.round(value + ((target[index] ?? 0) - value) * share));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

export const isLight = (hex: string): boolean => channels(hex).reduce((sum, value) => sum + value) > 382;

/** Works out the shades from a palette's background, text, accent, green, yellow and red. */
export function themeFrom(name: string, palette: string[]): Theme {
  const [bg = "", text = "", accent = "", status_running = "", status_waiting = "", status_error = ""] = palette;
  const shade = (share: number) => blend(bg, text, share);
  const text_muted = shade(isLight(bg) ? 0.74 : 0.62);
  return {
    name,
    colours: {
      bg,
      panel: shade(0.04),
      panel_alt: shade(0.08),
      selection_bg: blend(shade(0.08), accent, 0.16),
      text,
      text_muted,
      accent,
      shadow: blend(bg, "#000000", isLight(bg) ? 0.2 : 0.5),
      dim_fg: shade(0.26),
      status_running,
      status_waiting,
      status_idle: text_muted,
      status_error,
    },
  };
}

// Background, text, accent, green, yellow and red, after the editor themes of these names.
const palettes = {
  opencode: "#0a0a0a #eeeeee #fab283 #7fd88f #e5c07b #e06c75",
  tokyonight: "#1a1b26 #c0caf5 #7aa2f7 #9ece6a #e0af68 #f7768e",
  dracula: "#282a36 #f8f8f2 #bd93f9 #50fa7b #f1fa8c #ff5555",
  "catppuccin-mocha": "#1e1e2e #cdd6f4 #cba6f7 #a6e3a1 #f9e2af #f38ba8",
  "one-dark-pro": "#282c34 #d7dae0 #61afef #98c379 #e5c07b #e06c75",
  "ayu-mirage": "#1f2430 #cccac2 #ffcc66 #87d96c #ffad66 #f28779",
  nord: "#2e3440 #eceff4 #88c0d0 #a3be8c #ebcb8b #d57780",
  "gruvbox-dark": "#282828 #ebdbb2 #fe8019 #b8bb26 #fabd2f #fb4934",
  "rose-pine": "#191724 #e0def4 #c4a7e7 #9ccfd8 #f6c177 #eb6f92",
  "github-dark": "#0d1117 #e6edf3 #58a6ff #3fb950 #d29922 #f85149",
  "github-light": "#ffffff #1f2328 #0969da #1a7f37 #9a6700 #cf222e",
  "one-light": "#fafafa #383a42 #3568d8 #3f8a3e #986801 #ca1243",
  "solarized-light": "#fdf6e3 #073642 #1f78b8 #6c7c00 #946f00 #dc322f",
  "ayu-light": "#fcfcfc #3f444a #c76a00 #538700 #9c6f00 #d63c3c",
  "quiet-light": "#f5f5f5 #333333 #7a3e9d #3b7d22 #9c5d27 #aa3731",
};

export const defaultTheme = themeFrom("opencode", palettes.opencode.split(" "));
export const builtInThemes = Object.entries(palettes).map(([name, palette]) => themeFrom(name, palette.split(" ")));
