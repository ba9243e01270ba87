import { harmless } from "../../common/text";
import type { ThemeSlot } from "../../common/theme";

export type Span = { text: string; fg?: ThemeSlot; bg?: ThemeSlot; bold?: boolean; onClick?(): void };

/** `right` is drawn whole at the right edge, and `left` is cut to what room remains. */
export type Line = { left: Span[]; right?: Span[]; bg?: ThemeSlot; onClick?(): void };

export const muted = (text: string): Span => ({ text, fg: "text_muted" });

export const widthOf = (spans: Span[]): number => spans.reduce((sum, { text }) => sum + Bun.stringWidth(text), 0);

/** Text as one harmless line of at most `width` cells. All that the UI draws itself passes through here. */
export function fit(text: string, width: number): string {
  const line = harmless(text.slice(0, width * 8)).replace(/[\t\n]|\p{Bidi_Control}/gu, " ");
  return width > 0 ? Bun.sliceAnsi(line, 0, width, "…") : "";
}

export const padded = (text: string, width: number): string => {
  const cut = fit(text, width);
  return cut + " ".repeat(Math.max(width - Bun.stringWidth(cut), 0));
};

export const wrapped = (text: string, width: number, fg?: ThemeSlot): Line[] =>
  Bun.wrapAnsi(harmless(text), Math.max(width, 1), { hard: true })
    .split("\n")
    .map((line) => ({ left: [{ text: line, fg }] }));

/** Each span of a line with its column. */
export function place({ left, right = [] }: Line, width: number): (Span & { x: number })[] {
  const lay = (spans: Span[], from: number, to: number) => {
    let x = from;
    return spans.map((span) => {
      const placed = { ...span, x, text: fit(span.text, to - x) };
      x += Bun.stringWidth(placed.text);
      return placed;
    });
  };
  const edge = Math.max(width - widthOf(right), 0);
  return [...lay(left, 0, edge), ...lay(right, edge, width)].filter(({ text }) => text);
}

export const hint = (keys: string, does: string, onClick?: () => void): Span[] => [
  { text: keys, fg: "accent", bold: true, onClick },
  { ...muted(` ${does}  `), onClick },
];

/** The first of a list's items to draw, scrolling as little as keeps `selected` among `room` of them. */
export const scrolledTo = (selected: number, first: number, room: number, count: number): number =>
  Math.max(Math.min(Math.max(first, selected - room + 1), selected, count - room), 0);
