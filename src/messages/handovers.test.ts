import { expect, test } from "bun:test";
import { Topic } from "../common/async";
import { openDatabase } from "../store/database";
import { EventLog, eventMigrations } from "../store/events";
import { Handovers } from "./handovers";
import { MessageStore, messageMigrations } from "./store";

/** A daemon's part in it, whose session runs this launch. tmux never answers it. */
function daemonOn(messages, launchId) {
  const reading = { status: "working" };
  const sessions = { changed: new Topic(), get: () => ({ wanted: "running", exit: null, launch: { id: launchId } }) };
  const monitor = { changed: new Topic(), tracker: () => ({ reading }), look: () => new Promise(() => {}) };
  const handovers = new Handovers({ messages, sessions, monitor });
  handovers.start();
  function endTurn() {
    reading.status = "idle";
    monitor.changed.emit("s");
  }
  return { handovers, endTurn };
}

test.each([
  { wasMidTurn: false, isTurnOver: false, nextLaunch: "another", state: "unconfirmed" },
  { wasMidTurn: true, isTurnOver: false, nextLaunch: "another", state: "unconfirmed" },
  { wasMidTurn: false, isTurnOver: false, nextLaunch: "first", state: "delivered" },
  { wasMidTurn: false, isTurnOver: true, nextLaunch: "another", state: "delivered" },
  { wasMidTurn: true, isTurnOver: true, nextLaunch: "another", state: "delivered" },
])(
  "the next daemon doubts a receipt only if its agent ended too soon: %j",
  ({ wasMidTurn, isTurnOver, nextLaunch, state }) => {
    using db = openDatabase(":memory:", [eventMigrations, messageMigrations]);
    const messages = new MessageStore(db, new EventLog(db));
    const id = messages.add({ sessionId: "s", text: "hello", isCommand: false, isUrgent: false });
    messages.advance(messages.get(id), { step: "submitted", launchId: "first", wasMidTurn });
    const first = daemonOn(messages, "first");
    first.handovers.add(messages.get(id));
    if (isTurnOver) first.endTurn();
    expect(messages.receipt(id).state).toBe("delivered");
    daemonOn(messages, nextLaunch);
    expect(messages.receipt(id).state).toBe(state);
  },
);
