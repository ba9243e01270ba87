import type { Failure } from "../agents/failures";
import { Timers } from "../common/async";
import { hourMs } from "../common/clock";
import type { MessageStore } from "../messages/store";
import type { Monitor } from "../sessions/monitor";
import type { SessionStore } from "../sessions/store";
import type { Transcripts } from "../sessions/transcript-follower";
import type { SessionViews } from "../sessions/views";

type Parts = {
  sessions: SessionStore;
  views: SessionViews;
  monitor: Monitor;
  messages: MessageStore;
  transcripts: Transcripts;
};

/** One agent's sessions that are stopped by the same kind of failure. */
export type Outage = { agent: string; failure: Failure; sessionIds: string[] };

export const continuation =
  "Your last turn was cut short by an API failure, which should be over now. Please continue.";
const notNeeded = "cancelled, as the session went on without it";

// With no reset time to go by, and for kinds that end by themselves.
const guessMs = 5 * 60_000;
const mostTriesInAnHour = 3;
const afterResetMs = 2000;
const recheckMs = 60_000;

/** Tracks failures of login, limits and service, and has each session continue once when one is over. */
export class Outages {
  private readonly failing = new Map<string, { agent: string; failure: Failure }>();
  private readonly timers = new Timers();

  constructor(private readonly parts: Parts) {
    parts.views.changed.on((id) => this.review(id));
    // A continuation may come to the head of its queue only after the session has recovered.
    for (const topic of [parts.views.changed, parts.messages.changed]) topic.on((id) => this.cancelNeedless(id));
    parts.views.statusChanged.on(
      ({ id, from, to }) =>
        from === "working" && to === "idle" && this.timers.set(`${id} ok`, 1500, () => this.confirmWorks(id)),
    );
  }

  all(): Outage[] {
    const groups = Map.groupBy(this.failing, ([, { agent, failure }]) => `${agent} ${failure.kind}`);
    return [...groups.values()].flatMap((group) =>
      group[0] ? { ...group[0][1], sessionIds: group.map(([id]) => id) } : [],
    );
  }

  /** Ahead of the held queue, which then follows. A session that is still retrying needs no prompt. */
  resume(sessionId: string): void {
    const { messages, monitor } = this.parts;
    const reading = monitor.tracker(sessionId)?.reading;
    if (!this.failing.has(sessionId) || !reading || reading.isMidTurn || messages.next(sessionId)?.isUrgent) return;
    messages.add({ sessionId, text: continuation, isCommand: false, isUrgent: true });
  }

  private review(id: string): void {
    const { sessions, views } = this.parts;
    const session = sessions.get(id);
    const { agent = "", failure, since } = session ? views.of(session) : {};
    this.timers.clear(id);
    if (!failure || failure.kind === "other") {
      this.failing.delete(id);
      return;
    }
    this.failing.set(id, { agent, failure });
    if (failure.kind === "login") return;
    const waitMs = (failure.resetsAt ? failure.resetsAt + afterResetMs : (since ?? Date.now()) + guessMs) - Date.now();
    // A timer stands still while the machine sleeps.
    if (waitMs > 0) this.timers.set(id, Math.min(waitMs, recheckMs), () => this.review(id));
    // If continuing has itself failed, only a new reset time, or proof, is a reason to try again.
    else if (this.mayTryAgain(id, failure)) this.resume(id);
  }

  private mayTryAgain(id: string, { resetsAt }: Failure): boolean {
    if (resetsAt) return !this.hasContinued(id, resetsAt);
    // A turn can fail the same way each time after it has begun to answer, and every try costs tokens.
    const isLooping = this.hasContinued(id, Date.now() - hourMs, mostTriesInAnHour);
    return !isLooping && !this.hasContinued(id, this.parts.transcripts.answeredAt(id));
  }

  /** Not on any other status, since a session that cannot be seen shows no failure either. */
  private cancelNeedless(id: string): void {
    const { sessions, views, messages } = this.parts;
    const [session, next] = [sessions.get(id), messages.next(id)];
    if (!session || next?.text !== continuation || next.progress) return;
    const { status } = views.of(session);
    if (status === "working" || status === "idle") messages.settle(next, "failed", notNeeded);
  }

  /** Whether its last messages were all continuations, and all since then. */
  private hasContinued(sessionId: string, since: number, times = 1): boolean {
    const tries = this.parts.messages
      .receipts(["delivered", "unconfirmed", "failed"], sessionId, times)
      .filter(
        ({ text, reason, queuedAt }) => text === continuation && reason !== notNeeded && Date.parse(queuedAt) >= since,
      );
    return tries.length === times;
  }

  /** A turn that has ended with an answer proves that the agent works again. */
  private confirmWorks(id: string): void {
    const { sessions, views } = this.parts;
    const session = sessions.get(id);
    if (!session || !views.hasJustAnswered(session)) return;
    // Limits differ by model and account, so only a session launched alike is proof.
    const account = ({ agent, model, env }: typeof session.spec) => JSON.stringify([agent, model, env]);
    for (const other of this.failing.keys()) {
      if (account(sessions.require(other).spec) === account(session.spec)) this.resume(other);
    }
  }
}
