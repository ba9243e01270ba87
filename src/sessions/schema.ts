import { z } from "zod";
import { limits } from "../common/limits";
import type { Status } from "../common/status";
import { argument, variableName } from "../config/schema";

export const sessionName = z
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
  args: z.array(argument).default([]),
  env: z.record(variableName, argument).default({}),
  keepAlive: z.boolean().default(false),
});

export const sessionSchema = z.object({
  id: z.string(),
  name: sessionName,
  workspaceId: z.string(),
  spec: specSchema,
  wanted: z.enum(["running", "stopped"]),
  /** The process that should be in the pane. Null asks for a new one. */
  launch: z.object({ id: z.string(), at: z.number(), hasWorked: z.boolean() }).nullable(),
  /** `isUsed` once it has had a prompt, after which only that conversation will do. */
  conversation: z.object({ id: z.string(), isUsed: z.boolean() }).nullable(),
  /** `isFailure` if it could not be launched or is no longer kept alive; `isClean` if it ended with code 0. */
  exit: z.object({ at: z.number(), reason: z.string(), isClean: z.boolean(), isFailure: z.boolean() }).nullable(),
  /** When keep-alive restarted it. */
  restarts: z.array(z.number()),
});

export type Spec = z.output<typeof specSchema>;
export type Session = z.output<typeof sessionSchema>;

/** A session as clients see it. */
export type SessionView = {
  id: string;
  name: string;
  agent: string;
  workspaceId: string;
  dir: string;
  branch: string | null;
  status: Status;
  reason: string;
  background: boolean;
  keepAlive: boolean;
  conversationId: string | null;
  pid: number | null;
  machine: string;
};
