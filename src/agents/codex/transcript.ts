import { join } from "node:path";
import { z } from "zod";
import type { Environment } from "../../host/run";
import type { Entry, Transcript, Usage } from "../definition";
import { classify } from "../failures";
import { count, less, timeOf } from "../records";
import { conversationsIn, filesMatching, firstRecord } from "../transcripts";

export const home = (env: Environment): string => env.CODEX_HOME || join(env.HOME ?? "", ".codex");

const item = z.object({
  type: z.string(),
  content: z.array(z.object({ text: z.string().default("") })).default([]),
  command: z.array(z.string()).default([]),
  aggregated_output: z.string().nullish(),
  exit_code: z.number().nullish(),
});

const tokens = z.object({
  input_tokens: count,
  cached_input_tokens: count,
  cache_write_input_tokens: count,
  output_tokens: count,
  total_tokens: count,
});

const record = z.object({
  timestamp: z.string().optional(),
  payload: z.object({
    type: z.string().optional(),
    model: z.string().optional(),
    response_id: z.string().optional(),
    usage: tokens.optional(),
    item: item.optional(),
    info: z.object({ last_token_usage: tokens, total_token_usage: tokens.optional() }).nullish(),
    error: z.object({ message: z.string(), codex_error_info: z.unknown() }).nullish(),
  }),
});

function usageOf(key: string, spent: z.output<typeof tokens>): Usage {
  const {
    input_tokens: all,
    cached_input_tokens: cacheRead,
    cache_write_input_tokens: cacheWrite,
    output_tokens: output,
  } = spent;
  return { key, input: less(all, cacheRead + cacheWrite), cacheRead, cacheWrite, output };
}

function read(json: unknown): Entry[] {
  const kind = Object(json).type;
  if (kind !== "event_msg" && kind !== "turn_context" && kind !== "token_usage_record") return [];
  const { timestamp, payload } = record.safeParse(json).data ?? {};
  const { type, model, response_id: id, usage, item, info, error } = payload ?? {};
  const at = timeOf(timestamp);
  if (kind !== "event_msg") return [{ at, model, usage: usage && usageOf(id ?? `${at}`, usage) }];
  if (info) {
    // Older versions have only this record. It has no id, and is written again with the same running totals.
    const spent = usageOf(JSON.stringify(info), info.last_token_usage);
    return [{ at, contextTokens: info.last_token_usage.total_tokens, usage: { ...spent, isFallback: true } }];
  }
  if (error) {
    const code = JSON.stringify(error.codex_error_info ?? "");
    return [
      {
        failure: classify({ status: Number(/"http_status_code":(\d+)/.exec(code)?.[1]), code, message: error.message }),
      },
    ];
  }
  if (type !== "item_completed" || !item) return [];
  const text = item.content.map((part) => part.text).join("\n");
  if (item.type === "UserMessage") return [{ by: "user", text, at }];
  if (item.type === "AgentMessage") return [{ by: "agent", text, at }];
  if (item.type !== "CommandExecution") return [];
  return [
    { by: "tool", text: item.command.at(-1) ?? "", at },
    { by: "output", text: item.aggregated_output ?? "", at, isFailed: Boolean(item.exit_code) },
  ];
}

// A subagent's source is an object.
const header = z.object({ payload: z.object({ cwd: z.string(), source: z.string().optional() }) });
// Only a file's first line says which folder it is of, so only the newest are opened.
const mostListed = 500;

export const transcript: Transcript = {
  find: (id, env) => filesMatching(join(home(env), "sessions"), `*/*/*/rollout-*-${id}.jsonl*`)[0],
  async list(dir, env) {
    const files = filesMatching(join(home(env), "sessions"), "*/*/*/rollout-*.jsonl")
      .sort()
      .slice(-mostListed);
    const ours: string[] = [];
    for (const file of files) if (header.safeParse(await firstRecord(file)).data?.payload.cwd === dir) ours.push(file);
    return conversationsIn(ours, /([\da-f-]{36})\.jsonl$/);
  },
  all: (env) =>
    conversationsIn(
      ["sessions", "archived_sessions"].flatMap((dir) => filesMatching(join(home(env), dir), "**/rollout-*.jsonl")),
      /([\da-f-]{36})\.jsonl$/,
    ),
  read,
};
