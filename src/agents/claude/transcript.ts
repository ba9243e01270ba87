import { join } from "node:path";
import { z } from "zod";
import type { Environment } from "../../host/run";
import type { Entry, Transcript } from "../definition";
import { classify } from "../failures";
import { count, describeCall, texts, timeOf, toolArguments } from "../records";
import { conversationsIn, filesMatching } from "../transcripts";

export const home = (env: Environment): string => env.CLAUDE_CONFIG_DIR || join(env.HOME ?? "", ".claude");

const block = z.object({
  type: z.string(),
  text: z.string().optional(),
  name: z.string().optional(),
  input: toolArguments.optional(),
  content: texts.optional().catch(undefined),
  is_error: z.boolean().optional(),
});

const usageSchema = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  cache_creation: z.object({ ephemeral_1h_input_tokens: count }).nullish(),
});

const record = z.object({
  type: z.enum(["user", "assistant"]),
  timestamp: z.string().optional(),
  isMeta: z.literal(false).optional(),
  isSidechain: z.boolean().optional(),
  isApiErrorMessage: z.boolean().optional(),
  error: z.string().optional().catch(undefined),
  apiErrorStatus: z.number().optional().catch(undefined),
  message: z.object({
    id: z.string().optional(),
    model: z.string().optional(),
    content: z.union([z.array(block), z.string()]),
    usage: usageSchema.optional(),
  }),
});

function saidIn(
  { type, text, name, input, content, is_error: isFailed }: z.output<typeof block>,
  by: Entry["by"],
  at?: number,
): Entry[] {
  if (type === "tool_use") return [{ by: "tool", text: describeCall(name, input), at }];
  if (type === "tool_result" && content) return [{ by: "output", text: content, at, isFailed }];
  return text ? [{ by, text, at }] : [];
}

function read(json: unknown): Entry[] {
  // Most records are of other kinds, and a failed parse is slow.
  if (!Object(json).message) return [];
  const {
    type,
    timestamp,
    message,
    isSidechain,
    isApiErrorMessage,
    error: code,
    apiErrorStatus: status,
  } = record.safeParse(json).data ?? {};
  if (!message) return [];
  const { id: key, model, content, usage } = message;
  const [by, at] = [type === "user" ? "user" : "agent", timeOf(timestamp)] as const;
  const {
    input_tokens: input = 0,
    output_tokens: output = 0,
    cache_read_input_tokens: cacheRead = 0,
    cache_creation_input_tokens: cacheWrite = 0,
  } = usage ?? {};
  const contextTokens = input + output + cacheRead + cacheWrite;
  const cacheWriteHour = usage?.cache_creation?.ephemeral_1h_input_tokens;
  const spent =
    key && contextTokens > 0
      ? [{ at, model, usage: { key, input, output, cacheRead, cacheWrite, cacheWriteHour } }]
      : [];
  // A subagent's words and context are not the conversation's, but what it spends is.
  if (isSidechain) return spent;
  if (typeof content === "string") return [{ by, text: content, at }];
  if (isApiErrorMessage) return [{ failure: classify({ status, code, message: content[0]?.text ?? "" }) }];
  return [
    ...content.flatMap((one) => saidIn(one, by, at)),
    ...spent,
    ...(contextTokens > 0 ? [{ contextTokens }] : []),
  ];
}

// Inside a string the quotes would be escaped, so these match only the record's own fields.
const resultMark = Buffer.from('"type":"tool_result"');
const otherMarks = ['"is_error":true', '"type":"text"', '"usage":'].map((mark) => Buffer.from(mark));

export const transcript: Transcript = {
  find: (id, env) => filesMatching(join(home(env), "projects"), `*/${id}.jsonl`)[0],
  list: async (dir, env) =>
    conversationsIn(
      filesMatching(join(home(env), "projects", dir.replace(/[^a-zA-Z\d]/g, "-")), "*.jsonl"),
      /\/([\da-f-]{36})\.jsonl$/,
    ),
  all: (env) =>
    conversationsIn(
      filesMatching(join(home(env), "projects"), "*/**/*.jsonl"),
      /\/([\da-f-]{36})(?:\.jsonl$|\/subagents\/)/,
    ),
  read,
  isOnlyOutput: (line) => line.includes(resultMark) && !otherMarks.some((mark) => line.includes(mark)),
};
