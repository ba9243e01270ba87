// Styled text, wrapped to a width and searchable. Pure.

const styles = { match: "\x1b[7m", current: "\x1b[1;4;7m" };

export class PagedText {
  readonly rowCount: number;
  private readonly lines: string[];
  /** The row on which each line starts. */
  private readonly starts: number[] = [];

  constructor(
    text: string,
    private readonly cols: number,
  ) {
    this.lines = text.trimEnd().replaceAll("\t", "    ").split("\n");
    let row = 0;
    for (const line of this.lines) {
      this.starts.push(row);
      row += this.wrap(line).length;
    }
    this.rowCount = row;
  }

  /** The rows on which the pattern matches. A match may run across a wrap. */
  rowsMatching(pattern: RegExp): number[] {
    return this.lines.flatMap((line, index) => {
      const plain = Bun.stripANSI(line);
      const start = this.starts[index] ?? 0;
      const rows = (this.starts[index + 1] ?? this.rowCount) - start;
      const found = [...plain.matchAll(pattern)].map(
        (match) => start + Math.floor((match.index / plain.length) * rows),
      );
      return [...new Set(found)];
    });
  }

  rows(first: number, count: number, search?: { pattern: RegExp; row?: number }): string[] {
    const from = Math.max(
      this.starts.findLastIndex((start) => start <= first),
      0,
    );
    const rows = this.lines.slice(from, from + count).flatMap((line, offset) => {
      const [start = 0, end = this.rowCount] = this.starts.slice(from + offset, from + offset + 2);
      const plain = Bun.stripANSI(line);
      if (!search || plain.search(search.pattern) < 0) return this.wrap(line);
      const isCurrent = search.row !== undefined && search.row >= start && search.row < end;
      return this.wrap(plain.replace(search.pattern, `${styles[isCurrent ? "current" : "match"]}$&\x1b[0m`));
    });
    return rows.slice(first - (this.starts[from] ?? 0)).slice(0, count);
  }

  private wrap(line: string): string[] {
    if (Bun.stringWidth(line) <= this.cols) return [line];
    return Bun.wrapAnsi(line, this.cols, { hard: true, wordWrap: false, trim: false }).split("\n");
  }
}

/** Plain text to look for. As in less and vim, it matches case only if it has a capital. */
export const searchPattern = (query: string): RegExp =>
  new RegExp(RegExp.escape(query), query === query.toLowerCase() ? "gi" : "g");
