import { type CallContext, operation } from "../api/operation";
import { Topic } from "../common/async";
import { defaultTheme } from "../common/theme";
import type { LiveConfig } from "../config/live";
import type { Overrides } from "../config/overrides";
import type { Paths } from "../config/paths";
import { loadThemes } from "../config/themes";
import type { Log } from "../host/log";
import type { Reconciler } from "../sessions/reconciler";
import type { Panes } from "../tmux/panes";
import type { TmuxServers } from "../tmux/servers";
import { sizesFor, type View, viewSchema } from "./plan";

type Parts = { paths: Paths; config: LiveConfig; tmux: TmuxServers; panes: Panes; reconciler: Reconciler; log: Log };
type Viewer = { connection: CallContext["closed"]; overrides: Overrides; view: View };

/** The open UIs, and what each shows. Gives panes their size and default colours. */
export class Viewers {
  readonly changed = new Topic();
  /** When someone last typed into any session. A UI reports its view again while they do. */
  lastDrivenAt = 0;
  private viewers: Viewer[] = [];
  private readonly sizes = new Map<string, string>();

  readonly look = operation("control")
    .input(viewSchema)
    .handler(({ input, context }) =>
      this.record({ connection: context.closed, overrides: context.overrides, view: input }),
    );

  constructor(private readonly parts: Parts) {
    parts.reconciler.paneChanged.on((id) => {
      if (!parts.panes.get(id)) this.sizes.delete(id);
      else if (this.viewers.some(({ view }) => shows(view, id))) this.resize();
    });
    parts.config.changed.on(() => this.paint());
    this.paint();
  }

  isWatched(sessionId: string): boolean {
    return this.viewers.some(({ view }) => view.isAttentive && shows(view, sessionId));
  }

  isDriven(sessionId: string): boolean {
    return this.driven.includes(sessionId);
  }

  get driven(): string[] {
    return this.viewers.flatMap(({ view }) => view.driving ?? []);
  }

  get watched(): string[] {
    return this.viewers.flatMap(({ view }) => (view.isAttentive ? view.panes.map(({ session }) => session) : []));
  }

  /** The settings that the leading UI's environment pins. */
  get overrides(): Overrides {
    return this.viewers[0]?.overrides ?? {};
  }

  private record(viewer: Viewer): void {
    const others = () => this.viewers.filter(({ connection }) => connection !== viewer.connection);
    const index = this.viewers.findIndex(({ connection }) => connection === viewer.connection);
    if (index < 0) viewer.connection.on(() => this.replace(others()));
    const takesLead = viewer.view.driving !== null && viewer.view.isAttentive;
    if (takesLead) this.lastDrivenAt = Date.now();
    this.replace(others().toSpliced(takesLead ? 0 : index < 0 ? this.viewers.length : index, 0, viewer));
  }

  private replace(viewers: Viewer[]): void {
    this.viewers = viewers;
    this.resize();
    if (viewers.length > 0) this.paint();
    this.changed.emit();
  }

  private resize(): void {
    const { panes } = this.parts;
    for (const { session, cols, rows } of panes.isCurrent ? sizesFor(this.viewers.map(({ view }) => view)) : []) {
      const pane = panes.get(session);
      const size = `${pane?.launch} ${cols} ${rows}`;
      if (!pane || this.sizes.get(session) === size) continue;
      this.sizes.set(session, size);
      panes.resize(pane, cols, rows).catch(() => this.sizes.delete(session));
    }
  }

  private paint(): void {
    const { tmux, config, paths, log } = this.parts;
    const configured = () => {
      const { theme } = config.current();
      return (loadThemes(paths.themes).themes.find(({ name }) => name === theme) ?? defaultTheme).colours;
    };
    const [leader] = this.viewers;
    tmux.setColours(leader ? leader.view.colours : configured()).catch(log.failure("setting the panes' colours"));
  }
}

const shows = ({ panes }: View, sessionId: string) => panes.some(({ session }) => session === sessionId);
