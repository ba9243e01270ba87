import type { Status } from "../common/status";

export const theme = {
  bg: "#101216",
  panel: "#171a20",
  panelAlt: "#1e222a",
  selectionBg: "#2a303c",
  text: "#e3e6ec",
  textMuted: "#8b93a3",
  accent: "#6ea8fe",
  dimFg: "#414857",
  statusRunning: "#6fd08c",
  statusWaiting: "#f5c451",
  statusIdle: "#8b93a3",
  statusError: "#f47174",
};

/** Each status has its own shape, so that none depends on colour. */
export const statusLooks: Record<Status, { glyph: string; colour: keyof typeof theme }> = {
  starting: { glyph: "◌", colour: "statusIdle" },
  working: { glyph: "●", colour: "statusRunning" },
  waiting: { glyph: "◐", colour: "statusWaiting" },
  idle: { glyph: "○", colour: "statusIdle" },
  limited: { glyph: "◔", colour: "statusWaiting" },
  error: { glyph: "✕", colour: "statusError" },
  exited: { glyph: "□", colour: "statusIdle" },
  stopped: { glyph: "■", colour: "statusIdle" },
  asleep: { glyph: "☾", colour: "statusIdle" },
  unknown: { glyph: "?", colour: "statusIdle" },
};
