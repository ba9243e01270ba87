import { agentOf, takesPrompts } from "../agents/registry";
import { hasJobSince } from "../host/processes";
import type { MessageStore } from "../messages/store";
import type { Monitor } from "../sessions/monitor";
import type { Session } from "../sessions/schema";
import type { SessionStore } from "../sessions/store";
import type { SessionViews } from "../sessions/views";
import type { Panes } from "../tmux/panes";
import type { Viewers } from "../viewers/viewers";
import type { Facts } from "./plan";

export type FactParts = {
  sessions: SessionStore;
  views: SessionViews;
  monitor: Monitor;
  panes: Panes;
  messages: MessageStore;
  viewers: Viewers;
};

// The hooks that end a turn are processes too, and may outlast it by this much.
const hookMs = 500;

/** Worth asking before `factsOf`, which lists every process of the machine. */
export function hasIdledFor(ms: number, session: Session, { views }: FactParts): boolean {
  const { status, since } = views.of(session);
  return status === "idle" && Date.now() - (since ?? Date.now()) >= ms;
}

/** Looks at the session afresh. What is awaited comes first, so that the caller can act on the result at once. */
export async function factsOf(
  { id }: Session,
  { sessions, views, monitor, panes, messages, viewers }: FactParts,
): Promise<Facts> {
  const pane = panes.get(id);
  const paneCount = pane ? await panes.describe(pane, "#{window_panes}").catch(() => "") : "1";
  // Most agents do not report background jobs. What was there before the first prompt, such as an MCP server, is none.
  const { workedAt } = sessions.require(id).launch ?? {};
  const seesJob = async () => pane !== undefined && workedAt !== undefined && hasJobSince(pane.pid, workedAt);
  const hasJob = (await seesJob()) && (await Bun.sleep(hookMs).then(seesJob));
  const tracker = await monitor.look(id);
  const session = sessions.require(id);
  const { status, since, background } = views.of(session);
  const { conversation, launch, spec } = session;
  const { input, flags } = agentOf(session);
  const isAgent = input.kind === "composer" || (input.isAgent && flags?.resumes);
  return {
    status: status === "idle" && !tracker ? "unknown" : status,
    idleMs: Date.now() - (since ?? Date.now()),
    hasDraft: Boolean(tracker?.reading.composer?.text),
    hasBackgroundJobs: background || hasJob,
    hasMessages: messages.next(id) !== undefined,
    isSplit: paneCount !== "1",
    isTypedIn: viewers.isDriven(id),
    canResume: Boolean(isAgent) && (conversation !== null || (!launch?.hasWorked && spec.start === "new")),
    needsPicker: spec.start === "resume" && conversation === null,
    isOneOff: !takesPrompts(agentOf(session)) && spec.args.length > 0 && !spec.keepAlive,
  };
}
