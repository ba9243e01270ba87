import { afterEach, beforeEach, expect, jest, test } from "bun:test";
import { classify } from "../agents/failures";
import { Topic } from "../common/async";
import { minuteMs } from "../common/clock";
import { MessageStore, messageMigrations } from "../messages/store";
import { openDatabase } from "../store/database";
import { EventLog, eventMigrations } from "../store/events";
import { Outages } from "./outages";

beforeEach(() => jest.useFakeTimers({ now: new Date(2030, 0, 10, 15, 29) }));
afterEach(() => jest.useRealTimers());

/** One session with a real queue, whose status the test sets. */
function watched() {
  const db = openDatabase(":memory:", [eventMigrations, messageMigrations]);
  const messages = new MessageStore(db, new EventLog(db));
  let view = {};
  const views = { changed: new Topic(), statusChanged: new Topic(), of: () => view };
  const monitor = { tracker: () => ({ reading: { isMidTurn: false } }) };
  new Outages({ sessions: new Map([["s", {}]]), views, monitor, messages });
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
  return { show, deliver };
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
