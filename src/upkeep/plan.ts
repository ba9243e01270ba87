// What a refresh does about one session, and whether it may be put to sleep. Pure.
import type { Status } from "../common/status";

export type Facts = {
  status: Status;
  idleMs: number;
  hasDraft: boolean;
  hasBackgroundJobs: boolean;
  hasMessages: boolean;
  isSplit: boolean;
  /** Someone has its keyboard in a UI, or has lately. */
  isTypedIn: boolean;
  /** Started again, it would be where it is now. Not so for a shell, or a conversation that is not known. */
  canResume: boolean;
  /** Started again, it would ask which conversation to resume. */
  needsPicker: boolean;
  /** A command that was to run once, and whose effects a restart would repeat. */
  isOneOff: boolean;
};

/** Why its process must not be ended now. */
export function whyInUse(facts: Facts): string | undefined {
  if (facts.status !== "idle") return `it is ${facts.status}`;
  if (facts.hasDraft) return "it has a draft";
  if (facts.hasBackgroundJobs) return "it has a background job";
  if (facts.hasMessages) return "it has messages queued";
  if (facts.isSplit) return "its window is split";
  if (facts.isTypedIn) return "someone is typing in it";
  return facts.canResume && !facts.needsPicker ? undefined : "it could not be resumed as it is";
}

export type Refresh = { action: "leave" | "create" | "restart" | "fresh"; reason: string };

export const upToDate: Refresh = { action: "leave", reason: "it is up to date" };

/** `change` says what is out of date in the running process, if anything. */
export function refreshOf(facts: Facts, wanted: { change?: string; isOversized: boolean; minIdleMs: number }): Refresh {
  const leave = (reason: string): Refresh => ({ action: "leave", reason });
  if (facts.status === "exited" && facts.isOneOff) return leave("its command has run");
  if (facts.status === "exited")
    return facts.needsPicker
      ? leave("it would ask which conversation to resume")
      : { action: "restart", reason: "it had exited" };
  const inUse = whyInUse(facts);
  if (inUse) return leave(inUse);
  if (!wanted.change && !wanted.isOversized) return upToDate;
  if (facts.idleMs < wanted.minIdleMs) return leave("it has not been idle for long");
  return wanted.isOversized
    ? { action: "fresh", reason: "its context is past the limit" }
    : { action: "restart", reason: wanted.change ?? "" };
}
