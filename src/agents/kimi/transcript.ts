import { basename, join } from "node:path";
import { z } from "zod";
import type { Environment } from "../../host/run";
import type { Entry, Transcript } from "../definition";
import { classify } from "../failures";
import { count, describeCall, milliseconds, texts, toolArguments } from "../records";
import { conversationsIn, filesMatching } from "../transcripts";

export const home = (env: Environment): string => env.KIMI_CODE_HOME || join(env.HOME ?? "", ".kimi-code");

/** The name under which Kimi Code files a working folder. */
export function folderKey(dir: string): string {
  const trimmed = (text: string) => text.replace(/^-+|-+$/g, "");
  const slug = trimmed(
    trimmed(
      basename(dir)
        .toLowerCase()
        .replace(/[^a-z\d._-]+/g, "-"),
    ).slice(0, 40),
  );
  return `wd_${/^\.{0,2}$/.test(slug) ? "workspace" : slug}_${Bun.SHA256.hash(dir, "hex").slice(0, 12)}`;
}

const record = z.object({
  type: z.string(),
  time: milliseconds,
  input: texts.optional(),
  tokens: count.optional(),
  agentId: z.string().optional(),
  model: z.string().optional(),
  usage: z.object({ inputOther: count, output: count, inputCacheRead: count, inputCacheCreation: count }).optional(),
  error: z
    .object({
      code: z.string(),
      message: z.string(),
      details: z.object({ statusCode: z.number().nullish() }).optional(),
    })
    .optional(),
  event: z
    .object({
      part: z.object({ text: z.string().optional() }).optional(),
      name: z.string().optional(),
      args: toolArguments.optional(),
      result: z.object({ output: z.string().catch(""), isError: z.boolean().optional() }).optional(),
    })
    .optional(),
});

function read(json: unknown): Entry[] {
  const { type, time: at, input, tokens, agentId, model, usage, error, event } = record.safeParse(json).data ?? {};
  // The record of usage has only the model's alias.
  if (type === "llm.request") return [{ model }];
  if (type === "usage.record" && usage) {
    const { inputOther, output, inputCacheRead: cacheRead, inputCacheCreation: cacheWrite } = usage;
    return [
      { at, usage: { key: JSON.stringify([at, agentId, usage]), input: inputOther, output, cacheRead, cacheWrite } },
    ];
  }
  if (type === "turn.prompt") return [{ by: "user", text: input ?? "", at }];
  if (type === "token_counting.turn_recorded" && tokens) return [{ contextTokens: tokens }];
  if (type === "turn.ended" && error)
    return [{ failure: classify({ ...error, status: error.details?.statusCode }), at }];
  if (event?.part?.text) return [{ by: "agent", text: event.part.text, at }];
  if (event?.args) return [{ by: "tool", text: describeCall(event.name, event.args), at }];
  return event?.result ? [{ by: "output", text: event.result.output, isFailed: event.result.isError, at }] : [];
}

export const transcript: Transcript = {
  find: (id, env) => filesMatching(join(home(env), "sessions"), `*/${id}/agents/main/wire.jsonl`)[0],
  list: async (dir, env) =>
    conversationsIn(
      filesMatching(join(home(env), "sessions", folderKey(dir)), "*/agents/main/wire.jsonl"),
      /([\w-]+)\/agents\/main/,
    ),
  all: (env) =>
    conversationsIn(
      filesMatching(join(home(env), "sessions"), "*/*/agents/*/wire.jsonl"),
      /([\w-]+)\/agents\/[^/]+\/wire/,
    ),
  read,
};
