import { agentOf } from "../agents/registry";
import { readTranscript } from "../agents/transcripts";
import { Timers, Turns } from "../common/async";
import { essence } from "../common/text";
import type { Log } from "../host/log";
import type { WorkspaceStore } from "../workspaces/store";
import type { Monitor } from "./monitor";
import type { Session } from "./schema";
import type { SessionStore } from "./store";
import type { Tracker } from "./tracker";
import { mostTranscriptBytes, type Transcripts } from "./transcript-follower";

type Parts = {
  sessions: SessionStore;
  workspaces: WorkspaceStore;
  monitor: Monitor;
  transcripts: Transcripts;
  log: Log;
};

const soonMs = 100;
// An agent may write its transcript a moment after it draws.
const lateMs = 1000;
const recentMs = 15_000;
// A prompt and the turn that it starts are noted one after the other.
const sameMomentMs = 50;

/** Decides when transcripts are read. For an agent with no hooks, they also report prompts, failures and the conversation. */
export function followConversations({ sessions, workspaces, monitor, transcripts, log }: Parts): void {
  const timers = new Timers();
  const turns = new Turns();
  const lastSeen = new WeakMap<Tracker, number>();
  const spells = new WeakMap<Tracker, { isIdle: boolean; leftIdleAt: number }>();

  /** Something has lately been entered that the known conversation does not hold. */
  function mayHaveMoved({ conversation }: Session, tracker: Tracker): boolean {
    const enteredAt = Math.max(tracker.typedAt, (spells.get(tracker)?.leftIdleAt ?? 0) - sameMomentMs);
    const isConfirmed = conversation?.isUsed && tracker.promptedAt > enteredAt;
    return !isConfirmed && Date.now() - Math.max(tracker.since, tracker.typedAt) < recentMs;
  }

  async function wasCleared({ conversation, workspaceId }: Session, tracker: Tracker): Promise<boolean> {
    const { agent, screen, env } = tracker;
    if (!conversation?.isUsed || !screen || tracker.reading.status !== "idle") return false;
    const at = await agent.clearedAt?.(screen, workspaces.get(workspaceId).dir, env);
    return at !== undefined && at > tracker.launchedAt;
  }

  /**
   * Finds the conversation that a pane has just begun. Being new is not enough, since another agent may work in
   * the same folder: it must be the only unclaimed one whose last prompt, just now, is this pane's.
   */
  async function discover(session: Session, tracker: Tracker): Promise<string | undefined> {
    const { transcript } = tracker.agent;
    const since = Math.max(tracker.launchedAt, Date.now() - recentMs, tracker.promptedAt + 1);
    const claimed = new Set(sessions.all().map(({ conversation }) => conversation?.id));
    const listed = (await transcript?.list(workspaces.get(session.workspaceId).dir, tracker.env)) ?? [];
    const shown = essence(
      `${tracker.screen?.title} ${tracker.screen?.lines.slice(0, tracker.reading.composer?.top).join("")} ${tracker.lastTyped}`,
    );
    const matches = listed
      .filter(({ id, at }) => at >= since && !claimed.has(id))
      .map(async ({ id }) => {
        const file = transcript?.find(id, tracker.env);
        const read =
          transcript && file
            ? await readTranscript(transcript, { file, id }, undefined, mostTranscriptBytes)
            : undefined;
        const prompt = read?.entries.findLast(({ by }) => by === "user");
        const end = essence(prompt?.text?.slice(-200) ?? "");
        return end && (prompt?.at ?? 0) >= since && shown.includes(end) ? id : [];
      });
    const found = (await Promise.all(matches)).flat();
    return found.length === 1 ? found[0] : undefined;
  }

  async function read(id: string): Promise<void> {
    const [session, tracker] = [sessions.get(id), monitor.tracker(id)];
    if (!session || !tracker) return;
    const agent = agentOf(session);
    const advance = (conversationId?: string) =>
      conversationId ? transcripts.advance(id, agent, conversationId, tracker.env) : [];
    let conversationId = session.conversation?.id;
    let entries = await advance(conversationId);
    if (!agent.readHook && entries.length === 0 && mayHaveMoved(session, tracker)) {
      conversationId = (await discover(session, tracker)) ?? conversationId;
      if (conversationId !== session.conversation?.id) entries = await advance(conversationId);
    }
    // An empty conversation cannot be resumed, so any unused id will do until a prompt shows the real one.
    if (entries.length === 0 && (await wasCleared(session, tracker)) && monitor.tracker(id) === tracker)
      monitor.record(id, { conversationId: crypto.randomUUID() }, Date.now());
    if (entries.length === 0 || monitor.tracker(id) !== tracker) return;
    for (const { by, text, at = 0, failure } of agent.readHook ? [] : entries) {
      if (at < tracker.launchedAt) continue;
      if (by === "user") monitor.record(id, { conversationId, prompt: text }, at);
      if (failure || by === "user") tracker.setFailure(failure);
    }
    monitor.news.emit(id);
  }

  monitor.changed.on((id) => {
    const tracker = monitor.tracker(id);
    if (!tracker?.agent.transcript) return;
    const [before, isIdle] = [spells.get(tracker), tracker.reading.status === "idle"];
    spells.set(tracker, { isIdle, leftIdleAt: before?.isIdle && !isIdle ? tracker.since : (before?.leftIdleAt ?? 0) });
    // With hooks, only the end of a turn is of interest.
    const moment = tracker.agent.readHook ? tracker.since : tracker.drawnAt;
    if (lastSeen.get(tracker) === moment) return;
    lastSeen.set(tracker, moment);
    const run = () => turns.take(id, () => read(id)).catch(log.failure(`reading the transcript of ${id}`));
    timers.ensure(id, soonMs, run);
    timers.set(`${id} late`, lateMs, run);
  });
}
