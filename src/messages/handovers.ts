import { Timers } from "../common/async";
import { isElsewhere } from "../sessions/directory";
import type { Monitor } from "../sessions/monitor";
import type { SessionStore } from "../sessions/store";
import { PatientWrites } from "../store/patient-writes";
import type { Message, MessageStore } from "./store";

type Parts = { messages: MessageStore; sessions: SessionStore; monitor: Monitor };

const unreadYet = "the agent took it mid-turn, and holds it until its next step";
const lookFirst = "Look at the session before sending it again";
// An agent calls its hook first, and saves the prompt a moment later.
const savedMs = 1000;

/**
 * A message that an agent has accepted is at first only in its memory: for a moment or, if it came mid-turn, until
 * that turn ends. If the agent ends meanwhile, the receipt must say so, also when the daemon ends with it.
 */
export class Handovers {
  private readonly bySession = new Map<string, Set<Message>>();
  private readonly timers = new Timers();
  private readonly writes = new PatientWrites();

  constructor(private readonly parts: Parts) {}

  start(): void {
    const { messages, sessions, monitor } = this.parts;
    // One for another machine is followed there.
    for (const message of messages.unsaved()) if (!isElsewhere(message.sessionId)) this.follow(message);
    for (const topic of [sessions.changed, monitor.changed]) topic.on((id) => this.check(id));
    for (const id of this.bySession.keys()) this.check(id);
  }

  add(message: Message): void {
    const { messages } = this.parts;
    if (message.progress?.wasMidTurn) messages.settle(message, "delivered", unreadYet);
    else messages.deliverUnsaved(message);
    this.follow(message);
  }

  private follow(message: Message): void {
    const { id, sessionId, progress } = message;
    this.bySession.set(sessionId, (this.bySession.get(sessionId) ?? new Set<Message>()).add(message));
    if (progress?.wasMidTurn) return;
    this.timers.set(id, savedMs, async () => {
      const tracker = await this.parts.monitor.look(sessionId);
      if (tracker?.pane.launch === progress?.launchId) this.release(message, { hasEnded: false });
      else this.check(sessionId);
    });
  }

  private check(sessionId: string): void {
    const { sessions, monitor } = this.parts;
    const session = sessions.get(sessionId);
    for (const message of this.bySession.get(sessionId) ?? []) {
      const hasEnded =
        session?.wanted !== "running" || session.exit !== null || session.launch?.id !== message.progress?.launchId;
      if (hasEnded || monitor.tracker(sessionId)?.reading.status === "idle") this.release(message, { hasEnded });
    }
  }

  private release(message: Message, { hasEnded }: { hasEnded: boolean }): void {
    const { messages } = this.parts;
    const held = this.bySession.get(message.sessionId);
    if (!held?.delete(message)) return;
    if (held.size === 0) this.bySession.delete(message.sessionId);
    const how = message.progress?.wasMidTurn
      ? "took it mid-turn, and ended before that turn did"
      : "ended just as it took it";
    this.writes.add(message.id, () => {
      if (hasEnded) messages.settle(message, "unconfirmed", `the agent ${how}. ${lookFirst}`);
      else messages.markSaved(message);
    });
  }
}
