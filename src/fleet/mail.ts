import { agentOf, takesPrompts } from "../agents/registry";
import { Timers, Topic } from "../common/async";
import { hourMs } from "../common/clock";
import { messageOf } from "../common/errors";
import { limits } from "../common/limits";
import type { Message, MessageState, MessageStore } from "../messages/store";
import { cleanText } from "../messages/text";
import { isElsewhere, splitAddress } from "../sessions/directory";
import type { SessionStore } from "../sessions/store";
import type { EventLog } from "../store/events";
import { type Letter, type NewLetter, postLetter, readLetters, tooLarge } from "./letters";
import { subjects } from "./names";
import type { FleetStore } from "./store";
import type { Wire } from "./wire";

type Parts = { store: FleetStore; messages: MessageStore; sessions: SessionStore; events: EventLog; machineId: string };

/** Where a message to a teammate waits. In place of a machine's name it has the sender's ticket. */
export const teamAddress = (teammate: string, ticket: string): string => `${teammate}@team:${ticket}`;

const teamPatienceMs = hourMs;
const mayFollow: Record<MessageState, MessageState[]> = {
  queued: ["delivered", "unconfirmed", "failed"],
  delivered: ["unconfirmed"],
  unconfirmed: ["delivered"],
  failed: [],
};

function letterFor({ id, sessionId, text, isCommand, isUrgent }: Message): NewLetter {
  const { name, machine } = splitAddress(sessionId);
  const to = machine.startsWith("team:") ? { teammate: name, sender: machine.slice(5) } : { machine, session: name };
  return { kind: "message", id, text, isCommand, isUrgent, to };
}

/**
 * A message stays queued on its sender's machine until its receipt comes, and is posted again on each new connection.
 * The reader's machine queues it under an id made from the sender's, and so only once.
 * A receipt that may yet change is posted at once, and again when it is final.
 */
export class Mail {
  /** A message to a teammate has waited long enough for its receipt. */
  readonly overdue = new Topic();
  private readonly timers = new Timers();
  /** Messages, and receipts that may yet change, that have gone out on this connection. */
  private readonly posted = new Set<string>();

  constructor(private readonly parts: Parts) {}

  attach(wire: Wire): Promise<void> {
    this.posted.clear();
    return readLetters(wire, this.parts.machineId, (letter) => this.take(letter, wire));
  }

  /** Posts the messages and the receipts that are due. */
  async post(wire: Wire): Promise<void> {
    const { messages, store } = this.parts;
    for (const address of messages.sessionsWithQueues().filter(isElsewhere)) {
      for (const { id } of messages.receipts(["queued"], address, -1)) {
        const message = this.posted.has(id) ? undefined : messages.get(id);
        if (message) await this.postMessage(wire, message);
      }
    }
    for (const { id } of store.receiptsDue.all()) await this.postReceipt(wire, id);
  }

  /** An agent may confirm a message after its sender has been told that it did not. */
  owe(id: string): void {
    const { store, events } = this.parts;
    if (isElsewhere(id) && !store.receiptsDue.get(id))
      events.commit({ type: "fleet.repeated", messageId: id }, store.receiptsDue.saving({ id }));
  }

  private async postReceipt(wire: Wire, id: string): Promise<void> {
    const { messages, store, events } = this.parts;
    const { state = "queued", reason = null } = messages.receipt(id) ?? {};
    const mayChange = messages.isUnsaved(id);
    if (state === "queued" || (mayChange && this.posted.has(id))) return;
    const { name, machine } = splitAddress(id);
    await this.send(wire, { kind: "receipt", id: name, state, reason, to: { machine } });
    this.posted[mayChange ? "add" : "delete"](id);
    // It may have been confirmed while this one was on its way.
    if (!mayChange && messages.receipt(id)?.state === state)
      events.commit({ type: "fleet.receipt", messageId: id }, store.receiptsDue.deleting(id));
  }

  /** A teammate may have moved to a machine that has not seen it, so one for a teammate is posted only once. */
  private async postMessage(wire: Wire, message: Message): Promise<void> {
    const { messages } = this.parts;
    const { id, progress } = message;
    const [letter, now] = [letterFor(message), Date.now()];
    if (progress) {
      if (now - progress.at >= teamPatienceMs)
        messages.settle(message, "unconfirmed", "no receipt has come for an hour");
    } else if (!(await this.send(wire, letter))) messages.settle(message, "failed", tooLarge);
    else if ("teammate" in letter.to)
      messages.advance(message, {
        step: "submitted",
        launchId: "",
        startedAt: now,
        at: now,
        presses: 0,
        wasMidTurn: false,
      });
    else this.posted.add(id);
    const leftMs = (progress?.at ?? now) + teamPatienceMs - now;
    if ("teammate" in letter.to && leftMs > 0) this.timers.set(id, leftMs, () => this.overdue.emit());
  }

  private send(wire: Wire, letter: NewLetter): Promise<boolean> {
    return postLetter(wire, subjects.mailOut(this.parts.machineId), letter);
  }

  private async take(letter: Letter, wire: Wire): Promise<void> {
    const { messages, store, events } = this.parts;
    if (letter.kind === "receipt") return this.takeReceipt(letter);
    const id = `${letter.id}@${letter.from}`;
    const due = store.receiptsDue.saving({ id });
    if (messages.receipt(id)) return events.commit({ type: "fleet.repeated", messageId: id }, due);
    const sessionId = "session" in letter.to ? letter.to.session : "";
    const reason = this.whyRefused(letter, sessionId);
    if (reason)
      return void (await this.send(wire, {
        kind: "receipt",
        id: letter.id,
        state: "failed",
        reason,
        to: { machine: letter.from },
      }));
    const message = { sessionId, text: cleanText(letter.text), isCommand: letter.isCommand, isUrgent: letter.isUrgent };
    events.commit({ type: "message.queued", messageId: id, sessionId }, due, messages.adding(message, id));
  }

  private takeReceipt({ id, state, reason, from }: Letter & { kind: "receipt" }): void {
    const { messages } = this.parts;
    const own = messages.receipt(id);
    this.posted.delete(id);
    // The router's own refusals come from nobody.
    const isFromItsMachine = (address: string) =>
      /@team:/.test(address) || (isElsewhere(address) && [splitAddress(address).machine, ""].includes(from));
    if (!own || !isFromItsMachine(own.sessionId)) return;
    if (mayFollow[own.state].includes(state)) messages.settle(own, state, reason);
    else if (state === "delivered" && !reason && messages.isUnsaved(id)) messages.markSaved(own);
  }

  private whyRefused(
    { text, isCommand, isFromAgent }: Letter & { kind: "message" },
    sessionId: string,
  ): string | undefined {
    const { store, sessions, messages } = this.parts;
    const session = sessions.get(sessionId);
    if (!session || !store.isShown(sessionId)) return "the session was removed";
    const isShell = !takesPrompts(agentOf(session));
    if (isShell && isFromAgent) return "an agent may not type into a shell";
    if ((isCommand || (isShell && !store.holdingOf(sessionId))) && !store.offers.allowsTyping)
      return "its machine takes no commands from the fleet. `muster fleet offer --typing` there allows them";
    if (messages.queue(sessionId).length >= limits.queuedMessagesPerSession) return "its queue is full";
    try {
      cleanText(text);
    } catch (error) {
      return messageOf(error);
    }
  }
}
