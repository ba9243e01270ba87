import type { Failure } from "../agents/failures";
import { agentOf, takesPrompts } from "../agents/registry";
import { type Signal, Timers, Turns } from "../common/async";
import { MusterError } from "../common/errors";
import { oneLine, plural, shortId } from "../common/text";
import type { LiveConfig } from "../config/live";
import type { Courier } from "../messages/courier";
import type { MessageStore } from "../messages/store";
import type { Lifecycle } from "../sessions/lifecycle";
import type { Monitor } from "../sessions/monitor";
import type { Session } from "../sessions/schema";
import type { SessionStore } from "../sessions/store";
import type { SessionViews } from "../sessions/views";
import type { EventLog } from "../store/events";
import type { Panes } from "../tmux/panes";
import { pickChoice } from "./choices";
import { answerDialog, changedDialog, dialogOf } from "./dialogs";
import type { Outages } from "./outages";

type Parts = {
  config: LiveConfig;
  events: EventLog;
  panes: Panes;
  sessions: SessionStore;
  views: SessionViews;
  monitor: Monitor;
  lifecycle: Lifecycle;
  messages: MessageStore;
  courier: Courier;
  outages: Outages;
};

export type InboxEntry = {
  id: string;
  kind: "dialog" | "message" | "alert" | "proposal";
  /** For what belongs to no session, the name of its job or server, and an empty id. */
  session: string;
  sessionId: string;
  text: string;
  /** A dialog as it is drawn, or exactly what is proposed. */
  detail: string;
  choices: string[];
  /** The ledger item that a proposal is about. */
  item?: string;
  /** It is on another machine, which gives its words and choices once a person lists the inbox. */
  isUnopened?: boolean;
};

export type Answerable = InboxEntry & { act(choice: number): unknown };

/** Another feature's entries. */
export type InboxSource = { changed: Signal; entries(): Answerable[]; open?(): Promise<void> };

const headlines: Record<Failure["kind"], string> = {
  login: "cannot log in. Log in again in one of its sessions",
  limit: "has hit a rate or usage limit",
  overload: "is failing or overloaded",
  network: "cannot reach its service",
  other: "has failed",
};

/** A command in a shell often fails, and a session that is kept alive comes back by itself. */
function hasCrashed(session: Session): boolean {
  return (
    takesPrompts(agentOf(session)) &&
    session.wanted === "running" &&
    session.exit?.isClean === false &&
    !session.spec.keepAlive
  );
}

const settleMs = 20;
const drawingMs = 300;
const slowDrawingMs = 3000;

/** Everything that waits for the user. It is worked out from how things stand, so it is never out of date. */
export class Inbox {
  private shown: InboxEntry[] = [];
  private readonly sources: InboxSource[] = [];
  private readonly troubled = new Set<string>();
  private readonly timers = new Timers();
  private readonly turns = new Turns();

  constructor(private readonly parts: Parts) {
    const { views, monitor, sessions, courier, config } = parts;
    const publishSoon = () => this.publishSoon();
    views.changed.on((id) => {
      const session = sessions.get(id);
      const wasTroubled = this.troubled.has(id);
      if (session && (hasCrashed(session) || ["waiting", "error", "limited"].includes(views.of(session).status)))
        this.troubled.add(id);
      else this.troubled.delete(id);
      if (wasTroubled || this.troubled.has(id)) publishSoon();
    });
    monitor.changed.on((id) => this.troubled.has(id) && publishSoon());
    for (const topic of [courier.changed, config.changed]) topic.on(publishSoon);
  }

  add(source: InboxSource): void {
    this.sources.push(source);
    source.changed.on(() => this.publishSoon());
  }

  entries(): InboxEntry[] {
    return this.answerable().map(({ act: _, ...entry }) => entry);
  }

  /** A signal can come before its dialog is drawn, so one that has only just opened is given time to show its choices. */
  async settledEntries(): Promise<InboxEntry[]> {
    const { monitor } = this.parts;
    const opening = [...this.troubled].filter((id) => Date.now() - (monitor.tracker(id)?.since ?? 0) < drawingMs);
    if (opening.length > 0) await Bun.sleep(drawingMs).then(() => Promise.all(opening.map((id) => monitor.look(id))));
    await Promise.all([...this.troubled].map((id) => this.untilDrawn(id)));
    return this.entries();
  }

  private untilDrawn(sessionId: string): Promise<boolean> {
    const { monitor } = this.parts;
    const timeoutMs = (monitor.tracker(sessionId)?.since ?? 0) + slowDrawingMs - Date.now();
    const isDrawn = () => {
      const tracker = monitor.tracker(sessionId);
      return timeoutMs <= 0 || tracker?.agent.input.kind !== "composer" || dialogOf(tracker)?.choices.length !== 0;
    };
    return monitor.changed.until(isDrawn, { timeoutMs });
  }

  /** A person is looking. */
  async open(): Promise<void> {
    await Promise.all(this.sources.map((source) => source.open?.()));
  }

  /** One at a time, so that of two answers to one dialog the second is refused. */
  answer(
    id: string,
    wanted: string,
    { dryRun = false } = {},
  ): Promise<Pick<InboxEntry, "id" | "kind" | "session" | "text"> & { choice: string }> {
    return this.turns.take(id, async () => {
      const find = () => this.answerable().find((candidate) => candidate.id === id);
      if (find()?.isUnopened) await this.open();
      const entry = find();
      if (!entry && !id.startsWith("d-"))
        throw new MusterError(
          `${oneLine(id)} is not in the inbox, or no longer, so nothing was done. \`muster inbox\` shows what is.`,
        );
      if (!entry) throw changedDialog();
      const index = pickChoice(entry.choices, wanted);
      const answered = {
        id,
        kind: entry.kind,
        session: entry.session,
        text: entry.text,
        choice: entry.choices[index] ?? "",
      };
      if (dryRun) return answered;
      await entry.act(index);
      this.parts.events.commit({ type: "inbox.answered", ...answered, sessionId: entry.sessionId });
      return answered;
    });
  }

  private publishSoon(): void {
    this.timers.ensure("publish", settleMs, () => this.publish());
  }

  private publish(): void {
    const entries = this.entries();
    if (Bun.deepEquals(entries, this.shown)) return;
    this.shown = entries;
    this.parts.events.broadcast({ type: "inbox", entries });
  }

  private answerable(): Answerable[] {
    return [
      ...[...this.troubled].flatMap((id) => this.trouble(id)),
      ...this.outages(),
      ...this.heldMessages(),
      ...this.sources.flatMap((source) => source.entries()),
    ];
  }

  private about(sessionId: string) {
    return { sessionId, session: this.parts.sessions.get(sessionId)?.name ?? "", detail: "" };
  }

  private trouble(sessionId: string): Answerable[] {
    const { sessions, views, monitor, lifecycle } = this.parts;
    const session = sessions.require(sessionId);
    const { status, reason: text, failure } = views.of(session);
    const tracker = monitor.tracker(sessionId);
    const dialog = tracker && dialogOf(tracker);
    const about = { ...this.about(sessionId), text };
    if (dialog) {
      const { id, choices, detail } = dialog;
      return [
        {
          id,
          kind: "dialog",
          ...about,
          detail,
          choices,
          act: (choice) => answerDialog(this.parts, { sessionId, id, choice }),
        },
      ];
    }
    if (status === "waiting" || (failure && failure.kind !== "other")) return [];
    const choices = session.exit ? ["restart"] : [];
    return [
      { id: shortId("a", sessionId, text), kind: "alert", ...about, choices, act: () => lifecycle.restart(session) },
    ];
  }

  private outages(): Answerable[] {
    const { outages } = this.parts;
    return outages.all().map(({ agent, failure, sessionIds }) => {
      const until = failure.resetsAt
        ? ` until ${new Date(failure.resetsAt).toLocaleString("en-GB", { weekday: "short", hour: "2-digit", minute: "2-digit" })}`
        : "";
      return {
        id: shortId("a", agent, failure.kind),
        kind: "alert",
        ...this.about(sessionIds[0] ?? ""),
        text: `${agent} ${headlines[failure.kind]}${until}. It holds up ${plural(sessionIds.length, "session")}: ${failure.message}`,
        choices: ["retry"],
        act: () => sessionIds.map((id) => outages.resume(id)),
      };
    });
  }

  /** A message that only waits its turn, or for something that is in the inbox already, is not listed. */
  private heldMessages(): Answerable[] {
    const { courier, messages, monitor, config } = this.parts;
    const heads = courier.heldHeads().filter(({ message }) => !this.troubled.has(message.sessionId));
    const patienceMs = heads.length > 0 ? config.current().held_message_minutes * 60_000 : 0;
    let soonestMs = Number.POSITIVE_INFINITY;
    const entries = heads.flatMap(({ message, queuedAt }): Answerable[] => {
      const tracker = monitor.tracker(message.sessionId);
      if (tracker?.reading.isMidTurn || message.progress?.step === "submitted") return [];
      const leftMs = Math.max(queuedAt, tracker?.since ?? 0) + patienceMs - Date.now();
      if (leftMs > 0) soonestMs = Math.min(soonestMs, leftMs);
      if (leftMs > 0) return [];
      const text = `The message "${oneLine(message.text, 60)}" is held: ${courier.whyHeld(message)}`;
      const act = () => messages.settle(message, "failed", "cancelled");
      return [{ id: message.id, kind: "message", ...this.about(message.sessionId), text, choices: ["cancel"], act }];
    });
    if (Number.isFinite(soonestMs)) this.timers.set("held", soonestMs + 1, () => this.publish());
    return entries;
  }
}
