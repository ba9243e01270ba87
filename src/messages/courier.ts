import { agentOf } from "../agents/registry";
import { Timers, Topic } from "../common/async";
import { essence } from "../common/text";
import type { Log } from "../host/log";
import { isInForeground } from "../host/processes";
import { lineLimit, readsWholeLines } from "../host/terminal";
import { isElsewhere } from "../sessions/directory";
import type { Monitor } from "../sessions/monitor";
import type { SessionStore } from "../sessions/store";
import type { Tracker } from "../sessions/tracker";
import type { SessionViews } from "../sessions/views";
import { TmuxGone, unlessTmuxGone } from "../tmux/control";
import type { Panes } from "../tmux/panes";
import { Handovers } from "./handovers";
import { nextStep, type Step, type Target, timing } from "./plan";
import type { Message, MessageStore, Progress } from "./store";
import { composerHolds, promptHolds, textToType } from "./text";

type Parts = {
  messages: MessageStore;
  sessions: SessionStore;
  views: SessionViews;
  monitor: Monitor;
  panes: Panes;
  log: Log;
};

/** The head of a queue, with what is costly to work out for a long text. */
type Head = { message: Message; typed: string; essence: string; newestAt: number; queuedAt: number };

const personPauseSeconds = 2;
const retryMs = 1000;
const echoMs = 300;
const lateReceipts = 5;

/** Types each session's messages into it, one at a time. */
export class Courier {
  /** Something about a queue has changed, or been looked at again. */
  readonly changed = new Topic();
  private readonly heads = new Map<string, Head>();
  private readonly beingTypedIn = new Set<string>();
  private readonly running = new Set<string>();
  private readonly stale = new Set<string>();
  private readonly timers = new Timers();

  private readonly handovers: Handovers;

  constructor(private readonly parts: Parts) {
    this.handovers = new Handovers(parts);
  }

  /** Loads the queues. Nothing is typed until a session is being watched. */
  start(): void {
    const { messages, monitor, views } = this.parts;
    this.handovers.start();
    messages.changed.on((id) => this.load(id));
    for (const topic of [monitor.changed, views.changed]) topic.on((id) => this.wake(id));
    monitor.prompted.on((prompt) => this.confirm(prompt));
    for (const id of messages.sessionsWithQueues()) this.load(id);
  }

  /** Why a queued message has not arrived yet. */
  whyHeld({ id, sessionId }: { id: string; sessionId: string }): string {
    const head = this.heads.get(sessionId);
    const step = head && this.decide(head);
    const held = step?.do === "hold" ? step.reason : undefined;
    if (head?.message.id !== id) return `behind another message${held ? `; ${held}` : ""}`;
    return held ?? (this.beingTypedIn.has(sessionId) ? "someone is typing in the session" : "being typed");
  }

  /** The first message of each queue, and when it was sent. */
  heldHeads(): { message: Message; queuedAt: number }[] {
    return [...this.heads.values()];
  }

  /** A message is on its way in, so an idle session is not done. */
  isDelivering(sessionId: string): boolean {
    if (isElsewhere(sessionId)) return this.parts.messages.queue(sessionId).length > 0;
    const head = this.heads.get(sessionId);
    const step = head && this.decide(head);
    return step !== undefined && (step.do !== "hold" || step.until !== undefined);
  }

  private load(sessionId: string): void {
    const { messages, sessions } = this.parts;
    // The fleet carries those for other machines.
    const message = isElsewhere(sessionId) ? undefined : messages.next(sessionId);
    const session = sessions.get(sessionId);
    const known = this.heads.get(sessionId);
    if (message) {
      const typed = session ? textToType(message, agentOf(session).input) : message.text;
      const { newestAt } = messages.queue(sessionId);
      this.heads.set(sessionId, {
        message,
        typed,
        newestAt,
        queuedAt: Date.parse(messages.receipt(message.id)?.queuedAt ?? ""),
        essence: known?.typed === typed ? known.essence : essence(typed),
      });
      this.wake(sessionId);
    } else {
      this.heads.delete(sessionId);
    }
    this.changed.emit();
  }

  private confirm({ sessionId, prompt, at }: { sessionId: string; prompt: string; at: number }): void {
    const { messages, sessions } = this.parts;
    const typed = [this.heads.get(sessionId)?.message].filter((message) => message?.progress);
    const late = messages.receipts(["unconfirmed"], sessionId, lateReceipts).map(({ id }) => messages.get(id));
    const confirmed = [...typed, ...late].find(
      (message) =>
        message?.progress &&
        message.progress.startedAt <= at &&
        promptHolds(prompt, message.text, { isLate: late.includes(message) }),
    );
    if (!confirmed?.progress) return;
    if (late.includes(confirmed)) {
      // It may have been submitted after a restart, and is then the new process's to save.
      confirmed.progress.launchId = sessions.get(sessionId)?.launch?.id ?? "";
      messages.advance(confirmed, confirmed.progress);
    }
    this.handovers.add(confirmed);
  }

  private wake(sessionId: string): void {
    if (!this.heads.has(sessionId)) return;
    this.stale.add(sessionId);
    if (this.running.has(sessionId)) return;
    this.running.add(sessionId);
    queueMicrotask(async () => {
      try {
        while (this.stale.delete(sessionId)) await this.attend(sessionId);
      } catch (error) {
        unlessTmuxGone(this.parts.log.failure(`delivering to ${sessionId}`))(error);
        this.wakeIn(sessionId, retryMs);
      }
      this.running.delete(sessionId);
      this.changed.emit();
    });
  }

  private target(tracker: Tracker, head: Head): Target {
    const { agent, pane, reading, since, drawnAt, tools } = tracker;
    const { input } = agent;
    const isFirst = input.kind === "composer" && input.loadsMs && !tracker.typedAt && !head.message.progress;
    const loadedAt = isFirst ? drawnAt + (input.loadsMs ?? 0) : 0;
    const text = reading.composer?.text;
    const { progress, isCommand } = head.message;
    const isOurs =
      text &&
      progress &&
      input.kind === "composer" &&
      composerHolds(text, { isCommand, essence: head.essence }, progress.hasLeftComposer ? undefined : input.collapsed);
    return {
      ...reading,
      launchId: pane.launch,
      since,
      drawnAt,
      composer: text === undefined ? "absent" : text === "" ? "empty" : isOurs ? "this message" : "other text",
      toolStartedAt: tools.size > 0 ? Math.max(...tools.values()) : undefined,
      terminal: input.kind === "terminal" ? { isReading: !input.isAgent && isInForeground(pane.pid) } : undefined,
      // A turn that has just begun may not show yet.
      unguarded: (input.kind === "composer" ? !input.isSafeMidTurn : input.isAgent)
        ? { lastPromptAt: Math.max(tracker.promptedAt, tracker.typedAt, loadedAt) }
        : undefined,
      newestAt: head.newestAt,
    };
  }

  private decide(head: Head): Step {
    const { sessions, monitor, views } = this.parts;
    const session = sessions.get(head.message.sessionId);
    if (!session) return { do: "settle", state: "failed", reason: "the session was removed" };
    const tracker = monitor.tracker(session.id);
    const isRunning = session.wanted === "running" && !session.exit;
    const whyNoTarget = isRunning
      ? `the session is ${views.of(session).reason.replace("starting up", "starting")}`
      : "the session is not running. Restart it";
    const target = tracker?.screen ? this.target(tracker, head) : undefined;
    return nextStep(
      head.message,
      { launchId: isRunning ? session.launch?.id : undefined, whyNoTarget },
      target,
      Date.now(),
    );
  }

  private async attend(sessionId: string): Promise<void> {
    const { messages, monitor } = this.parts;
    const head = this.heads.get(sessionId);
    if (!head) return;
    const { message } = head;
    const tracker = monitor.tracker(sessionId);
    if (tracker?.agent.input.kind === "terminal" && message.progress?.launchId === tracker.pane.launch)
      return this.recover(message, tracker);

    const step = this.decide(head);
    if (step.do === "hold") return step.until ? this.wakeIn(sessionId, step.until - Date.now() + 1) : undefined;
    if (step.do === "settle") return messages.settle(message, step.state, step.reason);
    if (step.do === "withdraw" && tracker) {
      await this.parts.panes.press(tracker.pane, "C-e", "C-u");
      return messages.settle(message, "failed", "the agent did not accept the command. Check its spelling");
    }
    if (step.do === "requeue") return messages.advance(message, null);
    if (step.do === "note empty composer" && message.progress)
      return messages.advance(message, { ...message.progress, hasLeftComposer: true });
    if (tracker && step.do === "paste" && (await this.isPersonTyping(tracker))) {
      this.beingTypedIn.add(sessionId);
      return this.wakeIn(sessionId, retryMs / 4);
    }
    this.beingTypedIn.delete(sessionId);
    await monitor.withDialogsHeld(sessionId, () => this.type(message));
    this.stale.add(sessionId);
  }

  private wakeIn(sessionId: string, delayMs: number): void {
    this.timers.set(sessionId, delayMs, () => this.wake(sessionId));
  }

  /** Keys that a person has just pressed may not be on the screen yet. tmux counts whole seconds. */
  private async isPersonTyping({ pane }: Tracker): Promise<boolean> {
    const lastKey = await this.parts.panes.describe(pane, "#{?session_attached,#{session_activity},0}");
    return Math.floor(Date.now() / 1000) - Number(lastKey) < personPauseSeconds;
  }

  /** Pastes and submits, looking at the screen afresh before each. */
  private async type({ id, sessionId }: Message): Promise<void> {
    const { monitor, panes, messages } = this.parts;
    const current = () => [this.heads.get(sessionId)].find((head) => head?.message.id === id);
    const until = (isDone: (tracker: Tracker, head: Head) => boolean, timeoutMs: number) =>
      monitor.changed.until(
        () => {
          const [tracker, head] = [monitor.tracker(sessionId), current()];
          return !tracker || !head || isDone(tracker, head);
        },
        { timeoutMs },
      );
    const showsMessage = (tracker: Tracker, head: Head) => this.target(tracker, head).composer === "this message";

    for (const wanted of ["paste", "submit"] as const) {
      const tracker = await monitor.look(sessionId);
      if (!tracker) throw new TmuxGone("could not see the screen");
      const head = current();
      if (!head || this.decide(head).do !== wanted) continue;
      const { message, typed } = head;
      const { input } = tracker.agent;
      if (input.kind === "terminal") return this.typeIntoTerminal(head, tracker);
      messages.advance(message, progressOf(message, wanted === "paste" ? "pasted" : "submitted", tracker));
      if (wanted === "paste") {
        await panes.paste(tracker.pane, typed);
        await until((now, head) => showsMessage(now, head) || now.reading.status === "waiting", timing.pasteLostMs);
        if (input.settleMs) await Bun.sleep(input.settleMs);
      } else {
        Object.assign(tracker, { lastTyped: typed.slice(-400), typedAt: Date.now() });
        await panes.press(tracker.pane, input.submitKey);
        await until((now, head) => !showsMessage(now, head), timing.pressAgainMs);
      }
    }
  }

  private async typeIntoTerminal({ message, typed }: Head, tracker: Tracker): Promise<void> {
    const { panes, messages, monitor } = this.parts;
    const isTooLong = typed.split("\n").some((line) => Buffer.byteLength(line) > lineLimit);
    if (isTooLong && (await readsWholeLines(await panes.describe(tracker.pane, "#{pane_tty}")))) {
      return messages.settle(
        message,
        "failed",
        `this program's terminal cuts a line after ${lineLimit} bytes. Send shorter lines`,
      );
    }
    const before = tracker.screen;
    messages.advance(message, progressOf(message, "submitted", tracker));
    tracker.typedAt = Date.now();
    await panes.pasteAndPress(tracker.pane, typed, "Enter", message.id);
    // The receipt waits for the status to show what the text started.
    await monitor.changed.until(() => tracker.screen !== before && !tracker.reading.composer?.text, {
      timeoutMs: echoMs,
    });
    // If tmux has gone meanwhile, the program may have gone with it, and the text be unread.
    if (tracker.pane.server.isConnected) messages.settle(message, "delivered");
  }

  /** The daemon ended, or lost tmux, while typing into a terminal. The pane's mark says whether tmux got the text. */
  private async recover(message: Message, { pane }: Tracker): Promise<void> {
    const { panes, messages } = this.parts;
    if ((await panes.lastMark(pane)) === message.id) messages.settle(message, "delivered");
    else messages.advance(message, null);
  }
}

function progressOf({ progress }: Message, step: Progress["step"], { pane, reading }: Tracker): Progress {
  const at = Date.now();
  const presses = (progress?.presses ?? 0) + (step === "submitted" ? 1 : 0);
  return {
    step,
    launchId: pane.launch,
    startedAt: progress?.startedAt ?? at,
    at,
    presses,
    wasMidTurn: reading.isMidTurn,
  };
}
