// OSC 7501 as it appears in tmux's escaped output: ESC ] 7501 ; key=value:key=value, then ST or BEL.
const code = /\\033\]7501;([\w=:.-]{1,200})(?:\\033|\\007)/g;
const longestCode = 220;

/** Picks status codes out of a pane's output, even when one is split between chunks. */
export class StatusCodeReader {
  private tail = "";

  /** The fields of each code that this chunk completes. */
  push(escaped: string): Record<string, string>[] {
    const text = this.tail + escaped;
    const found = text.includes("]7501;") ? [...text.matchAll(code)] : [];
    const last = found.at(-1);
    this.tail = text.slice(Math.max(last ? last.index + last[0].length : 0, text.length - longestCode));
    return found.map(([, fields = ""]) => Object.fromEntries(fields.split(":").map((field) => field.split("=", 2))));
  }
}
