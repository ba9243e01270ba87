import type { World } from "../test/support/world";
import { median, repeat, timed } from "./measure";
import { prompt } from "./peers";
import { Pty } from "./pty";

/** The terminal UI on a home whose first two rows are the shells `first` and `second`. */
export class Tui {
  pty: Pty;

  constructor(private readonly world: World) {
    world.defer(() => this.pty?.close());
  }

  /** Resolves to the milliseconds until the first session shows. */
  open(): Promise<number> {
    return timed(() => {
      this.pty = new Pty([this.world.program], { env: this.world.env, cwd: this.world.repo });
      return this.pty.see(prompt);
    });
  }

  async close(): Promise<void> {
    await this.pty.close();
    await Bun.sleep(200);
  }

  async openAndFocus(): Promise<void> {
    await this.open();
    await Bun.sleep(500);
    this.pty.write("\r");
    await Bun.sleep(500);
  }

  async firstFrameTime({ isCold = false } = {}): Promise<number> {
    const sample = async () => {
      if (isCold) await this.world.muster("daemon", "stop");
      return this.open().finally(() => this.close());
    };
    return median(await repeat(7, sample));
  }

  async switchTime(): Promise<number> {
    const step = (round: number) => timed(() => (round % 2 ? this.pty.see(prompt, "k") : this.pty.see("Ѳ", "j")));
    return median(await repeat(60, (round) => Bun.sleep(80).then(() => step(round))));
  }

  /** From the keys until the text shows. Ctrl+C then closes what they opened. */
  async openingTime(keys: string, text: string, times = 9): Promise<number> {
    const sample = () => timed(() => this.pty.see(text, keys)).finally(() => this.pty.write("\x03"));
    return median(await repeat(times, () => Bun.sleep(300).then(sample)));
  }
}
