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
  private partialLine = "";
  /** `guard` is the time and number that its last line must repeat, as a captured screen may hold any text. */
  private block?: { guard: string; text: string };

  constructor(private readonly handlers: ControlHandlers) {}

  push(chunk: string): void {
    const end = chunk.lastIndexOf("\n") + 1;
    if (end === 0) {
      this.partialLine += chunk;
      return;
    }
    const lines = this.partialLine + chunk.slice(0, end);
    this.partialLine = chunk.slice(end);
    for (let start = 0; start < lines.length; )
      start = this.block ? this.readBlock(this.block, lines, start) : this.readLine(lines, start);
  }

  /** Returns where it stopped, as `readBlock` does. */
  private readLine(lines: string, start: number): number {
    const end = lines.indexOf("\n", start);
    const line = lines.slice(start, end);
    if (line.startsWith("%begin ")) {
      this.block = { guard: line.slice("%begin".length), text: "" };
    } else if (line.startsWith("%output ")) {
      const gap = line.indexOf(" ", "%output ".length);
      this.handlers.output(line.slice("%output ".length, gap), line.slice(gap + 1));
    } else {
      this.handlers.notice(line.split(" ", 1)[0] ?? "");
    }
    return end + 1;
  }

  private readBlock({ guard, text }: { guard: string; text: string }, lines: string, start: number): number {
    const footers = [`%end${guard}\n`, `%error${guard}\n`];
    for (let at = lines.indexOf("%e", start); at >= 0; at = lines.indexOf("%e", at + 1)) {
      const footer = (at === start || lines[at - 1] === "\n") && footers.find((one) => lines.startsWith(one, at));
      if (!footer) continue;
      this.block = undefined;
      const isOurs = guard.endsWith(" 1");
      if (isOurs) this.handlers.reply(footer === footers[0], (text + lines.slice(start, at)).slice(0, -1));
      return at + footer.length;
    }
    this.block = { guard, text: text + lines.slice(start) };
    return lines.length;
  }
}
