// The types of event that are stored, and `session.status`, which is not. The config's [[on]] tables may name these.
const bySubject: Record<string, string> = {
  budget: "measured",
  config: "rejected reloaded",
  daemon: "started stopped",
  device: "paired revoked seen",
  fleet:
    "admitted busy cleared ended forgotten invited joined left listed offered receipt refused renamed repeated revoked running starting",
  inbox: "answered",
  issue: "moved",
  item: "changed pruned",
  job: "added cleaned dismissed due edited kept paused ran removed resumed",
  knowledge: "added named reviewed",
  learning: "applied checked proposed rejected run-done run-failed run-held run-running undone",
  message: "delivered failed queued unconfirmed",
  plugin: "added removed",
  proposal: "done failed pending performing rejected unknown withdrawn",
  pull: "adopted changed closed closed-out dismissed ending linked merged merging open opened pushed ready renamed repair repair-cancel repair-pause repair-resume returned undrafted unlinked",
  push: "expired subscribed told unsubscribed",
  repo: "added changed consent removed",
  rule: "added removed",
  section: "added changed removed",
  session:
    "abandoned active adopted asleep borrowed conversation created ending exited failed modified read removed renamed restarting restored returned revived started status stopped unread version woken",
  skills: "declined installed",
  source: "read",
  terminal: "colours",
  trust: "granted undone",
  update: "answered changed fixing merging",
  watchdog: "dismissed episodes",
  web: "off on",
  workday: "check-in finished morning morning-started rehearsal",
  workspace: "archived kept moved purged restored setup tab",
};

export const eventTypes = Object.entries(bySubject).flatMap(([subject, verbs]) =>
  verbs.split(" ").map((verb) => `${subject}.${verb}`),
);

/** A pattern is a type, or the start of one with a * after it. */
export const isOfType = (pattern: string, type: string): boolean =>
  pattern.endsWith("*") ? type.startsWith(pattern.slice(0, -1)) : pattern === type;

export const namesEvent = (pattern: string): boolean => eventTypes.some((type) => isOfType(pattern, type));

/** What might have been meant by a pattern that names no event. */
export function eventChoices(pattern: string): string {
  const [subject = ""] = pattern.split(".");
  return Object.hasOwn(bySubject, subject)
    ? `is no type of event. After "${subject}." can come: ${bySubject[subject]}, or *`
    : `is no type of event, such as "session.status" or "pull.*". One starts with: ${Object.keys(bySubject).join(" ")}`;
}
