// An agent, or changes to a built-in one's rules, as a TOML file.
import { z } from "zod";
import { messageOf } from "../../common/errors";
import { argument } from "../../config/values";

// Rules run in the daemon at every redraw. A sound pattern takes well under a millisecond on this.
const trialScreen = ["a", "1", " ", "─"].map((cell) => `${cell.repeat(100)}\x7f\n`.repeat(10)).join("");
const slowestMicroseconds = 100_000;

function isQuick(pattern: RegExp): boolean {
  const before = process.cpuUsage();
  trialScreen.match(new RegExp(pattern, `${pattern.flags}g`));
  return process.cpuUsage(before).user < slowestMicroseconds;
}

const pattern = z
  .string()
  .transform((source, context) => {
    try {
      const isCaseless = source.startsWith("(?i)");
      return new RegExp(source.slice(isCaseless ? 4 : 0), isCaseless ? "mi" : "m");
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
      return z.NEVER;
    }
  })
  .refine(isQuick, "is too slow to try on every screen. Avoid a repeat inside a repeat, such as (a+)+");

const words = z.array(argument).optional();
const wordsWith = (field: string) =>
  words.refine((all) => all?.some((word) => word.includes(field)) ?? true, `must have ${field} in it`);

const rule = z
  .strictObject({
    id: z.string().optional(),
    disabled: z.boolean().default(false),
    status: z
      .string()
      .toLowerCase()
      .pipe(z.enum(["starting", "working", "waiting", "idle", "limited", "error"]))
      .optional(),
    reason: z.string().optional(),
    composer: z.enum(["absent", "shown", "empty"]).optional(),
    screen: pattern.optional(),
    bottom: pattern.optional(),
    above: pattern.optional(),
    footer: pattern.optional(),
    cursor_line: pattern.optional(),
    title: pattern.optional(),
  })
  .refine(({ disabled, status, id }) => (disabled ? id : status), "needs a status, or else an id and disabled = true");

export const agentFile = z.strictObject({
  command: argument.min(1).optional(),
  args: words,
  new: wordsWith("{id}"),
  resume: wordsWith("{id}"),
  continue: words,
  model: wordsWith("{model}"),
  effort: wordsWith("{effort}"),
  auto_approve: words,
  prompt: pattern
    .refine((prompt) => !prompt.test(" "), "matches a blank line, so every screen would be idle")
    .optional(),
  conversation_id: pattern
    .refine(({ source }) => /\((?!\?)/.test(source), "must have the id in parentheses")
    .optional(),
  rules: z.array(rule).default([]),
});

export type AgentFile = z.output<typeof agentFile>;
