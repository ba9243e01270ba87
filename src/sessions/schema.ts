import { z } from "zod";
import type { Failure } from "../agents/failures";
import { startModes } from "../common/choices";
import { grants } from "../common/guard";
import { limits } from "../common/limits";
import type { PullSummary } from "../common/pulls";
import type { Status } from "../common/status";
import { argument, variableName } from "../config/values";

export const printableName = z
  .string()
  .trim()
  .min(1, "must not be empty")
  .max(limits.nameLength, `must be at most ${limits.nameLength} characters`)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "must be printable text on one line")
  .normalize();

const optionValue = argument.regex(/^[^-]/, "must not be empty or start with a dash");

/** What the user asked for. Every launch replays it. */
export const specSchema = z.object({
  agent: z.string(),
  model: optionValue.optional(),
  effort: optionValue.optional(),
  autocompact: optionValue.optional(),
  /** Names from `[agents.NAME.options]`. */
  options: z.array(z.string().toLowerCase()).default([]),
  /** The conversation that its own starts as a copy of. */
  forkOf: z.string().optional(),
  args: z.array(argument).default([]),
  env: z.record(variableName, argument).default({}),
  keepAlive: z.boolean().default(false),
  /** Counts only for a launch that has no conversation to go back to. */
  start: z.enum(startModes).default("new"),
  autoApprove: z.boolean().default(false),
  /** All that it may do. Its tool calls are held to this, and it starts without credentials. */
  guard: z.object({ may: z.array(z.enum(grants)), role: z.enum(["orchestrator", "rehearsal"]).optional() }).optional(),
});

export const sessionSchema = z.object({
  id: z.string(),
  name: printableName,
  workspaceId: z.string(),
  spec: specSchema,
  /** Changes that the next restart makes. `isFresh` if they leave the conversation behind. */
  next: z.object({ spec: specSchema, dir: z.string(), isFresh: z.boolean() }).nullable(),
  isUnread: z.boolean(),
  wanted: z.enum(["running", "stopped", "asleep"]),
  /** The process that should be in the pane. Null asks for a new one. */
  launch: z
    .object({
      id: z.string(),
      at: z.number(),
      hasWorked: z.boolean(),
      workedAt: z.number().optional(),
      signature: z.string(),
      wiring: z.string().optional(),
      version: z.string().optional(),
    })
    .nullable(),
  /** `isUsed` once it has had a prompt, after which only that conversation will do. */
  conversation: z.object({ id: z.string(), isUsed: z.boolean() }).nullable(),
  /** `isFailure` if it could not be launched or is no longer kept alive; `isClean` if it ended with code 0. */
  exit: z
    .object({
      at: z.number(),
      reason: z.string(),
      isClean: z.boolean(),
      isSignalled: z.boolean(),
      isFailure: z.boolean(),
    })
    .nullable(),
  /** When keep-alive restarted it. */
  restarts: z.array(z.number()),
});

export type Spec = z.output<typeof specSchema>;
export type Session = z.output<typeof sessionSchema>;

/** The exit of a session that could not be launched. */
export const failedExit = (reason: string): Session["exit"] => ({
  at: Date.now(),
  reason,
  isClean: false,
  isSignalled: false,
  isFailure: true,
});

/** What other features know of a session's workspace. */
export type WorkspaceNotes = {
  branch: string | null;
  pull: PullSummary | null;
  /** The sessions whose changes would conflict with this one's, if both were merged. */
  conflictsWith: { name: string; files: string[] }[];
};

/** A session as clients see it. */
export type SessionView = WorkspaceNotes & {
  id: string;
  name: string;
  agent: string;
  workspaceId: string;
  dir: string;
  status: Status;
  reason: string;
  /** When it took this status, in milliseconds, if that is known. */
  since: number | null;
  /** An operation that is under way, such as "restarting". */
  doing: string | null;
  unread: boolean;
  /** It has changes that wait for a restart. */
  modified: boolean;
  background: boolean;
  /** The size of its conversation, as of the last turn. */
  contextTokens: number | null;
  /** Why it is limited or in error, if a request failed. */
  failure: Failure | null;
  keepAlive: boolean;
  conversationId: string | null;
  pid: number | null;
  /** The server that holds it, in a tmux session named for its id. */
  tmuxSocket: string | null;
  machine: string;
  /** Set if that is another machine. It has no request if it was started there by hand. */
  remote?: { request: string | null; allowsTyping: boolean; isDelivering: boolean };
};
