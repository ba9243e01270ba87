import { join } from "node:path";
import { z } from "zod";
import type { Environment } from "../../host/run";
import type { Entry, Transcript } from "../definition";
import { classify } from "../failures";
import { count, describeCall, less, timeOf, toolArguments } from "../records";
import { conversationsIn, filesMatching } from "../transcripts";

export const home = (env: Environment): string => env.QWEN_HOME || join(env.HOME ?? "", ".qwen");
const projects = (env: Environment) => join(home(env), "projects");

const part = z.object({
  text: z.string().optional(),
  thought: z.boolean().optional(),
  functionCall: z.object({ name: z.string(), args: toolArguments }).optional(),
  functionResponse: z
    .object({ response: z.object({ output: z.string().optional(), error: z.string().optional().catch(undefined) }) })
    .optional(),
});

const record = z.object({
  uuid: z.string().optional(),
  timestamp: z.string().optional(),
  model: z.string().optional(),
  type: z.string(),
  message: z.object({ parts: z.array(part) }).optional(),
  usageMetadata: z
    .object({ totalTokenCount: count, promptTokenCount: count, cachedContentTokenCount: count })
    .optional(),
  systemPayload: z
    .object({
      uiEvent: z.object({ error_message: z.string().optional(), status_code: z.number().optional() }).optional(),
    })
    .optional(),
});

function read(json: unknown): Entry[] {
  const { uuid, timestamp, model, type, message, usageMetadata, systemPayload } = record.safeParse(json).data ?? {};
  const { error_message: error, status_code: status } = systemPayload?.uiEvent ?? {};
  const at = timeOf(timestamp);
  if (error) return [{ failure: classify({ status, message: error }) }];
  const said = (message?.parts ?? []).flatMap(({ text, thought, functionCall: call, functionResponse }): Entry[] => {
    if (call) return [{ by: "tool", text: describeCall(call.name, call.args), at }];
    const { error, output = error ?? "" } = functionResponse?.response ?? {};
    if (functionResponse)
      return [{ by: "output", text: output, at, isFailed: error !== undefined || /^Exit Code: [1-9]/m.test(output) }];
    return text && !thought ? [{ by: type === "user" ? "user" : "agent", text, at }] : [];
  });
  if (!usageMetadata?.totalTokenCount) return said;
  const { totalTokenCount: total, promptTokenCount: prompt, cachedContentTokenCount: cacheRead } = usageMetadata;
  // Whether its count of output has the thoughts in it depends on the provider.
  return [
    ...said,
    {
      at,
      model,
      usage: { key: uuid ?? `${at}`, input: less(prompt, cacheRead), cacheRead, output: less(total, prompt) },
      contextTokens: total,
    },
  ];
}

export const transcript: Transcript = {
  find: (id, env) => filesMatching(projects(env), `*/chats/${id}.jsonl`)[0],
  list: async (dir, env) =>
    conversationsIn(
      filesMatching(join(projects(env), dir.replace(/[^a-zA-Z\d]/g, "-")), "chats/*.jsonl"),
      /([\w-]+)\.jsonl$/,
    ),
  all: (env) => conversationsIn(filesMatching(projects(env), "*/chats/*.jsonl"), /([\w-]+)\.jsonl$/),
  read,
};
