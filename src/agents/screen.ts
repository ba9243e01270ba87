import { MusterError } from "../common/errors";
import { limits } from "../common/limits";

/** A saved screen has no cursor or program, and may have no title. */
export type ScreenSource = {
  text: string;
  title?: string;
  cursor?: { x: number; y: number };
  program?: string;
  /** Whether the program, if it is a shell, is running a script. Costly, so asked only when it matters. */
  isScript?(): boolean;
};

export type Screen = ScreenSource & {
  /** Without styles or trailing blanks. */
  lines: string[];
};

/** The agent's input box. */
export type Composer = {
  /** What is typed in it. A dim suggestion is not typed. */
  text: string;
  /** Its first and last line on the screen, borders included. */
  top: number;
  bottom: number;
};

export function readScreen(source: ScreenSource): Screen {
  const lines = Bun.stripANSI(source.text).trimEnd().split("\n");
  return { ...source, lines: lines.map((line) => line.trimEnd()) };
}

/** Some rules cost more than a screen's size, and only a real terminal keeps that small. */
export function readSavedScreen({ text, title }: ScreenSource): Screen {
  const screen = readScreen({ text, title });
  const most = limits.screenCells;
  if (
    screen.lines.length > most ||
    [...screen.lines, title ?? ""].some((line) => Bun.stringWidth(line) > most || line.length > most * 4)
  )
    throw new MusterError(
      `A screen has at most ${most} lines and columns. Give the output of \`tmux capture-pane -p -e\`.`,
      "usage",
    );
  return screen;
}

/** Drops dim text, and the block cursor that sits on its first letter. */
function withoutDim(styled: string): string {
  let [isDim, isInverse] = [false, false];
  let solid = "";
  let cursorCell = "";
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the terminal's style codes
  for (const [index, part] of styled.split(/\x1b\[([\d;:]*)m/).entries()) {
    if (index % 2 === 1) {
      for (const code of part
        .replace(/\b[345]8;(5;\d+|2;\d+;\d+;\d+)/g, "colour")
        .split(";")
        .map(Number)) {
        isDim = code === 2 || (isDim && code !== 0 && code !== 22);
        isInverse = code === 7 || (isInverse && code !== 0 && code !== 27);
      }
    } else if (part) {
      if (!isDim) solid += cursorCell;
      cursorCell = isInverse && !isDim ? part : "";
      if (isDim) solid += part.replace(/[^\n]/g, " ");
      else if (!isInverse) solid += part;
    }
  }
  return Bun.stripANSI(solid + cursorCell);
}

// A border starts at the left edge, which an agent's answer never reaches. It may hold a label.
export const isBorder = (line: string): boolean => /^─{3}.*─$/.test(line);

/** The rows of the last two borders, or -1. */
export function lastBorders(lines: string[]): { top: number; bottom: number } {
  const bottom = lines.findLastIndex(isBorder);
  return { top: lines.findLastIndex((line, row) => row < bottom && isBorder(line)), bottom };
}

/** A composer from its lines, without their frame. */
export function composerOf(
  inside: string[],
  { top, bottom, placeholder }: { top: number; bottom: number; placeholder?: RegExp },
): Composer {
  const text = inside
    .map((line) => line.replaceAll("\u200b", "").trim())
    .join("\n")
    .trim();
  return { text: placeholder?.test(text) ? "" : text, top, bottom };
}

type Style = { marker: RegExp; placeholder: RegExp };

/** Finds a composer drawn between two horizontal lines, whose first line starts with `marker`. */
export function boxedComposer(screen: Screen, style: Style): Composer | undefined {
  const { top, bottom } = lastBorders(screen.lines);
  return composerBetween(screen, top, bottom, style);
}

/** Where tmux and the agent disagree on an emoji's width, a character of an earlier text can stay, beyond the cursor. */
const withoutStray = (line: string, cursorColumn: number): string =>
  Bun.stringWidth(line.trimEnd()) > cursorColumn + 2 ? line.replace(/(?<! ) {2,}\S{1,2}\s*$/, "") : line;

/** Reads the lines between `top` and `bottom` as a composer, if they look like one. */
export function composerBetween(screen: Screen, top: number, bottom: number, style: Style): Composer | undefined {
  const [first = "", ...rest] = screen.lines.slice(top + 1, bottom);
  const isShellMode = first.startsWith("!");
  // In a short pane the first line scrolls away, with its marker.
  const isScrolled = /^─+ ↑ \d+ more /.test(screen.lines[top] ?? "");
  if (top < 0 || !(isShellMode || isScrolled || style.marker.test(first)) || rest.some((line) => /^\S/.test(line)))
    return undefined;

  const read = () => {
    const text = typedBetween(screen, top, bottom);
    if (isShellMode) return `!${text}`;
    // Without colour a placeholder is not dim, but the cursor is still in front of it.
    return style.placeholder.test(text) && (screen.cursor?.x ?? 0) <= 2 ? "" : text;
  };
  let text: string | undefined;
  return {
    top,
    bottom,
    // Reading it costs as much as all the rules, and in a turn it is seldom wanted.
    get text() {
      text ??= read();
      return text;
    },
  };
}

function typedBetween(screen: Screen, top: number, bottom: number): string {
  const typed = withoutDim(screen.text.split("\n", bottom).slice(top).join("\n")).split("\n").slice(1);
  // A composer that has scrolled shows arrows at its right edge.
  return typed
    .map((line, offset) => (screen.cursor?.y === top + 1 + offset ? withoutStray(line, screen.cursor.x) : line))
    .map((line) =>
      line
        .slice(2)
        .replace(/(?<= {2})[↑↓]\s*$/, "")
        .trimEnd(),
    )
    .join("\n")
    .trim();
}
