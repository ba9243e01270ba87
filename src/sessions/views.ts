import { hostname } from "node:os";
import type { Verdict } from "../agents/definition";
import { Topic } from "../common/async";
import type { EventLog } from "../store/events";
import type { Panes } from "../tmux/panes";
import type { WorkspaceStore } from "../workspaces/store";
import type { Monitor } from "./monitor";
import { nextAction } from "./plan";
import type { Reconciler } from "./reconciler";
import type { Session, SessionView } from "./schema";
import type { SessionStore } from "./store";

type Parts = {
  sessions: SessionStore;
  workspaces: WorkspaceStore;
  panes: Panes;
  monitor: Monitor;
  reconciler: Reconciler;
  events: EventLog;
};

function delayInWords(ms: number): string {
  return ms < 60_000 ? `${ms / 1000} s` : `${ms / 60_000} min`;
}

/** Why a session has no process, if the store says that it has none. */
function restingVerdict(session: Session): Verdict | undefined {
  const { wanted, exit } = session;
  if (wanted === "stopped") return { status: "stopped", reason: "stopped by you" };
  if (!exit) return undefined;
  const next = nextAction(session, undefined, exit.at);
  const reason =
    next.do === "wait" ? `${exit.reason}; restarts after ${delayInWords(next.until - exit.at)}` : exit.reason;
  return { status: exit.isFailure ? "error" : "exited", reason };
}

/** What clients are shown of each session. Any change in it is broadcast. */
export class SessionViews {
  readonly changed = new Topic<string>();
  private readonly shown = new Map<string, SessionView>();
  private readonly machine = hostname();

  constructor(private readonly parts: Parts) {
    for (const topic of [parts.sessions.changed, parts.monitor.changed, parts.reconciler.paneChanged])
      topic.on((id) => this.publish(id));
  }

  all(): SessionView[] {
    return this.parts.sessions.all().map((session) => this.of(session));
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
    const { status, reason } = resting ?? blind ?? reading ?? { status: "starting", reason: "starting up" };
    return {
      id,
      name,
      agent: spec.agent,
      workspaceId,
      dir,
      branch: worktree?.branch ?? null,
      status,
      reason,
      background: tracker?.hasBackgroundJobs ?? false,
      keepAlive: spec.keepAlive,
      conversationId: session.conversation?.id ?? null,
      pid: isCurrent ? pane.pid : null,
      machine: this.machine,
    };
  }

  private publish(id: string): void {
    const session = this.parts.sessions.get(id);
    const view = session && this.of(session);
    if (Bun.deepEquals(view, this.shown.get(id))) return;
    if (view) {
      this.shown.set(id, view);
      this.parts.events.broadcast({ type: "session.status", sessionId: id, ...view });
    } else {
      this.shown.delete(id);
    }
    this.changed.emit(id);
  }
}
