export type Stroke = { name: string; ctrl: boolean; meta: boolean; shift: boolean; super: boolean };

const labels: Record<string, string> = {
  return: "Enter",
  escape: "Esc",
  tab: "Tab",
  space: "Space",
  backspace: "Backspace",
  delete: "Delete",
  insert: "Insert",
  home: "Home",
  end: "End",
  pageup: "PgUp",
  pagedown: "PgDn",
  up: "↑",
  down: "↓",
  left: "←",
  right: "→",
};
const byLabel = new Map(Object.entries(labels).map(([name, label]) => [label.toLowerCase(), name]));

const modifiers = new Map<string, Exclude<keyof Stroke, "name">>([
  ["ctrl", "ctrl"],
  ["control", "ctrl"],
  ["alt", "meta"],
  ["option", "meta"],
  ["meta", "meta"],
  ["shift", "shift"],
  ["super", "super"],
  ["cmd", "super"],
]);

const isCharacter = (name: string) => /^[^\p{C}\s]$/u.test(name);

/** Reads a key as people write it: `R`, `Ctrl+Q`, `alt-left`. Undefined if it is no key. */
export function parseStroke(text: string): Stroke | undefined {
  const words = text.trim().split(/\s*[+-]\s*(?=.)/);
  const written = words.pop() ?? "";
  const lower = written.toLowerCase();
  const name = byLabel.get(lower) ?? lower;
  if (!(isCharacter(name) || Object.hasOwn(labels, name) || /^f([1-9]|1\d|2[0-4])$/.test(name))) return undefined;
  // A capital means Shift only alone: nobody who writes Ctrl+Q means Ctrl+Shift+Q.
  const shift = words.length === 0 && isCharacter(written) && written !== lower;
  const stroke = { name, ctrl: false, meta: false, shift, super: false };
  for (const word of words) {
    const modifier = modifiers.get(word.toLowerCase());
    if (!modifier) return undefined;
    stroke[modifier] = true;
  }
  // Which symbol Shift makes depends on the keyboard, so the symbol itself is written.
  return stroke.shift && isCharacter(name) && name === name.toUpperCase() ? undefined : stroke;
}

const isChord = ({ ctrl, meta, super: command }: Stroke) => ctrl || meta || command;

/** Whether a session can spare the key: it is no part of ordinary typing and editing. */
export const isSpare = (stroke: Stroke): boolean =>
  isChord(stroke) || /^f\d/.test(stroke.name) || (stroke.shift && !isCharacter(stroke.name));

export const isText = (stroke: Stroke): boolean =>
  !isChord(stroke) &&
  (!Object.hasOwn(labels, stroke.name) || ["space", "return", "backspace", "tab"].includes(stroke.name));

/** Without the Kitty protocol, Ctrl+H is Backspace, Ctrl+Shift+Q is Ctrl+Q, and many a chord is not sent at all. */
export function isSentByAnyTerminal({ name, ctrl, shift, super: command }: Stroke): boolean {
  if (command) return false;
  if (isCharacter(name)) return !ctrl || (!shift && /^[a-gkln-z\\\]]$/.test(name));
  return !((ctrl || shift) && ["return", "backspace", "escape", "tab"].includes(name));
}

export function labelOf(stroke: Stroke): string {
  const { name, ctrl, meta, shift } = stroke;
  if (isCharacter(name) && !isChord(stroke)) return shift ? name.toUpperCase() : name;
  const held = [ctrl && "Ctrl", meta && "Alt", stroke.super && "Super", shift && "Shift"];
  return [...held, labels[name] ?? name.toUpperCase()].filter(Boolean).join("+");
}
