// The hook events and payloads that several agents have in common.
import { z } from "zod";
import { oneLine } from "../common/text";
import type { HookReport, LaunchRequest } from "./definition";

/** Well above the longest that the daemon holds a hook. */
export const hookTimeoutSeconds = 10;

export const commonHooks = {
  SessionStart: "lasting",
  UserPromptSubmit: "lasting",
  Stop: "lasting",
  PreToolUse: "fleeting",
  PermissionRequest: "fleeting",
  PostToolUse: "fleeting",
} as const satisfies Record<string, Parameters<LaunchRequest["hookCommand"]>[0]>;

const text = z.string().optional().catch(undefined);

const payloadSchema = z.object({
  hook_event_name: z.string(),
  // It becomes an argument and part of a file's name.
  session_id: z
    .string()
    .regex(/^\w[\w-]{7,99}$/)
    .optional()
    .catch(undefined),
  agent_id: text,
  source: text,
  prompt: text,
  error: text,
  error_details: text,
  message: text,
  status: z.number().optional().catch(undefined),
  notification_type: text,
  last_assistant_message: text,
  tool_name: text,
  tool_use_id: text,
  tool_input: z
    .object({ command: text, file_path: text, url: text, questions: z.array(z.object({ question: text })).optional() })
    .optional()
    .catch(undefined),
});
export type HookPayload = z.infer<typeof payloadSchema>;

function describeTool({ tool_name: name = "a tool", tool_input: input }: HookPayload): string {
  const subject = input?.command ?? input?.file_path ?? input?.url;
  return oneLine(input?.questions?.[0]?.question ?? (subject ? `${name}: ${subject}` : name));
}

export const toolReport = (payload: HookPayload, isStarting: boolean): HookReport => ({
  verdict: { status: "working", reason: isStarting ? describeTool(payload) : "in a turn" },
  tool: { id: payload.tool_use_id ?? "", isStarting },
  precedesDialog: isStarting,
});

export const liveStates = {
  idle: { status: "idle", reason: "ready" },
  working: { status: "working", reason: "in a turn" },
} as const;

type Readers = Record<string, (payload: HookPayload) => HookReport>;

const commonReaders: Readers = {
  // Compacting starts a session in the middle of a turn.
  SessionStart: ({ source }) => (source === "compact" ? { hasCompacted: true } : { verdict: liveStates.idle }),
  UserPromptSubmit: ({ prompt }) => ({ verdict: liveStates.working, prompt }),
  PreToolUse: (payload) => toolReport(payload, true),
  PostToolUse: (payload) => toolReport(payload, false),
  PermissionRequest: (payload) => ({
    verdict: { status: "waiting", reason: describeTool(payload) },
    precedesDialog: true,
  }),
  Stop: () => ({ verdict: { status: "idle", reason: "turn finished" }, hasEndedTurn: true }),
};

/** Makes an agent's `readHook` from the common events and its own. `isComplete` if some hook follows Esc too. */
export function hookReader(ownReaders: Readers, { isComplete = false } = {}) {
  const readers = new Map(Object.entries({ ...commonReaders, ...ownReaders }));
  return (json: unknown): HookReport | undefined => {
    const payload = payloadSchema.safeParse(json).data;
    const report = payload && readers.get(payload.hook_event_name)?.(payload);
    const live = report?.live ?? (isComplete && !report?.verdict?.failure ? report?.verdict : undefined);
    if (!payload?.agent_id) return report && { ...report, live, conversationId: payload?.session_id };
    // A subagent's dialogs open in the same pane, but its turns and conversation are its own.
    return {
      tool: report?.tool,
      precedesDialog: report?.precedesDialog,
      verdict: report?.verdict?.status === "waiting" ? report.verdict : undefined,
    };
  };
}
