import { repeat, timed } from "./measure";

// What a terminal answers, so that no program is timed waiting for it.
const answers = [
  ["\x1b[c", "\x1b[?62;22c"],
  ["\x1b[>c", "\x1b[>1;10;0c"],
  ["\x1b[6n", "\x1b[1;1R"],
  ["\x1b]10;?", "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"],
  ["\x1b]11;?", "\x1b]11;rgb:0000/0000/0000\x1b\\"],
];

/** A program on a 160x45 PTY. It is watched for single characters that nothing else draws. */
export class Pty {
  readonly child;
  private awaited?: { text: string; tail: string; resolve(): void };
  private readonly decoder = new TextDecoder();
  private recent = "";

  constructor(argv: string[], options: { env: Record<string, string>; cwd: string }) {
    this.child = Bun.spawn(argv, {
      ...options,
      terminal: { cols: 160, rows: 45, data: (_terminal, bytes) => this.read(bytes) },
    });
  }

  write(keys: string): void {
    this.child.terminal.write(keys);
  }

  /** Sends the keys, and resolves when the text is next drawn. */
  see(text: string, keys = ""): Promise<void> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(
        () => reject(new Error(`${text} never showed. Last drawn: ${Bun.stripANSI(this.recent)}`)),
        20_000,
      );
      this.awaited = { text, tail: "", resolve: () => resolve(clearTimeout(timer)) };
      if (keys) this.write(keys);
    });
  }

  /** Milliseconds from each key until its echo, at a shell's prompt. */
  echoTimes(count = 300): Promise<number[]> {
    const letters = [..."бвгджзиклмнптфцчшщэюя"];
    return repeat(count, async (round) => {
      const letter = letters[round % letters.length];
      const ms = await timed(() => this.see(letter, letter));
      if (letter === letters.at(-1) || round === count - 1) this.write("\x15");
      await Bun.sleep(30 + (round % 7));
      return ms;
    });
  }

  /** Milliseconds from Enter until the end of the file shows. */
  async floodTime(file: string): Promise<number> {
    await this.see("Ж", `clear; cat ${file}; printf '\\316\\251\\n' #Ж`);
    const ms = await timed(() => this.see("Ω", "\r"));
    this.write("clear\r");
    await Bun.sleep(300);
    return ms;
  }

  async close(): Promise<void> {
    this.child.kill();
    await this.child.exited;
    this.child.terminal.close();
  }

  private read(bytes: Uint8Array): void {
    const text = this.decoder.decode(bytes, { stream: true });
    this.recent = (this.recent + text).slice(-4000);
    for (const [query, answer] of answers) if (text.includes(query)) this.write(answer);
    if (!this.awaited) return;
    // A word may be split between two reads.
    const drawn = this.awaited.tail + text;
    this.awaited.tail = drawn.slice(-this.awaited.text.length);
    if (!drawn.includes(this.awaited.text)) return;
    this.awaited.resolve();
    this.awaited = undefined;
  }
}
