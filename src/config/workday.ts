// The tables [workday] and [alerts].
import { z } from "zod";
import { amount, argument, flag, word } from "./values";

export const dayNames = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];

const timeHint = 'must be a time of day, such as "8:00" or "6:30pm"';

/** In minutes after midnight. */
export const timeOfDay = z
  .preprocess((value) => (value instanceof Date ? value.toISOString() : value), z.string(timeHint))
  .transform((text, context) => {
    const [, hour, minute = "0", half] =
      /^(\d\d?)(?:[:.](\d\d))?(?::00(?:\.0+)?)?\s*([ap]m)?$/i.exec(text.trim()) ?? [];
    const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
    const minutes = hours * 60 + Number(minute);
    if (Number(minute) < 60 && minutes <= 24 * 60 && !(half && Number(hour) > 12)) return minutes;
    context.addIssue({ code: "custom", message: timeHint });
    return z.NEVER;
  });

const dayIn = (text: string) => dayNames.findIndex((name) => text.trim().length > 2 && name.startsWith(text.trim()));

/** Numbers from 0 for Sunday. */
const days = z.union([word, z.array(word)]).transform((written, context) => {
  const spans = [written]
    .flat()
    .flatMap((text) => text.split(","))
    .map((span) => span.split(/[-–]/).map(dayIn));
  if (spans.length === 0 || spans.some((span) => span.length > 2 || span.includes(-1)))
    context.addIssue({ code: "custom", message: 'must be days, such as "mon-fri" or ["sun", "tue"]' });
  const each = spans.flatMap(([first = 0, last = first]) =>
    Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, at) => (first + at) % 7),
  );
  return [...new Set(each)].sort();
});

const date = z.preprocess(
  (value) => (value instanceof Date ? value.toISOString().slice(0, 10) : value),
  z.iso.date("must be a date, such as 2027-12-24"),
);

function isZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

const name = argument.trim().regex(/^[^-]/, "must not be empty or start with a dash");

const setupStep = z.union(
  [z.strictObject({ login: word }), z.strictObject({ aws_sso: name }), z.strictObject({ run: argument.trim().min(1) })],
  "must be one of { login = AGENT }, { aws_sso = PROFILE } and { run = COMMAND }",
);
export type SetupStep = z.output<typeof setupStep>;

export const workdaySettings = z
  .strictObject({
    enabled: flag.prefault(false).describe("Without this, nothing of the workday runs until you give its command."),
    days: days.prefault("mon-fri").describe("Your working days."),
    start: timeOfDay.prefault("8:00").describe("When your day starts."),
    end: timeOfDay.prefault("20:00").describe("When it ends."),
    time_zone: z
      .string()
      .trim()
      .refine(isZone, "must be a time zone, such as Europe/Paris")
      .optional()
      .describe("Such as Europe/Paris. Without this, the machine's."),
    holidays: z
      .preprocess((value) => [value].flat(), z.array(date))
      .default([])
      .describe("Dates without work."),
    morning: flag.prefault(true).describe("Do the morning run at the start of each day."),
    setup: z.array(setupStep).default([]).describe("Steps of the morning run: logins and commands."),
    poll_minutes: amount.pipe(z.number().min(0.01)).prefault(5).describe("How often sources are read."),
    projects: z
      .preprocess(
        (value) => (typeof value === "string" ? value.split(",") : value),
        z.array(word.regex(/^[\w.*-]+\/[\w.*-]+$/, 'must be OWNER/NAME, such as "acme/shop" or "acme/*"')),
      )
      .default([])
      .describe("The ledger takes pull requests only from these, such as acme/*. Without this, from all."),
    orchestrator: word.optional().describe("The orchestrator's agent, or none. Without this, the default agent."),
    model: name.optional().describe("The orchestrator's model."),
    effort: name.optional().describe("The orchestrator's effort."),
    remote_control: flag.prefault(false).describe("Start the orchestrator with its agent's remote control."),
    check_in_minutes: amount.prefault(60).describe("How often the orchestrator is told of news. 0 for never."),
    quiet_check_in_hours: amount.prefault(4).describe("How often it checks in without news. 0 for never."),
  })
  .refine(({ start, end }) => start < end, {
    path: ["end"],
    message: 'must be later than start. Write 6 in the evening as "18:00", and midnight as "24:00"',
  })
  .prefault({});
export type WorkdaySettings = z.output<typeof workdaySettings>;

export const alertSettings = z
  .strictObject({
    desktop: flag.prefault(true).describe("Show a desktop notification."),
    slack: flag.prefault(false).describe("Send you a message on Slack."),
    ntfy: z
      .url({ protocol: /^https?$/, error: "must be a topic's address, such as https://ntfy.sh/my-topic" })
      .optional()
      .describe("An ntfy topic's address."),
    command: argument.trim().min(1).optional().describe("A shell command, which gets the alert on its standard input."),
    quiet_hours: flag.prefault(true).describe("Outside working hours, hold alerts back."),
  })
  .prefault({});
export type AlertSettings = z.output<typeof alertSettings>;
