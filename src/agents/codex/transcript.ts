import { z } from "zod";
import type { Said } from "../definition";

const record = z.object({
  payload: z.object({
    type: z.literal("item_completed"),
    item: z.object({
      type: z.string(),
      content: z.array(z.object({ text: z.string().default("") })).default([]),
      command: z.array(z.string()).default([]),
      aggregated_output: z.string().nullish(),
    }),
  }),
});

export function readRecord(json: unknown): Said[] {
  const item = record.safeParse(json).data?.payload.item;
  const text = item?.content.map((part) => part.text).join("\n") ?? "";
  if (item?.type === "UserMessage") return [{ by: "user", text }];
  if (item?.type === "AgentMessage") return [{ by: "agent", text }];
  if (item?.type !== "CommandExecution") return [];
  return [
    { by: "tool", text: item.command.at(-1) ?? "" },
    { by: "output", text: item.aggregated_output ?? "" },
  ];
}
