// What to do next about the message at the head of a session's queue. Pure.
import type { Status } from "../common/status";
import type { Message, MessageState, Progress } from "./store";

/** A running session, as far as typing into it goes. */
export type Target = {
  launchId: string;
  status: Status;
  reason: string;
  isMidTurn: boolean;
  /** When the status, and the screen, last changed. */
  since: number;
  drawnAt: number;
  composer: "absent" | "empty" | "this message" | "other text";
  /** When the newest unfinished tool started. */
  toolStartedAt?: number;
  /** Its text runs as typed. `isReading` if the session's own program, and no command under it, has the keyboard. */
  terminal?: { isReading: boolean };
  /** Set for an agent whose dialogs cannot be held back, and which is therefore typed into only between turns. */
  unguarded?: { lastPromptAt: number };
  /** When the newest message in its queue was sent. */
  newestAt: number;
};

export type Step =
  | { do: "paste" | "submit" | "requeue" | "withdraw" | "note empty composer" }
  /** With `until`, the wait is expected to be brief. */
  | { do: "hold"; reason: string; until?: number }
  | { do: "settle"; state: Exclude<MessageState, "queued">; reason: string | null };

export const timing = {
  dialogDueMs: 1500,
  turnShowsMs: 1000,
  pasteLostMs: 3000,
  pressAgainMs: 1000,
  confirmMs: 10_000,
};
const mostTries = 3;

const hold = (reason: string, until?: number): Step => ({ do: "hold", reason, until });

/** Why no key may be sent now, whatever the message. */
function danger(target: Target, now: number): Step | undefined {
  if (target.status === "waiting") return hold([...new Set(["a dialog is open", target.reason])].join(": "));
  if (target.unguarded && target.isMidTurn) return hold("the session is working");
  if (target.unguarded) {
    const until = target.unguarded.lastPromptAt + timing.turnShowsMs;
    if (now < until) return hold("being typed", until);
  }
  if (target.toolStartedAt === undefined) return undefined;
  // An interrupted tool never reports that it has finished, so outside a turn it counts only briefly.
  const until = target.toolStartedAt + timing.dialogDueMs;
  if (target.isMidTurn) return hold("a tool is running, and may open a dialog");
  return now < until ? hold("a tool may be about to open a dialog", until) : undefined;
}

function beforeTyping({ isUrgent }: Message, target: Target, now: number): Step {
  const { status, composer, terminal } = target;
  const unsafe = danger(target, now);
  if (unsafe && (status === "waiting" || isUrgent || !target.isMidTurn)) return unsafe;
  if (status === "starting" || status === "unknown")
    return hold(`the session is ${status === "starting" ? "starting" : "in an unknown state"}`);
  if (!isUrgent) {
    if (status === "limited") return hold(`the session is limited: ${target.reason}. Send with --now to try anyway`);
    if (target.isMidTurn && !terminal?.isReading) return hold("the session is working");
    // Messages are not fed one after another into a failing agent. One sent since the failure is a retry.
    if (status === "error" && target.newestAt < target.since)
      return hold(`the last turn failed: ${target.reason}. Send a message to try again`);
  }
  // An agent's signal that it is ready can come just before it draws.
  const drawnBy = target.since + timing.pasteLostMs;
  if (composer === "absent" && !terminal)
    return hold("the agent's input box is not on the screen", now < drawnBy ? drawnBy : undefined);
  return composer === "absent" || composer === "empty" ? { do: "paste" } : hold("a draft is typed in the session");
}

function afterPaste({ pastes }: Message, { at }: Progress, target: Target, now: number): Step {
  const unsafe = danger(target, now);
  if (unsafe) return unsafe;
  if (target.composer === "this message") return { do: "submit" };
  const until = Math.max(at, target.since) + timing.pasteLostMs;
  if (now < until) return hold("being typed", until);
  if (target.composer !== "empty")
    return hold("it was pasted, but the input box shows something else. Send or clear that");
  // An agent that has drawn nothing may still have the paste in its input.
  if (target.drawnAt < at) return hold("it was pasted, but the agent is not responding");
  return pastes < mostTries
    ? { do: "requeue" }
    : { do: "settle", state: "failed", reason: `the agent dropped it ${mostTries} times` };
}

function afterSubmit({ isCommand }: Message, progress: Progress, target: Target, now: number): Step {
  const { at, presses, hasLeftComposer } = progress;
  if (target.composer === "this message") {
    const unsafe = danger(target, now);
    if (unsafe) return unsafe;
    if (now < at + timing.pressAgainMs) return hold("being typed", at + timing.pressAgainMs);
    if (presses < mostTries) return { do: "submit" };
    // An unknown command stays in the composer, where it would hold up every later message as a draft.
    if (isCommand) return { do: "withdraw" };
  } else if (isCommand) {
    return { do: "settle", state: "delivered", reason: null };
  }
  if (target.composer === "empty" && !hasLeftComposer) return { do: "note empty composer" };
  // A busy agent may confirm only when its turn ends.
  if (target.isMidTurn || target.status === "waiting") return hold("submitted, and waiting for the agent to take it");
  const until = Math.max(at, target.since) + timing.confirmMs;
  if (now < until) return hold("submitted, and waiting for the agent to confirm", until);
  return {
    do: "settle",
    state: "unconfirmed",
    reason: "it was submitted, but the agent did not confirm it. Look at the session before sending it again",
  };
}

/** `launchId` is the session's current process, which may be known before its screen is. */
export function nextStep(
  message: Message,
  session: { launchId?: string; whyNoTarget: string },
  target: Target | undefined,
  now: number,
): Step {
  const { progress } = message;
  if (progress && progress.launchId !== session.launchId) {
    if (progress.step === "pasted") return { do: "requeue" };
    if (message.isCommand) return { do: "settle", state: "delivered", reason: null };
    return {
      do: "settle",
      state: "unconfirmed",
      reason: "the agent ended before it confirmed. Look at the session before sending it again",
    };
  }
  if (!target) return hold(session.whyNoTarget);
  if (!progress) return beforeTyping(message, target, now);
  return (progress.step === "pasted" ? afterPaste : afterSubmit)(message, progress, target, now);
}
