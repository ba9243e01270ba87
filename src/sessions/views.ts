import { statSync } from "node:fs";
import type { Verdict } from "../agents/definition";
import { classify } from "../agents/failures";
import { Topic } from "../common/async";
import type { Status } from "../common/status";
import type { EventLog } from "../store/events";
import type { Panes } from "../tmux/panes";
import type { WorkspaceStore } from "../workspaces/store";
import type { Monitor } from "./monitor";
import { nextAction } from "./plan";
import type { Reconciler } from "./reconciler";
import type { Session, SessionView, WorkspaceNotes } from "./schema";
import type { Setups } from "./setups";
import type { Slots } from "./slots";
import type { SessionStore } from "./store";
import type { Transcripts } from "./transcript-follower";

type Parts = {
  sessions: SessionStore;
  workspaces: WorkspaceStore;
  panes: Panes;
  monitor: Monitor;
  reconciler: Reconciler;
  events: EventLog;
  slots: Slots;
  setups: Setups;
  transcripts: Transcripts;
};

function delayInWords(ms: number): string {
  return ms < 60_000 ? `${ms / 1000} s` : `${ms / 60_000} min`;
}

/** Why a session has no process, if the store says that it has none. */
function restingVerdict(session: Session): Verdict | undefined {
  const { wanted, exit } = session;
  if (wanted === "stopped") return { status: "stopped", reason: "stopped by you" };
  if (wanted === "asleep") return { status: "asleep", reason: "wakes when opened or sent a message" };
  if (!exit) return undefined;
  const next = nextAction(session, undefined, exit.at);
  const reason =
    next.do === "wait" ? `${exit.reason}; restarts after ${delayInWords(next.until - exit.at)}` : exit.reason;
  return { status: exit.isFailure ? "error" : "exited", reason };
}

/** What clients are shown of each session. Any change in it is broadcast. */
export class SessionViews {
  readonly changed = new Topic<string>();
  /** Only changes that happen now, and not the first sight of what an earlier daemon left. */
  readonly statusChanged = new Topic<{ id: string; from: Status; to: Status }>();
  private readonly startedAt = Date.now();
  private readonly doing = new Map<string, string>();
  /** The last status that was read from each session, rather than assumed. */
  private readonly known = new Map<string, { status: Status; since: number | null }>();
  private readonly shown = new Map<string, SessionView>();
  private readonly notes = new Map<string, Partial<WorkspaceNotes>>();

  constructor(private readonly parts: Parts) {
    for (const topic of [
      parts.sessions.changed,
      parts.monitor.news,
      parts.reconciler.paneChanged,
      parts.setups.changed,
    ])
      topic.on((id) => this.publish(id));
  }

  all(): SessionView[] {
    return this.parts.sessions.all().map((session) => this.of(session));
  }

  /** The last thing in its transcript is an answer from the model, which a turn that was interrupted may lack. */
  hasJustAnswered({ id, conversation }: Session): boolean {
    return this.parts.transcripts.of(id, conversation?.id)?.isAnswered === true;
  }

  transcriptWrittenAt({ id, conversation }: Session): number {
    const file = this.parts.transcripts.of(id, conversation?.id)?.cursor.file;
    return (file && statSync(file, { throwIfNoEntry: false })?.mtimeMs) || 0;
  }

  lastAnswer({ id, conversation }: Session): string | undefined {
    return this.parts.transcripts.of(id, conversation?.id)?.answer;
  }

  annotate(workspaceId: string, notes: Partial<WorkspaceNotes>): void {
    const before = this.notes.get(workspaceId);
    if (Bun.deepEquals({ ...before, ...notes }, before)) return;
    this.notes.set(workspaceId, { ...before, ...notes });
    for (const { id } of this.parts.sessions.tabsOf(workspaceId)) this.publish(id);
  }

  /** Shows the sessions as `doing` something while the task runs. */
  async during<T>(doing: string, sessions: Session[], task: () => Promise<T>): Promise<T> {
    for (const { id } of sessions) {
      this.doing.set(id, doing);
      this.publish(id);
    }
    try {
      return await task();
    } finally {
      for (const { id } of sessions) {
        this.doing.delete(id);
        this.publish(id);
      }
    }
  }

  of(session: Session): SessionView {
    const { id, name, spec, workspaceId } = session;
    const { dir, worktree } = this.parts.workspaces.get(workspaceId);
    const tracker = this.parts.monitor.tracker(id);
    const resting = restingVerdict(session);
    const pane = resting ? undefined : this.parts.panes.get(id);
    const isCurrent = pane !== undefined && pane.launch === session.launch?.id;
    // Between a process ending and that being recorded, the last status stands.
    const last = isCurrent && this.shown.get(id)?.pid === pane.pid ? this.shown.get(id) : undefined;
    const reading = tracker?.screen ? tracker.reading : last;
    const blind: Verdict | undefined = this.parts.panes.isCurrent
      ? undefined
      : { status: "unknown", reason: "reconnecting to tmux" };
    const { status, reason } = resting ??
      blind ??
      reading ??
      this.parts.setups.verdict(session) ?? {
        status: "starting",
        reason: this.parts.slots.whyQueued(id) ?? "starting up",
      };
    const digest = this.parts.transcripts.of(id, session.conversation?.id);
    const hasFailed = tracker !== undefined && (status === "error" || status === "limited");
    return {
      id,
      name,
      agent: spec.agent,
      workspaceId,
      dir,
      branch: worktree?.branch ?? null,
      status,
      reason,
      since: this.since(session, status),
      doing: this.doing.get(id) ?? null,
      unread: session.isUnread,
      modified: session.next !== null,
      background: tracker?.hasBackgroundJobs ?? false,
      contextTokens: digest?.contextTokens ?? null,
      // The agent's own fields say more than its screen, which is all that there is during retries.
      failure: hasFailed
        ? (!tracker.reading.isMidTurn && digest?.failure) ||
          tracker.reading.failure ||
          classify({ message: reason }, tracker.since)
        : null,
      keepAlive: spec.keepAlive,
      conversationId: session.conversation?.id ?? null,
      pid: isCurrent ? pane.pid : null,
      tmuxSocket: isCurrent ? pane.server.socket : null,
      machine: this.parts.sessions.machine,
      pull: null,
      conflictsWith: [],
      ...this.notes.get(workspaceId),
    };
  }

  private isInherited({ id, launch }: Session): boolean {
    return !this.known.has(id) && launch !== null && launch.at < this.startedAt;
  }

  private since(session: Session, status: Status): number | null {
    const known = this.known.get(session.id);
    if (known?.status === status) return known.since;
    if (status === "unknown" || status === "starting") return null;
    if (!this.isInherited(session)) return Date.now();
    // A pane that has come to rest did so with its last output.
    return session.exit?.at ?? this.parts.panes.get(session.id)?.wroteAt ?? null;
  }

  private publish(id: string): void {
    const session = this.parts.sessions.get(id);
    const view = session && this.of(session);
    if (Bun.deepEquals(view, this.shown.get(id))) return;
    if (!session || !view) {
      this.shown.delete(id);
      this.known.delete(id);
      this.changed.emit(id);
      return;
    }
    const { status, since } = view;
    const from = this.known.get(id)?.status ?? "starting";
    const isInherited = this.isInherited(session);
    const isKnown = status !== "unknown" && !(isInherited && status === "starting");
    if (isKnown) this.known.set(id, { status, since });
    this.shown.set(id, view);
    this.parts.events.broadcast({ type: "session.status", sessionId: id, ...view });
    this.changed.emit(id);
    if (isKnown && !isInherited && from !== status) this.statusChanged.emit({ id, from, to: status });
  }
}
