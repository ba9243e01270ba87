import { Timers } from "../common/async";
import type { Capture, Pane, Panes } from "./panes";
import type { TmuxServer } from "./server";
import type { TmuxServers } from "./servers";

export type Follower = {
  captured(capture: Capture): void;
  /** For a pane whose output carries signals. It is muted only in a flood, and `missed` then says so. */
  stream?: { output(escaped: string): void; missed(): void };
};

type Watched = {
  pane: Pane;
  follower: Follower;
  last?: Capture;
  /** Output heard since the last tick. */
  bytes: number;
  noisyTicks: number;
  stillTicks: number;
  isMuted: boolean;
};

// A redraw comes in several writes, and a capture between them would see half a screen.
const redrawMs = 8;
const tickMs = 175;
// With many busy panes the tick stretches, which bounds the cost. Agents' own signals do not wait for it.
const tickMsPerPane = 12;
const longestTickMs = 1000;
const floodBytes = { screen: 16_000, stream: 256_000 };

const keyOf = ({ server, id }: { server: TmuxServer; id: string }) => `${server.pid}${id}`;

/**
 * Captures a pane when its screen may have changed. A quiet pane costs nothing. One that keeps
 * writing is muted, since hearing its output costs more than looking at it on a shared tick.
 */
export class PaneWatcher {
  private readonly watched = new Map<string, Watched>();
  private readonly busy = new Set<Watched>();
  private readonly timers = new Timers();

  constructor(
    tmux: TmuxServers,
    private readonly panes: Panes,
  ) {
    tmux.output.on(({ server, pane, escaped }) => this.heard(keyOf({ server, id: pane }), escaped));
  }

  follow(pane: Pane, follower: Follower): void {
    const entry = { pane, follower, bytes: 0, noisyTicks: 0, stillTicks: 0, isMuted: false };
    this.watched.set(keyOf(pane), entry);
    void this.capture(entry);
  }

  forget(pane: Pane): void {
    const entry = this.watched.get(keyOf(pane));
    if (!entry) return;
    this.busy.delete(entry);
    this.watched.delete(keyOf(pane));
    // It may be followed again on the same connection.
    if (entry.isMuted) this.panes.listen(pane, true).catch(() => {});
  }

  /** Captures now. Resolves to whether tmux answered. */
  async refresh(pane: Pane): Promise<boolean> {
    const entry = this.watched.get(keyOf(pane));
    return entry !== undefined && this.capture(entry);
  }

  private heard(key: string, escaped: string): void {
    const entry = this.watched.get(key);
    if (!entry) return;
    entry.follower.stream?.output(escaped);
    entry.bytes += escaped.length;
    if (entry.bytes > floodBytes[entry.follower.stream ? "stream" : "screen"]) this.mute(entry, true);
    if (entry.noisyTicks === 0) this.timers.ensure(key, redrawMs, () => this.capture(entry));
    this.busy.add(entry);
    this.scheduleTick();
  }

  private scheduleTick(): void {
    const delay = Math.min(Math.max(tickMs, this.busy.size * tickMsPerPane), longestTickMs);
    if (this.busy.size > 0) this.timers.ensure("tick", delay, () => this.tick());
  }

  private tick(): void {
    for (const entry of this.busy) {
      const isQuiet = entry.isMuted ? entry.stillTicks >= 2 : entry.bytes === 0;
      if (isQuiet) {
        // Output may have come between the last capture and listening again.
        if (this.mute(entry, false)) void this.capture(entry);
        entry.pane.server.noticeExits();
        entry.noisyTicks = 0;
        this.busy.delete(entry);
      } else {
        if (++entry.noisyTicks >= 2 && !entry.follower.stream) this.mute(entry, true);
        void this.capture(entry);
      }
      entry.bytes = 0;
    }
    this.scheduleTick();
  }

  /** Returns whether that changed anything. */
  private mute(entry: Watched, isMuted: boolean): boolean {
    if (entry.isMuted === isMuted) return false;
    entry.isMuted = isMuted;
    entry.stillTicks = 0;
    const missed = () => entry.follower.stream?.missed();
    // It fails only if the pane or tmux is gone, which the reconciler hears of.
    this.panes.listen(entry.pane, !isMuted).then(missed, missed);
    return true;
  }

  private async capture(entry: Watched): Promise<boolean> {
    const capture = await this.panes.capture(entry.pane).catch(() => undefined);
    // A failed look says nothing about the screen, so the last one stands.
    if (!capture || this.watched.get(keyOf(entry.pane)) !== entry) return false;
    if (Bun.deepEquals(capture, entry.last)) {
      entry.stillTicks++;
    } else {
      entry.stillTicks = 0;
      entry.last = capture;
      entry.follower.captured(capture);
    }
    return true;
  }
}
