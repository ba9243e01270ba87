import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { Environment } from "../../host/run";
import type { Entry, Transcript } from "../definition";
import { classify } from "../failures";
import { count, describeCall, less, texts, timeOf, toolArguments } from "../records";
import { conversationsIn, filesMatching, firstRecord } from "../transcripts";

export const home = (env: Environment): string => join(env.GEMINI_CLI_HOME || (env.HOME ?? ""), ".gemini");

const record = z.object({
  id: z.string().optional(),
  model: z.string().optional(),
  type: z.string(),
  timestamp: z.string().optional(),
  content: texts,
  tokens: z
    .object({ total: count, input: count, output: count, cached: count, thoughts: count, tool: count })
    .nullish(),
  toolCalls: z
    .array(
      z.object({
        name: z.string(),
        args: toolArguments,
        status: z.string().catch(""),
        result: z
          .array(z.object({ functionResponse: z.object({ response: z.object({ output: z.string() }) }) }))
          .catch([]),
        resultDisplay: z.string().catch(""),
      }),
    )
    .default([]),
});

function read(json: unknown): Entry[] {
  const { id, model, type, timestamp, content = "", tokens, toolCalls = [] } = record.safeParse(json).data ?? {};
  const at = timeOf(timestamp);
  if (type === "user")
    return !content || content.startsWith("<session_context>") ? [] : [{ by: "user", text: content, at }];
  if (type === "error" && content.startsWith("[API Error"))
    return [{ failure: classify({ status: Number(/"code": ?(\d{3})/.exec(content)?.[1]), message: content }), at }];
  if (type !== "gemini") return [];
  const tools = toolCalls.flatMap(({ name, args, status, result, resultDisplay }): Entry[] => {
    const output = result[0]?.functionResponse.response.output.replace(/\n?<\/?untrusted_context>\n?/g, "") ?? "";
    const isFailed = status === "error" || /^Exit Code: [1-9]/m.test(output);
    return [
      { by: "tool", text: describeCall(name, args), at },
      { by: "output", text: resultDisplay || output, at, isFailed },
    ];
  });
  // A message is written again once it has tool calls.
  const said: Entry[] = tools.length > 0 || !content ? tools : [{ by: "agent", text: content, at }];
  if (!tokens) return said;
  const usage = {
    key: id ?? `${at}`,
    input: less(tokens.input + tokens.tool, tokens.cached),
    cacheRead: tokens.cached,
    output: tokens.output + tokens.thoughts,
  };
  return [...said, { at, model, usage, contextTokens: tokens.total }];
}

const projectFiles = (dir: string, env: Environment, pattern: string) =>
  filesMatching(join(home(env), "tmp"), "*/.project_root")
    .filter((mark) => readFileSync(mark, "utf8").trim() === dir)
    .flatMap((mark) => filesMatching(dirname(mark), pattern));

const inputLog = z.array(z.object({ sessionId: z.string(), message: z.string(), timestamp: z.string() }));

/** The last thing entered in a process. Its log goes by the id that it started with, in whatever conversation. */
export async function lastInput(firstId: string, dir: string, env: Environment) {
  const [file] = projectFiles(dir, env, "logs.json");
  // It may be caught half written.
  const json: unknown =
    file &&
    (await Bun.file(file)
      .json()
      .catch(() => undefined));
  return inputLog.safeParse(json).data?.findLast(({ sessionId }) => sessionId === firstId);
}

const largestEmptyBytes = 256 * 1024;

/** A process that is killed before its first prompt leaves such a file, which it then refuses to resume. */
export function isEmpty(file: string): boolean {
  if (statSync(file).size > largestEmptyBytes) return false;
  const text = readFileSync(file, "utf8");
  const { values } = Bun.JSONL.parseChunk(text);
  return !text.includes('"type":"gemini"') && values.flatMap(read).length === 0;
}

const header = z.object({ sessionId: z.string(), kind: z.literal("main").optional() });

export const transcript: Transcript = {
  // Resuming makes a second file for a while, but turns go on in the first.
  find: (id, env) => filesMatching(join(home(env), "tmp"), `*/chats/session-*-${id.slice(0, 8)}.jsonl`).sort()[0],
  async list(dir, env) {
    const files = projectFiles(dir, env, "chats/session-*.jsonl").filter((file) => !isEmpty(file));
    const found = files.map(async (file) => {
      const id = header.safeParse(await firstRecord(file)).data?.sessionId;
      return id ? { id, at: statSync(file).mtimeMs } : [];
    });
    return (await Promise.all(found)).flat();
  },
  wholeId: async (file) => header.safeParse(await firstRecord(file)).data?.sessionId,
  all: (env) =>
    filesMatching(join(home(env), "tmp"), "*/.project_root").flatMap((mark) =>
      conversationsIn(filesMatching(dirname(mark), "chats/**/*.jsonl"), /([\da-f]{8})[\w-]*(?<=.)\.jsonl$/).map(
        (kept) => ({ ...kept, dir: readFileSync(mark, "utf8").trim() }),
      ),
    ),
  read,
};
