// All that this machine tells its fleet unasked. docs/privacy.md lists the same.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { Topic } from "../common/async";
import { build } from "../common/build";
import type { Status } from "../common/status";
import type { LiveConfig } from "../config/live";
import type { Paths } from "../config/paths";
import { topOf } from "../git/checkouts";
import { Git } from "../git/git";
import type { LoginEnvironment } from "../host/login-environment";
import type { Inbox } from "../inbox/inbox";
import type { Courier } from "../messages/courier";
import type { Repos } from "../repos/store";
import { type Session, specSchema } from "../sessions/schema";
import type { Slots } from "../sessions/slots";
import type { SessionStore } from "../sessions/store";
import type { SessionViews } from "../sessions/views";
import { findStrays } from "../trash/strays";
import { type DetectParts, detectAgents } from "../upkeep/detect";
import { isWithin } from "../workspaces/folder";
import type { WorkspaceStore } from "../workspaces/store";
import { type About, isOver, type Machine, type SessionReport } from "./records";
import type { FleetStore, Holding } from "./store";

export type ShowcaseParts = DetectParts & {
  store: FleetStore;
  paths: Paths;
  config: LiveConfig;
  login: LoginEnvironment;
  repos: Repos;
  sessions: SessionStore;
  workspaces: WorkspaceStore;
  views: SessionViews;
  slots: Slots;
  inbox: Inbox;
  courier: Courier;
};

// A session's own reason can quote a command, a question or an error.
const reasons: Record<Status, string> = {
  starting: "starting up",
  working: "in a turn",
  waiting: "has a question",
  idle: "ready for a prompt",
  limited: "at a rate or usage limit",
  error: "has failed",
  exited: "has exited",
  stopped: "stopped",
  asleep: "wakes when opened or sent a message",
  unknown: "its status cannot be told",
};

/** Of a session's view, these leave the machine as they are. */
const shownFields = [
  "agent",
  "workspaceId",
  "branch",
  "status",
  "since",
  "unread",
  "background",
  "contextTokens",
  "keepAlive",
  "conversationId",
  "pid",
] as const;
type ShownField = (typeof shownFields)[number];

export class Showcase {
  readonly changed = new Topic();
  private detected: Awaited<ReturnType<typeof detectAgents>> = [];
  private signatures = "";
  private strays: string[] = [];

  constructor(private readonly parts: ShowcaseParts) {}

  /** Asking takes seconds, so `ifChanged` asks only when an offered agent's program or settings are not as they were. */
  async detect({ ifChanged = false } = {}): Promise<void> {
    const { launcher, store } = this.parts;
    // An offered agent's definition may have been deleted.
    const launches = await Promise.all(
      store.offers.agents.map((agent) => launcher.find(specSchema.parse({ agent }), "/").catch(() => undefined)),
    );
    const signatures = launches.map((launch) => launch?.signature).join();
    if (ifChanged && signatures === this.signatures) return;
    this.signatures = signatures;
    this.detected = await detectAgents(this.parts, store.offers.agents);
    this.changed.emit();
  }

  /** Offered repositories' worktrees under Muster's own folder that belong to nothing, as after a crash in the middle of a start. */
  async findStrays(): Promise<void> {
    const { store, paths, workspaces, login } = this.parts;
    const env = await login.get();
    const offered = Object.values(store.offers.repos);
    const found =
      offered.length > 0 ? await findStrays([], paths.worktrees, workspaces.all(), env, { withSizes: false }) : [];
    const names = found.map(async ({ path, branch }) => {
      const isOffered = offered.includes(topOf((await new Git(path, env).commonDir()) ?? "/"));
      return isOffered && isWithin(path, paths.worktrees) && !store.kept.get(path) ? (branch ?? basename(path)) : [];
    });
    this.strays = (await Promise.all(names)).flat();
    this.changed.emit();
  }

  offered(): Pick<About, "agents" | "repos" | "folders" | "labels"> {
    const { offers } = this.parts.store;
    const settings = this.parts.config.current().agents;
    return {
      agents: offers.agents.map((name) => {
        const { version = null, models = [], efforts = [] } = this.detected.find((found) => found.name === name) ?? {};
        return { name, version, models, efforts, options: Object.keys(settings[name]?.options ?? {}) };
      }),
      repos: Object.keys(offers.repos),
      folders: Object.keys(offers.folders),
      labels: [
        `os=${process.platform === "darwin" ? "macos" : process.platform}`,
        `arch=${process.arch}`,
        ...offers.labels,
      ],
    };
  }

  /** The owner's own sessions count too. */
  busyFolders(holdings: Holding[]): string[] {
    const { store, workspaces } = this.parts;
    const taken = new Set(workspaces.all().map(({ dir }) => dir));
    return Object.entries(store.offers.folders).flatMap(([name, dir]) =>
      taken.has(dir) || holdings.some(({ folder }) => folder === name) ? name : [],
    );
  }

  about({ assignment }: Machine): About {
    const { store, config } = this.parts;
    const { at, caps, allowsTyping } = store.offers;
    const held = store.holdings.all().filter((holding) => !isOver(holding));
    return {
      version: build.version,
      silentMs: config.current().fleet_silent_seconds * 1000,
      offeredAt: at,
      ...this.offered(),
      busyFolders: this.busyFolders(held),
      caps,
      allowsTyping,
      kept: store.kept
        .all()
        .flatMap(({ id, gitDir: _, ...kept }) => (existsSync(id) ? kept : []))
        .slice(-1000),
      orphans: {
        sessions: held.flatMap(({ id, name }) => (assignment.has(id) ? [] : name)),
        worktrees: this.strays.slice(0, 1000),
      },
    };
  }

  sessions(): Map<string, SessionReport> {
    const { store, sessions, inbox } = this.parts;
    const entries = Map.groupBy(inbox.entries(), ({ sessionId }) => sessionId);
    const shown = sessions.all().filter(({ id }) => store.isShown(id));
    // Proposals, such as whether a setup script may run, are for this machine's owner.
    const entriesOf = (sessionId: string) =>
      (entries.get(sessionId) ?? []).flatMap(({ id, kind }) => (kind === "proposal" ? [] : { id, kind })).slice(0, 20);
    return new Map(shown.map((session) => [session.id, { ...this.describe(session), entries: entriesOf(session.id) }]));
  }

  private describe(session: Session): Omit<SessionReport, "entries"> {
    const { store, views, slots, courier } = this.parts;
    const holding = store.holdingOf(session.id);
    const view = views.of(session);
    const own = Object.fromEntries(shownFields.map((field) => [field, view[field]])) as Pick<typeof view, ShownField>;
    return {
      ...own,
      name: holding?.name ?? view.name,
      place: holding?.place ?? basename(view.dir),
      reason: slots.whyQueued(session.id) ?? reasons[view.status],
      ticket: holding?.id ?? null,
      isDelivering: view.status === "idle" && courier.isDelivering(session.id),
    };
  }
}
