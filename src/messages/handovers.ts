import { Timers } from "../common/async";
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
 * that turn ends. If the agent ends meanwhile, the receipt must say so.
 */
export class Handovers {
  private readonly bySession = new Map<string, Set<Message>>();
  private readonly timers = new Timers();
  private readonly writes = new PatientWrites();

  constructor(private readonly parts: Parts) {}

  start(): void {
    const { messages, sessions, monitor } = this.parts;
    for (const message of messages.deliveredWith(unreadYet)) this.follow(message);
    for (const topic of [sessions.changed, monitor.changed]) topic.on((id) => this.check(id));
  }

  add(message: Message): void {
    const { messages, monitor } = this.parts;
    const { id, sessionId, progress } = message;
    messages.settle(message, "delivered", progress?.wasMidTurn ? unreadYet : null);
    this.follow(message);
    if (progress?.wasMidTurn) return;
    this.timers.set(id, savedMs, async () => {
      const tracker = await monitor.look(sessionId);
      if (tracker?.pane.launch === progress?.launchId) this.release(message);
    });
  }

  private follow(message: Message): void {
    this.bySession.set(message.sessionId, (this.bySession.get(message.sessionId) ?? new Set<Message>()).add(message));
  }

  private release(message: Message): void {
    const held = this.bySession.get(message.sessionId);
    if (held?.delete(message) && held.size === 0) this.bySession.delete(message.sessionId);
  }

  private check(sessionId: string): void {
    const { messages, sessions, monitor } = this.parts;
    const session = sessions.get(sessionId);
    for (const message of this.bySession.get(sessionId) ?? []) {
      const { launchId, wasMidTurn } = message.progress ?? {};
      const hasEnded = session?.wanted !== "running" || session.exit || session.launch?.id !== launchId;
      if (!hasEnded && monitor.tracker(sessionId)?.reading.status !== "idle") continue;
      const how = wasMidTurn ? "took it mid-turn, and ended before that turn did" : "ended just as it took it";
      this.release(message);
      this.writes.add(message.id, () => {
        if (hasEnded) messages.settle(message, "unconfirmed", `the agent ${how}. ${lookFirst}`);
        else if (wasMidTurn) messages.clearReason(message);
      });
    }
  }
}
