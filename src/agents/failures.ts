import { hourMs, minuteMs } from "../common/clock";
import { oneLine } from "../common/text";
import type { Verdict } from "./definition";

export type Failure = {
  kind: "login" | "limit" | "overload" | "network" | "other";
  message: string;
  /** When a limit ends, in milliseconds, if the agent says. */
  resetsAt?: number;
};

const byWords: [Failure["kind"], RegExp][] = [
  [
    "login",
    /\b40[13]\b|auth(entication|_error)|unauthori[sz]ed|\/login|sign\s+in|(invalid|incorrect)\s+api\s+key|token\s+(revoked|expired)/i,
  ],
  [
    "limit",
    /\b429\b|(rate|usage|session|weekly|your)[\s_]?limit|limit\s+reached|quota|resource_exhausted|credit\s+balance/i,
  ],
  ["overload", /\b5\d\d\b|overloaded|high\s+demand|server_error/i],
  [
    "network",
    /\bE(CONN\w+|TIMEDOUT|NOTFOUND|AI_AGAIN)\b|connect|network|fetch\s+failed|timed\s+out|no_response|error\s+sending\s+request/i,
  ],
];

const unitMs: Record<string, number> = { d: 24 * hourMs, h: hourMs, m: minuteMs, s: 1000, ms: 1 };
const spanPart =
  /(?:in\s+)?(\d{1,9}(?:\.\d+)?)\s*(ms|[dhms])(?:ay|our|r|in|inute|ec|econd)?s?(?![a-z])[\s,]*(?:and\s+)?/gy;

// A service's clock may be behind this machine's, so a time of day that is past by less is not tomorrow's.
const justPastMs = 5 * minuteMs;

/** Reads "try again in 2 hours 5 minutes" or "resets 3:30pm". A time of day is the next one on this machine's clock. */
function resetTime(message: string, now: number): number | undefined {
  const [, when = ""] = /(?:resets?|try again|retry after)\s+(.{0,100})/s.exec(message.toLowerCase()) ?? [];
  const parts = [...when.matchAll(spanPart)];
  const spanMs = parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (unitMs[unit] ?? 0), 0);
  if (parts.length > 0) return new Date(now + spanMs).getTime() || undefined;
  const clock =
    /^(?:at\s+)?(?:([a-z]{3})[a-z]*\s+(\d+)(?:st|nd|rd|th)?,?\s+(?:\d{4}\s+)?(?:at\s+)?)?(\d\d?)(?::(\d\d))?\s*([ap]m)?/;
  const [, month, day, hour, minute, half] = clock.exec(when) ?? [];
  if (!minute && !half) return undefined;
  const earliest = now - justPastMs;
  const at = new Date(earliest);
  if (month) at.setMonth(new Date(`${month} 1 2000`).getMonth(), Number(day));
  // The seconds are not printed, so the limit may last to the end of that minute.
  at.setHours(half ? (Number(hour) % 12) + (half === "pm" ? 12 : 0) : Number(hour), Number(minute ?? 0), 59, 999);
  if (at.getTime() <= earliest && !month) at.setDate(at.getDate() + 1);
  // In December, a day in January is next year's.
  if (now - at.getTime() > 180 * 24 * hourMs) at.setFullYear(at.getFullYear() + 1);
  // Only a reset time that is still to come is tried again.
  if (at.getTime() > earliest && at.getTime() <= now) return now + minuteMs;
  return at.getTime() || undefined;
}

/** The HTTP status decides, then the agent's own code for the error, and only then its words. */
export function classify(error: { status?: number | null; code?: string; message: string }, now = Date.now()): Failure {
  const { status, code = "", message } = error;
  const kindOf = (text: string) => byWords.find(([, pattern]) => pattern.test(text))?.[0];
  const [byCode, byMessage] = [kindOf(code), kindOf(message)];
  // With no status, no server answered, though an agent may still call that a server error.
  const unanswered = byCode === "overload" && byMessage === "network" ? byMessage : (byCode ?? byMessage);
  const kind = (status ? kindOf(String(status)) : unanswered) ?? "other";
  const text = status && !message.includes(String(status)) ? `${status} ${message}` : message;
  return { kind, message: oneLine(text), resetsAt: kind === "limit" ? resetTime(message, now) : undefined };
}

export const verdictOf = (failure: Failure): Verdict => ({
  status: failure.kind === "limit" ? "limited" : "error",
  reason: failure.message,
  failure,
});
