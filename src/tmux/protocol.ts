// The text on both sides of `tmux -C`.

/** One word of a tmux command. Octal escapes leave nothing for tmux's parser to expand or split. */
function quote(word: string): string {
  if (/^[\w@-]+$/.test(word)) return word;
  return `"${word.replace(/[^ -!#%-[\]-}\x80-\uffff]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`;
}

export type Command = readonly string[];

export const commandLine = (commands: readonly Command[]): string =>
  `${commands.map((words) => words.map(quote).join(" ")).join(" ; ")}\n`;

export type ControlHandlers = {
  /** The result of one command that this client sent. */
  reply(ok: boolean, text: string): void;
  /** Bytes that a pane wrote, with control characters still in tmux's octal form. */
  output(pane: string, escaped: string): void;
  notice(name: string): void;
};

/** Splits a control client's output into replies and notifications, wherever its chunks end. */
export class ControlParser {
  private buffer = "";

  constructor(private readonly handlers: ControlHandlers) {}

  push(chunk: string): void {
    const buffer = this.buffer + chunk;
    let start = 0;
    for (let end = buffer.indexOf("\n"); end >= 0; end = buffer.indexOf("\n", start)) {
      const line = buffer.slice(start, end);
      if (line.startsWith("%begin ")) {
        const blockEnd = this.readBlock(buffer, end, line.slice("%begin".length));
        if (blockEnd === undefined) break;
        start = blockEnd;
        continue;
      }
      start = end + 1;
      if (line.startsWith("%output ")) {
        const gap = line.indexOf(" ", "%output ".length);
        this.handlers.output(line.slice("%output ".length, gap), line.slice(gap + 1));
      } else {
        this.handlers.notice(line.split(" ", 1)[0] ?? "");
      }
    }
    this.buffer = buffer.slice(start);
  }

  /** A block ends only at a line that repeats its time and number, as a captured screen may hold any text. */
  private readBlock(buffer: string, headerEnd: number, guard: string): number | undefined {
    for (let at = buffer.indexOf("\n%e", headerEnd); at >= 0; at = buffer.indexOf("\n%e", at + 1)) {
      const footer = [`\n%end${guard}\n`, `\n%error${guard}\n`].find((text) => buffer.startsWith(text, at));
      if (!footer) continue;
      const isOurs = guard.endsWith(" 1");
      if (isOurs)
        this.handlers.reply(footer.startsWith("\n%end"), buffer.slice(headerEnd + 1, Math.max(at, headerEnd + 1)));
      return at + footer.length;
    }
    return undefined;
  }
}
