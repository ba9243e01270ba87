import { expect, test } from "bun:test";
import { pollUntil, Topic } from "../common/async";
import { openDatabase } from "../store/database";
import { EventLog, eventMigrations } from "../store/events";
import { WorkspaceStore, workspaceMigrations } from "../workspaces/store";
import { Monitor } from "./monitor";
import { SessionStore, sessionMigrations } from "./store";

/** A monitor on a real store that is full until `makeRoom`, with one session and no pane. */
function onFullDisk() {
  const db = openDatabase(":memory:", [eventMigrations, workspaceMigrations, sessionMigrations]);
  const sessions = new SessionStore(db, new EventLog(db));
  // Each event names the session, so with this name each needs a new page.
  const session = { id: "s", name: "n".repeat(9000), workspaceId: "w", launch: { id: "first", hasWorked: false } };
  sessions.save(session, { type: "made" }, new WorkspaceStore(db).saving({ id: "w", dir: "/", worktree: null }));
  const monitor = new Monitor({
    sessions,
    tmux: { lost: new Topic(), output: new Topic() },
    panes: { isCurrent: false },
    reconciler: { paneChanged: new Topic(), annotate: async () => {} },
    log: { failure: () => console.error },
  });
  db.run("PRAGMA max_page_count = 1");
  return { sessions, monitor, makeRoom: () => db.run("PRAGMA max_page_count = 100000") };
}

test("a conversation that had a prompt on a full disk is saved as used, though it was seen again meanwhile", async () => {
  const { sessions, monitor, makeRoom } = onFullDisk();
  monitor.record("s", { conversationId: "c", prompt: "hello" }, 1);
  monitor.record("s", { conversationId: "c" }, 2);
  expect(sessions.get("s").conversation).toBeUndefined();
  makeRoom();
  await pollUntil(() => sessions.get("s").conversation, 5000);
  expect(sessions.get("s").conversation).toEqual({ id: "c", isUsed: true });
});

test("a turn that could not be saved does not count for the next launch", async () => {
  const { sessions, monitor, makeRoom } = onFullDisk();
  // The prompt's own write is the last of those that wait.
  const retried = new Promise((resolve) =>
    monitor.prompted.on(() => {
      sessions.update("s", {}, { type: "prompted" });
      resolve();
    }),
  );
  monitor.record("s", { conversationId: "c", prompt: "hello" }, 1);
  makeRoom();
  sessions.update("s", { launch: { id: "second", hasWorked: false } }, { type: "restarted" });
  await retried;
  expect(sessions.get("s").launch).toEqual({ id: "second", hasWorked: false });
  expect(sessions.get("s").conversation).toBeUndefined();
});
