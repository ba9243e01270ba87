import { batch, createSignal } from "solid-js";
import { createStore, produce, reconcile } from "solid-js/store";
import { Timers, Topic } from "../common/async";
import { messageOf } from "../common/errors";
import type { Layout } from "../common/layout";
import type { Api, InboxEntry, Preferences, SessionView } from "../daemon/api-types";

/** Runs `follow` on each connection to the daemon, for as long as the UI is open. */
export type Connector = (follow: (api: Api) => Promise<never>) => Promise<never>;

type Snapshot = {
  sessions: SessionView[];
  layout: Layout;
  preferences: Preferences;
  tmuxProgram: string;
  inbox: InboxEntry[];
};
type Event = { type: string; [field: string]: unknown };

const retryMs = 1000;
const burstMs = 5;

/** A mirror of the daemon's state, which Solid can track. */
export class LiveStore {
  /** A session's view has changed since `before`. */
  readonly changed = new Topic<{ before?: SessionView; after: SessionView }>();
  /** Every event, for what is not mirrored here. */
  readonly heard = new Topic<Event>();
  /** The daemon's own tmux, since a client must be of its server's version. */
  tmuxProgram = "tmux";
  private readonly list = createStore<{ sessions: SessionView[] }>({ sessions: [] });
  private readonly currentLayout;
  private readonly currentPreferences;
  private readonly currentApi;
  private readonly currentOutage = createSignal<string | null>(null);
  private readonly currentInbox = createSignal<InboxEntry[]>([]);
  private positions = new Map<string, number>();
  private readonly timers = new Timers();
  private readonly unapplied: Event[] = [];
  private isInBurst = false;

  /** Resolves with the first snapshot, and rejects if there is none to be had. */
  static open(connector: Connector): Promise<LiveStore> {
    const first = Promise.withResolvers<LiveStore>();
    let store: LiveStore | undefined;
    async function follow(api: Api): Promise<never> {
      try {
        for await (const event of await api.events.watch()) {
          store ??= new LiveStore(event as unknown as Snapshot, api);
          store.take(event, api);
          first.resolve(store);
        }
        throw new Error("the daemon ended the stream");
      } finally {
        store?.currentOutage[1]("The daemon has stopped. Agents keep running; `muster daemon start` brings it back.");
      }
    }
    const keepConnected = () =>
      connector(follow).catch((error) => {
        if (!store) return first.reject(error);
        store.currentOutage[1](messageOf(error));
        setTimeout(keepConnected, retryMs);
      });
    void keepConnected();
    return first.promise;
  }

  private constructor({ layout, preferences }: Snapshot, api: Api) {
    this.currentLayout = createSignal(layout);
    this.currentPreferences = createSignal(preferences, { equals: (a, b) => JSON.stringify(a) === JSON.stringify(b) });
    // Wrapped, since the client is a function, which a signal would call.
    this.currentApi = createSignal({ api });
  }

  /** In order of creation. */
  get sessions(): SessionView[] {
    return this.list[0].sessions;
  }

  get layout(): Layout {
    return this.currentLayout[0]();
  }

  get inbox(): InboxEntry[] {
    return this.currentInbox[0]();
  }

  get preferences(): Preferences {
    return this.currentPreferences[0]();
  }

  /** Why the daemon cannot be reached. */
  get outage(): string | null {
    return this.currentOutage[0]();
  }

  /** Changes with each new connection. */
  get api(): Api {
    return this.currentApi[0]().api;
  }

  /** Reads the config and the themes again. */
  async reload(): Promise<void> {
    this.currentPreferences[1](await this.api.config.get());
  }

  async set(key: keyof Preferences["settings"], value?: string | number | boolean): Promise<void> {
    this.currentPreferences[1](await this.api.config.set({ key, value }));
  }

  /** Resolves once a session that was just made is here too. */
  async arrival(id: string): Promise<void> {
    await this.changed.until(() => this.positions.has(id), { timeoutMs: retryMs });
  }

  /** Each showing looks at every row, so of a burst of statuses the first shows at once, and the rest together. */
  private take(event: Event, api: Api): void {
    this.unapplied.push(event);
    if (!this.isInBurst || event.type !== "session.status") this.applyAll(api);
  }

  private applyAll(api: Api): void {
    const events = this.unapplied.splice(0);
    batch(() => {
      for (const event of events) this.apply(event, api);
    });
    this.isInBurst = events.at(-1)?.type === "session.status";
    if (this.isInBurst) this.timers.set("burst", burstMs, () => this.applyAll(api));
    for (const event of events) this.heard.emit(event);
  }

  private apply({ type, at: _at, seq: _seq, sessionId, ...body }: Event, api: Api): void {
    const index = this.positions.get(String(sessionId));
    if (type === "snapshot") {
      const { sessions, layout, preferences, tmuxProgram, inbox } = body as Snapshot;
      this.tmuxProgram = tmuxProgram;
      this.currentInbox[1](inbox);
      this.list[1]("sessions", reconcile(sessions));
      this.positions = new Map(sessions.map(({ id }, position) => [id, position]));
      this.currentLayout[1](layout);
      this.currentPreferences[1](preferences);
      this.currentApi[1]({ api });
      this.currentOutage[1](null);
    } else if (type === "session.status") {
      const after = body as SessionView;
      const known = index === undefined ? undefined : this.sessions[index];
      const before = known && { ...known };
      this.positions.set(after.id, index ?? this.sessions.length);
      this.list[1]("sessions", index ?? this.sessions.length, after);
      this.changed.emit({ before, after });
    } else if (type === "session.removed" && index !== undefined) {
      this.list[1](produce(({ sessions }) => void sessions.splice(index, 1)));
      this.positions = new Map(this.sessions.map(({ id }, position) => [id, position]));
    } else if (type === "inbox") {
      this.currentInbox[1](body.entries as InboxEntry[]);
    } else if (type === "layout") {
      this.currentLayout[1](body.layout as Layout);
    } else if (type.startsWith("config.")) {
      // It fails only if the daemon has gone, and the next snapshot then brings the config.
      this.reload().catch(() => {});
    }
  }
}
