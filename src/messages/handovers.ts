import type { Monitor } from "../sessions/monitor";
import type { SessionStore } from "../sessions/store";
import type { Message, MessageStore } from "./store";

type Parts = { messages: MessageStore; sessions: SessionStore; monitor: Monitor };

const unreadYet = "the agent took it mid-turn, and holds it until its next step";
const maybeLost =
  "the agent took it mid-turn, and ended before that turn did. Look at the session before sending it again";

/** A message that an agent accepts mid-turn is only in its memory. If it then ends, the receipt must say so. */
export class Handovers {
  private readonly bySession = new Map<string, Message[]>();

  constructor(private readonly parts: Parts) {}

  start(): void {
    const { messages, sessions, monitor } = this.parts;
    for (const message of messages.deliveredWith(unreadYet)) this.follow(message);
    for (const topic of [sessions.changed, monitor.changed]) topic.on((id) => this.check(id));
  }

  add(message: Message): void {
    this.parts.messages.settle(message, "delivered", unreadYet);
    this.follow(message);
  }

  private follow(message: Message): void {
    this.bySession.set(message.sessionId, [...(this.bySession.get(message.sessionId) ?? []), message]);
  }

  private check(sessionId: string): void {
    const { messages, sessions, monitor } = this.parts;
    const held = this.bySession.get(sessionId);
    if (!held) return;
    const session = sessions.get(sessionId);
    const hasEnded =
      session?.wanted !== "running" || session.exit || session.launch?.id !== held[0]?.progress?.launchId;
    if (!hasEnded && monitor.tracker(sessionId)?.reading.status !== "idle") return;
    this.bySession.delete(sessionId);
    for (const message of held) {
      if (hasEnded) messages.settle(message, "unconfirmed", maybeLost);
      else messages.clearReason(message);
    }
  }
}
