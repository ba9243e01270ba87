import { expect, test } from "bun:test";
import { tmpdir } from "node:os";
import { openDatabase } from "../store/database";
import { EventLog, eventMigrations } from "../store/events";
import { WorkspaceStore, workspaceMigrations } from "../workspaces/store";
import { Reconciler } from "./reconciler";
import { Slots } from "./slots";
import { SessionStore, sessionMigrations } from "./store";

/** Settles a session that `meanwhile` changes while its first launch is prepared, and returns what was started. */
async function startedAfter(meanwhile) {
  const db = openDatabase(":memory:", [eventMigrations, workspaceMigrations, sessionMigrations]);
  const [sessions, workspaces] = [new SessionStore(db, new EventLog(db)), new WorkspaceStore(db)];
  const inFolder = (dir) => workspaces.saving({ id: "w", dir, worktree: null });
  const spec = { agent: "shell", model: "small" };
  const session = { id: "s", name: "a", workspaceId: "w", spec, wanted: "running", conversation: { id: "old" } };
  sessions.save(session, { type: "made" }, inFolder("/"));
  const [started, pending, panes] = [[], [meanwhile], new Map()];
  async function prepare({ model }, _, conversation) {
    await pending.pop()?.((patch, dir = "/") => sessions.update("s", patch, { type: "changed" }, inFolder(dir)));
    const conversationId = conversation?.id ?? "new";
    return { argv: [model, conversationId], conversationId };
  }
  async function start({ launch, argv, dir }) {
    started.push([...argv, dir]);
    panes.set("s", { launch });
  }
  await new Reconciler({
    sessions,
    workspaces,
    launcher: { prepare, writeFiles() {} },
    panes: Object.assign(panes, { start, ensureCurrent() {} }),
    slots: new Slots(),
    setups: { holds: () => false, release() {} },
    config: { current: () => ({ agents: {} }) },
    log: { warn() {} },
  }).settle("s");
  return started;
}

function leaveAndFail(change) {
  change({ conversation: null });
  throw new Error("its conversation is open elsewhere");
}

test.each([
  ["conversation", (change) => change({ conversation: null }), [["small", "new", "/"]]],
  ["conversation, though the old one fails", leaveAndFail, [["small", "new", "/"]]],
  ["spec", (change) => change({ spec: { agent: "shell", model: "big" } }), [["big", "old", "/"]]],
  ["folder", (change) => change({}, tmpdir()), [["small", "old", expect.stringMatching(/^\/./)]]],
  ["mind", (change) => change({ wanted: "stopped" }), []],
])("a launch that is under way follows a change of %s", async (_, meanwhile, started) => {
  expect(await startedAfter(meanwhile)).toEqual(started);
});
