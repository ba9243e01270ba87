// The parts that agents' transcript records have in common. A damaged number is dropped, and the rest of its record kept.
import { z } from "zod";

/** Of tokens. */
export const count = z.number().int().min(0).max(1e12).catch(0);

/** What is left of a count that includes others. */
export const less = (all: number, included: number): number => Math.max(all - included, 0);

const latest = Date.UTC(9999, 0);
const plausible = (at: number) => (at > 0 && at < latest ? at : undefined);

export const milliseconds = z.number().transform(plausible).optional();
export const timeOf = (timestamp: string | undefined): number | undefined => plausible(Date.parse(timestamp ?? ""));

/** Text, or its parts. */
export const texts = z.union([
  z.string(),
  z.array(z.object({ text: z.string().default("") })).transform((parts) => parts.map(({ text }) => text).join("\n")),
]);

/** The model writes a tool's arguments, so they can be anything. */
export const toolArguments = z.record(z.string(), z.unknown());

export function describeCall(name = "a tool", args: z.output<typeof toolArguments> = {}): string {
  const subject = args.command ?? args.file_path;
  return `${name}: ${typeof subject === "string" ? subject : JSON.stringify(args)}`;
}
