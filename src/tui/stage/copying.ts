// From a dragged range of a screen to the text as it was before wrapping. Pure.

type Point = { x: number; y: number };
export type Picked = { rows: string[]; cols: number; ends: [Point, Point] };

// Agents wrap a few columns short of the edge.
const rightMargin = 6;
const contextLength = 24;

/** What stood between two rows before they were wrapped, if they were. `source` is the unwrapped text. */
function glue(row: string, next: string, cols: number, source: string): string | undefined {
  const [end, start] = [
    row
      .trim()
      .replace(/^[^\p{L}\p{N}\s] /u, "")
      .slice(-contextLength),
    next.trimStart().slice(0, contextLength),
  ];
  const hadRoom = Bun.stringWidth(`${row} ${next.trimStart().split(" ", 1)[0]}`) < cols - rightMargin;
  if (hadRoom || !end || !start) return undefined;
  const literal = (text: string) => RegExp.escape(text.replace(/[`*]/g, ""));
  const between = new RegExp(`${literal(end)}(\\s*)${literal(start)}`, "g");
  // A command is often followed by its own output, so a break that the source also has may be that one.
  return [...source.matchAll(between)].map((match) => match[1] ?? "").find((gap) => !gap.includes("\n"));
}

export function pickedText({ rows, cols, ends }: Picked, unwrapped: string): string {
  const [from, to] = ends.toSorted((a, b) => a.y - b.y || a.x - b.x) as [Point, Point];
  // Agents draw Markdown without its marks.
  const source = Bun.stripANSI(unwrapped).replace(/[`*]/g, "");
  let text = "";
  for (let y = Math.max(from.y, 0); y <= Math.min(to.y, rows.length - 1); y++) {
    const row = rows[y] ?? "";
    const part = Bun.sliceAnsi(row, y === from.y ? Math.max(from.x, 0) : 0, y === to.y ? Math.max(to.x + 1, 0) : cols);
    const gap = y > Math.max(from.y, 0) ? (glue(rows[y - 1] ?? "", row, cols, source) ?? "\n") : undefined;
    text += gap === undefined ? part : gap + (gap === "\n" ? part : part.trimStart());
  }
  return text;
}

const copyStart = "\x1b]52;";
const longestCopy = 16 * 1024 * 1024;

/** Picks the clipboard writes (OSC 52) out of a program's output, wherever its chunks end. */
export class CopyReader {
  private pending = "";

  push(chunk: Uint8Array): string[] {
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    const mayStart = bytes.includes(copyStart) || bytes.subarray(-copyStart.length).includes(0x1b);
    if (!this.pending && !mayStart) return [];
    const [before = "", ...parts] = (this.pending + bytes.toString("latin1")).split(copyStart);
    const last = parts.at(-1);
    const isOpen =
      last !== undefined && last.length < longestCopy && /^[\w;+/=]*.?$/s.test(last) && !last.endsWith("\x07");
    const tail = (last ?? before).slice(-copyStart.length);
    this.pending = isOpen ? copyStart + parts.pop() : tail.includes("\x1b") ? tail.slice(tail.lastIndexOf("\x1b")) : "";
    return parts.flatMap((part) => {
      const data = /^\w*;([\w+/=]+)/.exec(part)?.[1];
      return data ? Buffer.from(data, "base64").toString() : [];
    });
  }
}
