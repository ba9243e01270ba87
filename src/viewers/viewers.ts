import { type CallContext, operation } from "../api/operation";
import { Topic, Turns } from "../common/async";
import type { Overrides } from "../config/overrides";
import type { Log } from "../host/log";
import type { Reconciler } from "../sessions/reconciler";
import type { Pane, Panes } from "../tmux/panes";
import type { TmuxServers } from "../tmux/servers";
import { type ColourParts, IdleColours } from "./colours";
import { inSight, sizesFor, turnedTo, type View, viewSchema } from "./plan";

type Parts = ColourParts & { tmux: TmuxServers; panes: Panes; reconciler: Reconciler; log: Log };
type Viewer = { connection: CallContext["closed"]; overrides: Overrides; view: View; fits?: string };

type Size = { cols: number; rows: number };

const typingMs = 30_000;

/** The open UIs, and what each shows. Gives panes their size and default colours. */
export class Viewers {
  readonly changed = new Topic();
  /** Carries the id of a session that someone has just turned to. */
  readonly noticed = new Topic<string>();
  /** Carries the id of a session whose size has changed. */
  readonly resized = new Topic<string>();
  /** When someone last typed into any session. A UI reports its view again while they do. */
  lastDrivenAt = 0;
  private viewers: Viewer[] = [];
  private readonly turns = new Turns();
  private readonly typedAt = new Map<string, number>();
  private readonly sizes = new Map<string, string>();
  private readonly idleColours: IdleColours;

  readonly look = operation("control")
    .input(viewSchema)
    .handler(({ input, context }) =>
      this.record({ connection: context.closed, overrides: context.overrides, view: input }),
    );

  constructor(private readonly parts: Parts) {
    this.idleColours = new IdleColours(parts);
    parts.reconciler.paneChanged.on((id) => {
      if (!parts.panes.get(id)) for (const known of [this.sizes, this.typedAt]) known.delete(id);
      else if (this.viewers.some(({ view }) => shows(view, id))) this.resize();
    });
    parts.config.changed.on(() => this.paint());
    this.paint();
  }

  isDriven(sessionId: string): boolean {
    return this.driven.includes(sessionId);
  }

  get driven(): string[] {
    for (const [id, at] of this.typedAt) if (Date.now() - at > typingMs) this.typedAt.delete(id);
    return [...this.viewers.flatMap(({ view }) => view.driving ?? []), ...this.typedAt.keys()];
  }

  /** For a browser, which has the keyboard without being a viewer, and so without sizing anything. */
  noteTyping(sessionId: string): void {
    this.lastDrivenAt = Date.now();
    this.typedAt.set(sessionId, this.lastDrivenAt);
  }

  /** Gives a session a size, at a browser's express wish. Returns what takes that back. */
  fit(pane: Pane, size: Size): () => void {
    const { session } = pane;
    const connection = new Topic();
    const view = { panes: [{ session, ...size }], driving: session, isAttentive: true, colours: this.colours() };
    this.inTurn(pane, async () => {
      await this.parts.panes.keepSize(pane);
      this.record({ connection, overrides: this.overrides, view, fits: session });
    });
    return () =>
      this.inTurn(pane, async () => {
        connection.emit();
        await this.unfit(pane);
      });
  }

  /** A browser's wish ends with the daemon that heard it. */
  start(): void {
    for (const pane of this.parts.panes.all()) if (pane.hasKeptSize) this.inTurn(pane, () => this.unfit(pane));
  }

  get watched(): string[] {
    return this.viewers.flatMap(({ view }) => inSight(view));
  }

  /** The settings that the leading UI's environment pins. */
  get overrides(): Overrides {
    return this.viewers[0]?.overrides ?? {};
  }

  /** It fails only if the pane has gone, and then its size no longer matters. */
  private inTurn({ session }: Pane, task: () => Promise<void>): void {
    this.turns.take(session, task).catch(() => {});
  }

  private async unfit(pane: Pane): Promise<void> {
    if (this.viewers.some(({ fits }) => fits === pane.session)) return;
    await this.parts.panes.restoreSize(pane);
    this.sizes.delete(pane.session);
    this.resize();
    this.resized.emit(pane.session);
  }

  private record(viewer: Viewer): void {
    const others = () => this.viewers.filter(({ connection }) => connection !== viewer.connection);
    const index = this.viewers.findIndex(({ connection }) => connection === viewer.connection);
    if (index < 0) viewer.connection.on(() => this.replace(others()));
    const takesLead = viewer.view.driving !== null && viewer.view.isAttentive;
    if (takesLead) this.lastDrivenAt = Date.now();
    const noticed = turnedTo(this.viewers[index]?.view, viewer.view);
    this.replace(others().toSpliced(takesLead ? 0 : index < 0 ? this.viewers.length : index, 0, viewer));
    for (const id of noticed) this.noticed.emit(id);
  }

  private replace(viewers: Viewer[]): void {
    this.viewers = viewers;
    this.resize();
    const [leader] = viewers;
    if (leader && !leader.fits && !leader.overrides.theme) this.idleColours.note(leader.view.colours);
    if (leader) this.paint();
    this.changed.emit();
  }

  private resize(): void {
    const { panes } = this.parts;
    for (const { session, cols, rows } of panes.isCurrent ? sizesFor(this.viewers.map(({ view }) => view)) : []) {
      const pane = panes.get(session);
      const size = `${pane?.launch} ${cols} ${rows}`;
      if (!pane || this.sizes.get(session) === size) continue;
      this.sizes.set(session, size);
      panes.resize(pane, cols, rows).then(
        () => this.resized.emit(session),
        () => this.sizes.delete(session),
      );
    }
  }

  private colours(): View["colours"] {
    const [leader] = this.viewers;
    return leader ? leader.view.colours : this.idleColours.current();
  }

  private paint(): void {
    this.parts.tmux.setColours(this.colours()).catch(this.parts.log.failure("setting the panes' colours"));
  }
}

const shows = ({ panes }: View, sessionId: string) => panes.some(({ session }) => session === sessionId);
