import { z } from "zod";
import type { Said } from "../definition";

const texts = z.union([
  z.string(),
  z.array(z.object({ text: z.string().default("") })).transform((parts) => parts.map(({ text }) => text).join("\n")),
]);

const block = z.object({
  type: z.string(),
  text: z.string().optional(),
  name: z.string().optional(),
  input: z.record(z.string(), z.unknown()).optional(),
  content: texts.optional().catch(undefined),
});

const record = z.object({
  type: z.enum(["user", "assistant"]),
  isMeta: z.literal(false).optional(),
  isSidechain: z.literal(false).optional(),
  message: z.object({ content: z.union([z.string(), z.array(block)]) }),
});

export function readRecord(json: unknown): Said[] {
  const { type, message } = record.safeParse(json).data ?? {};
  const by = type === "user" ? "user" : "agent";
  if (typeof message?.content === "string") return [{ by, text: message.content }];
  return (message?.content ?? []).flatMap(({ type, text, name, input, content }): Said[] => {
    if (type === "tool_use")
      return [{ by: "tool", text: `${name}: ${input?.command ?? input?.file_path ?? JSON.stringify(input)}` }];
    if (type === "tool_result" && content) return [{ by: "output", text: content }];
    return text ? [{ by, text }] : [];
  });
}
