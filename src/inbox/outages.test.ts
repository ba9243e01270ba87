import { afterEach, beforeEach, expect, jest, test } from "bun:test";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { classify } from "../agents/failures";
import { Topic } from "../common/async";
import { minuteMs } from "../common/clock";
import { MessageStore, messageMigrations } from "../messages/store";
import { Transcripts, transcriptMigrations } from "../sessions/transcript-follower";
import { openDatabase } from "../store/database";
import { EventLog, eventMigrations } from "../store/events";
import { Outages } from "./outages";

beforeEach(() => jest.useFakeTimers({ now: new Date(2030, 0, 10, 15, 29) }));
afterEach(() => jest.useRealTimers());

const sessionTable = {
  feature: "sessions",
  steps: ["CREATE TABLE sessions (id TEXT PRIMARY KEY); INSERT INTO sessions VALUES ('s')"],
};
const newStore = () =>
  openDatabase(":memory:", [eventMigrations, sessionTable, messageMigrations, transcriptMigrations]);

/** One session with a real queue, whose status the test sets. On a store that has been used, it is the next daemon. */
function watched(db = newStore()) {
  const transcripts = new Transcripts(db);
  const messages = new MessageStore(db, new EventLog(db));
  let view = {};
  const views = { changed: new Topic(), statusChanged: new Topic(), of: () => view };
  const monitor = { tracker: () => ({ reading: { isMidTurn: false } }) };
  new Outages({ sessions: new Map([["s", {}]]), views, monitor, messages, transcripts });
  function show(status, message?) {
    view = { agent: "codex", status, since: Date.now(), failure: message ? classify({ message }) : null };
    views.changed.emit("s");
  }
  /** Whether there was a message to deliver. */
  function deliver() {
    const message = messages.next("s");
    if (message) messages.settle(message, "delivered");
    return message !== undefined;
  }
  return { db, messages, transcripts, show, deliver };
}

test("a limit that outlasts its time of day is tried again each minute, and only for a few", () => {
  const { show, deliver } = watched();
  const fail = () => show("limited", "You've hit your usage limit. Try again at 3:30 PM.");
  const tries = [];
  fail();
  for (let second = 0; second < (20 * minuteMs) / 1000; second++) {
    jest.advanceTimersByTime(1000);
    if (!deliver()) continue;
    tries.push(new Date().toTimeString().slice(0, 5));
    fail();
  }
  expect(tries).toEqual(["15:31", "15:32", "15:33", "15:34", "15:35", "15:36"]);
});

test.each([
  ["is", "agent"],
  ["is", "tool"],
  ["is not", "user"],
])("an overload %s tried again by the next daemon if a continuation was followed by the %s", async (verb, by) => {
  const dir = mkdtempSync(join(tmpdir(), "muster-"));
  using _ = { [Symbol.dispose]: () => rmSync(dir, { recursive: true }) };
  const first = watched();
  const agent = { transcript: { find: (id) => join(dir, id), read: (entry) => [entry] } };
  async function record(conversationId, entry) {
    appendFileSync(join(dir, conversationId), `${JSON.stringify({ ...entry, at: Date.now() })}\n`);
    await first.transcripts.advance("s", agent, conversationId, {});
  }
  function isContinued({ show, deliver }) {
    show("error", "529 Overloaded");
    jest.advanceTimersByTime(6 * minuteMs);
    return deliver();
  }
  await record("old", { by: "agent" });
  expect(isContinued(first)).toBe(true);
  first.show("working");
  await record("old", { by });
  await record("cleared", { by: "user" });

  const next = watched(first.db);
  expect([isContinued(next), isContinued(next)]).toEqual([verb === "is", false]);
});

test("a turn that keeps failing after it has begun to answer is tried three times", () => {
  const { transcripts, show, deliver } = watched();
  transcripts.answeredAt = () => Date.now();
  const tries = Array.from({ length: 4 }, () => {
    show("error", "529 Overloaded");
    jest.advanceTimersByTime(6 * minuteMs);
    return deliver();
  });
  expect(tries).toEqual([true, true, true, false]);
});

/** Its continuation is queued, and has not been typed. */
function heldBack() {
  const session = watched();
  session.show("error", "529 Overloaded");
  jest.advanceTimersByTime(6 * minuteMs);
  return { ...session, held: session.messages.next("s") };
}

test.each([
  ["working", "failed"],
  ["idle", "failed"],
  ["unknown", "queued"],
  ["starting", "queued"],
])("once a session is %s without its failure, a held continuation is %s", (status, state) => {
  const { db, held } = heldBack();
  const { messages, show } = watched(db);
  show(status);
  expect(messages.receipt(held.id).state).toBe(state);
});

test("a continuation is left while it is being typed, and cancelled if it goes back to the queue", () => {
  const { messages, show, held } = heldBack();
  const own = messages.add({ sessionId: "s", text: "the user's own", isCommand: false, isUrgent: true });
  messages.advance(held, { step: "pasted" });
  show("idle");
  expect(messages.next("s").id).toBe(held.id);
  messages.advance(held, null);
  expect(messages.next("s")?.id).toBe(own);
});

test("a continuation that was not needed is no try, but one that the user cancelled is", () => {
  const { messages, show, held } = heldBack();
  function nextAfterFailing() {
    show("working");
    show("error", "529 Overloaded");
    jest.advanceTimersByTime(6 * minuteMs);
    return messages.next("s");
  }
  const second = nextAfterFailing();
  expect(second.id).not.toBe(held.id);
  messages.settle(second, "failed", "cancelled");
  expect(nextAfterFailing()).toBeUndefined();
});
