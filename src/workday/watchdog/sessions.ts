// What the watchdog finds wrong with one session. Pure.
import { dayMs, hourMs, minuteMs } from "../../common/clock";
import type { SessionView } from "../../sessions/schema";
import type { Calendar } from "../calendar";
import type { Finding } from "./alerts";

/** When it last showed a sign of progress, and since when it has had a background job or a large context. */
export type Times = { progressAt: number; backgroundSince?: number; largeSince?: number };

export const largeContext = 300_000;

export function findingsIn(view: SessionView, times: Times, calendar: Calendar, now: number): Finding[] {
  const { id, name, agent, status, reason, failure, keepAlive, pid, conversationId } = view;
  const lasted = (ms: number) => now - (view.since ?? now) >= ms;
  const checks: [unknown, string, string, boolean?][] = [
    [failure?.kind === "login", `login ${agent}`, `${agent} cannot log in: ${failure?.message}`, true],
    [
      failure?.kind === "limit" && lasted(5 * minuteMs),
      `limit ${agent}`,
      `${agent} has hit a limit: ${failure?.message}`,
      true,
    ],
    [
      keepAlive && pid === null && status === "error",
      `down ${id}`,
      `"${name}" should be running, but ${reason}.`,
      true,
    ],
    [
      (status === "starting" || status === "unknown") && pid !== null && now - times.progressAt >= 5 * minuteMs,
      `stalled ${id} ${pid}`,
      `"${name}" has not been seen ready for 5 minutes. Look at its screen.`,
    ],
    [
      status === "waiting" && lasted(30 * minuteMs),
      `waiting ${id} ${reason}`,
      `"${name}" has waited 30 minutes: ${reason}`,
      true,
    ],
    [
      status === "working" && now - times.progressAt >= hourMs,
      `hung ${id}`,
      `"${name}" has been in a turn for an hour with no sign of progress: ${reason}`,
    ],
    [
      times.backgroundSince && calendar.hasWorked(4 * hourMs, times.backgroundSince, now),
      `background ${id}`,
      `"${name}" has had a background job for 4 working hours.`,
    ],
    [
      times.largeSince && now - times.largeSince >= dayMs,
      `context ${conversationId}`,
      `"${name}" has had over 300,000 tokens of context for a day. \`muster restart --new\` starts afresh.`,
    ],
  ];
  return checks.flatMap(([isSo, key, text, isInInbox]) => (isSo ? { key, text, isInInbox } : []));
}
