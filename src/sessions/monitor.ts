import type { HookReport } from "../agents/definition";
import { agentOf } from "../agents/registry";
import { Topic, Turns } from "../common/async";
import type { Log } from "../host/log";
import { PatientWrites } from "../store/patient-writes";
import type { Panes } from "../tmux/panes";
import type { TmuxServers } from "../tmux/servers";
import { PaneWatcher } from "../tmux/watcher";
import type { Reconciler } from "./reconciler";
import type { Session } from "./schema";
import type { SessionStore } from "./store";
import { Tracker } from "./tracker";

type Parts = { tmux: TmuxServers; panes: Panes; sessions: SessionStore; reconciler: Reconciler; log: Log };

export type HookCall = { sessionId: string; launchId: string; at: number; payload: unknown };

// Shorter than the agents' time limit for a hook, after which they would go on regardless.
const longestHoldMs = 4000;

/** Keeps a tracker on every running session, and records what their agents report. */
export class Monitor {
  /** Carries the id of a session whose screen or reading may have changed. */
  readonly changed = new Topic<string>();
  /** The same, but only when what clients are shown of it may have. */
  readonly news = new Topic<string>();
  readonly prompted = new Topic<{ sessionId: string; prompt: string; at: number }>();
  /** Carries the id of a session whose turn ended while nothing followed its status, as when no daemon ran. */
  readonly missedEnd = new Topic<string>();
  /** What an agent is told again once its conversation has been compacted. */
  reminderFor: (sessionId: string) => string | undefined = () => undefined;
  private readonly trackers = new Map<string, Tracker>();
  private readonly watcher: PaneWatcher;
  private readonly turns = new Turns();
  // An agent says each thing only once.
  private readonly writes = new PatientWrites();
  /** By session, the conversation whose prompt waits for room on the disk. */
  private readonly unsavedPromptIn = new Map<string, string>();
  private readonly dialogsHeld = new Set<string>();
  private readonly dialogsReleased = new Topic();

  constructor(private readonly parts: Parts) {
    this.watcher = new PaneWatcher(parts.tmux, parts.panes);
    this.news.on((id) => this.changed.emit(id));
    const sync = (id: string) => this.sync(id);
    parts.reconciler.paneChanged.on(sync);
    parts.sessions.changed.on(sync);
    // A new control client has missed output, and a new server reuses pane ids.
    parts.tmux.lost.on(() => {
      for (const id of this.trackers.keys()) this.drop(id);
    });
  }

  tracker(id: string): Tracker | undefined {
    return this.trackers.get(id);
  }

  /** For after the agents' definitions have changed. */
  redefine(): void {
    for (const [id, tracker] of this.trackers) tracker.redefine(agentOf(this.parts.sessions.require(id)));
  }

  /** Looks at the screen now. Resolves to the tracker, or to undefined if the look failed. */
  async look(id: string): Promise<Tracker | undefined> {
    const tracker = this.trackers.get(id);
    return tracker && (await this.watcher.refresh(tracker.pane)) ? tracker : undefined;
  }

  /** While `task` runs, hooks that precede a dialog are kept waiting, so that none can open. */
  async withDialogsHeld<T>(id: string, task: () => Promise<T>): Promise<T> {
    this.dialogsHeld.add(id);
    try {
      return await task();
    } finally {
      this.dialogsHeld.delete(id);
      this.dialogsReleased.emit();
    }
  }

  /** Resolves when the agent may go on, to any text for its context. */
  async report({ sessionId, launchId, at, payload }: HookCall): Promise<string | undefined> {
    const session = this.parts.sessions.get(sessionId);
    if (session?.launch?.id !== launchId) return;
    const report = agentOf(session).readHook?.(payload);
    if (!report) return;
    this.record(sessionId, report, at);
    if (!this.trackers.has(sessionId) && (report.hasEndedTurn || report.verdict?.failure))
      this.missedEnd.emit(sessionId);
    if (report.precedesDialog)
      await this.dialogsReleased.until(() => !this.dialogsHeld.has(sessionId), { timeoutMs: longestHoldMs });
    this.trackers.get(sessionId)?.hooked(report);
    return report.hasCompacted ? this.reminderFor(sessionId) : undefined;
  }

  record(sessionId: string, report: HookReport, at: number): void {
    const { conversationId, prompt } = report;
    if (conversationId) this.followConversation(sessionId, conversationId, prompt !== undefined);
    if (prompt === undefined) return;
    this.markWorked(sessionId);
    // The status turns to working before any receipt goes out.
    this.trackers.get(sessionId)?.hooked(report);
    this.writes.add(`prompt ${sessionId} ${at}`, () => this.prompted.emit({ sessionId, prompt, at }));
  }

  private followConversation(sessionId: string, id: string, hadPrompt = false): void {
    const { sessions, reconciler, log } = this.parts;
    // This write takes the place of one that waits, and must not forget that one's prompt.
    const isUsed = hadPrompt || this.unsavedPromptIn.get(sessionId) === id;
    if (isUsed) this.unsavedPromptIn.set(sessionId, id);
    const launchId = sessions.get(sessionId)?.launch?.id;
    this.writes.add(`conversation ${sessionId}`, () => {
      const session = sessions.get(sessionId);
      const known = session?.conversation;
      const isKnown = known?.id === id && (known.isUsed || !isUsed);
      if (session && session.launch?.id === launchId && !isKnown) {
        const event = { type: "session.conversation", conversationId: id };
        sessions.update(sessionId, { conversation: { id, isUsed } }, event);
        reconciler.annotate(sessions.require(sessionId)).catch(log.failure("noting a conversation in tmux"));
      }
      this.unsavedPromptIn.delete(sessionId);
    });
  }

  private markWorked(id: string): void {
    const { sessions } = this.parts;
    const launchId = sessions.get(id)?.launch?.id;
    this.writes.add(`worked ${id}`, () => {
      const launch = sessions.get(id)?.launch;
      if (launch && launch.id === launchId && !launch.hasWorked)
        sessions.update(
          id,
          { launch: { ...launch, hasWorked: true, workedAt: Date.now() } },
          { type: "session.active" },
        );
    });
  }

  /** The session's pane, if it holds the process that the store wants. */
  private livePane(session: Session | undefined) {
    const pane = session && this.parts.panes.isCurrent ? this.parts.panes.get(session.id) : undefined;
    return pane && !pane.exit && session?.wanted === "running" && pane.launch === session.launch?.id ? pane : undefined;
  }

  private sync(id: string): void {
    const tracked = this.trackers.get(id);
    const pane = this.livePane(this.parts.sessions.get(id));
    if (tracked?.pane.launch === pane?.launch) return;
    this.drop(id);
    if (pane) this.turns.take(id, () => this.track(id)).catch(this.parts.log.failure(`watching ${id}`));
  }

  private async track(id: string): Promise<void> {
    const { sessions, panes } = this.parts;
    const pane = this.livePane(sessions.get(id));
    if (!pane || this.trackers.has(id)) return;
    const agent = agentOf(sessions.require(id));
    // The pane's own variables say where its agent keeps files, whatever the config says now.
    const env = agent.transcript ? await panes.environment(pane) : {};
    const session = sessions.get(id);
    if (!session?.launch || this.livePane(session)?.launch !== pane.launch) return;
    const tracker = new Tracker(
      agent,
      pane,
      { at: session.launch.at, env, hasArgs: session.spec.args.length > 0 },
      {
        changed: (isNews) => (isNews ? this.news : this.changed).emit(id),
        conversationSeen: (conversationId) => this.followConversation(id, conversationId),
        worked: () => this.markWorked(id),
        hasWorked: () => sessions.get(id)?.launch?.hasWorked === true,
      },
    );
    this.trackers.set(id, tracker);
    this.watcher.follow(pane, tracker);
  }

  private drop(id: string): void {
    const tracker = this.trackers.get(id);
    if (!tracker) return;
    tracker.close();
    this.watcher.forget(tracker.pane);
    this.trackers.delete(id);
    this.news.emit(id);
  }
}
