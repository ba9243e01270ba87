// How long pull requests take, against the weeks before Muster. It says what changed, and not why.
import { dayMs, hourMs, iso } from "../common/clock";
import { messageOf } from "../common/errors";
import type { Span, Timings } from "../forge/forge";
import { type Forges, onePerHost } from "../pulls/forges";
import type { Repos } from "../repos/store";
import type { EventLog } from "../store/events";

const weekMs = 7 * dayMs;
const baselineWeeks = 13;

function summarise(spans: Span[], from: number, until: number) {
  const hours = spans
    .filter(({ doneAt }) => doneAt >= from && doneAt < until)
    .map(({ openedAt, doneAt }) => (doneAt - openedAt) / hourMs)
    .sort((a, b) => a - b);
  const middle = hours.slice(Math.ceil(hours.length / 2) - 1, Math.floor(hours.length / 2) + 1);
  const medianHours = hours.length > 0 ? middle.reduce((sum, one) => sum + one) / middle.length : null;
  return { count: hours.length, perWeek: hours.length / Math.max((until - from) / weekMs, 1), medianHours };
}

function compare({ merged, reviewed }: Timings, adoptedAt: number, since: number, now: number) {
  const from = Math.max(adoptedAt, since);
  const both = (spans: Span[]) => ({
    before: summarise(spans, adoptedAt - baselineWeeks * weekMs, adoptedAt),
    after: summarise(spans, from, now + 1),
  });
  return {
    adoptedAt: iso(adoptedAt),
    isEarly: now - from < 4 * weekMs,
    merged: both(merged),
    reviewed: both(reviewed),
  };
}

export function paceReader({ repos, forges, events }: { repos: Repos; forges: Forges; events: EventLog }) {
  const known = new Map<string, { at: number; timings: Timings }>();
  return async (since: number) => {
    const now = Date.now();
    const adoptedAt = Date.parse(events.after(0, 1)[0]?.at ?? iso(now));
    const hosts = onePerHost(repos);
    const [all, problems]: [Timings, string[]] = [{ merged: [], reviewed: [] }, []];
    for (const [url, repo] of hosts) {
      try {
        const kept = known.get(url);
        const fresh =
          kept && now - kept.at < hourMs
            ? kept
            : { at: now, timings: await forges.of(repo).timings(adoptedAt - baselineWeeks * weekMs) };
        known.set(url, fresh);
        for (const kind of ["merged", "reviewed"] as const) all[kind].push(...fresh.timings[kind]);
      } catch (error) {
        problems.push(messageOf(error));
      }
    }
    return hosts.size > 0 ? { ...compare(all, adoptedAt, since, now), problems } : null;
  };
}
