import { expect, test } from "bun:test";
import { pollUntil } from "../common/async";
import { Lifecycle } from "../sessions/lifecycle";
import { specSchema } from "../sessions/schema";
import { SessionStore, sessionMigrations } from "../sessions/store";
import { openDatabase } from "../store/database";
import { EventLog, eventMigrations } from "../store/events";
import { WorkspaceStore, workspaceMigrations } from "../workspaces/store";
import { refresh } from "./refresh";
import { followRewired } from "./rewire";

const settings = { sessions: [], refresh_idle_minutes: 0, fresh_context_tokens: 100 };

/** An idle, outdated session in a real store. `meanwhile` happens while its restart is being prepared. */
function outdated(meanwhile, contextTokens = 0) {
  const db = openDatabase(":memory:", [eventMigrations, workspaceMigrations, sessionMigrations]);
  const [sessions, workspaces] = [new SessionStore(db, new EventLog(db)), new WorkspaceStore(db)];
  const session = {
    id: "s",
    name: "a",
    workspaceId: "w",
    spec: specSchema.parse({ agent: "claude" }),
    next: null,
    wanted: "running",
    launch: { id: "first", signature: "old", wiring: "old" },
    conversation: { id: "c", isUsed: true },
    exit: null,
  };
  sessions.save(session, { type: "made" }, workspaces.saving({ id: "w", dir: "/", worktree: null }));
  const view = { status: "idle", since: 0, contextTokens };
  const base = {
    sessions,
    workspaces,
    config: { current: () => settings },
    launcher: { prepare: async () => ({ signature: "new" }) },
    tmux: { ready: async () => meanwhile({ sessions, view }) },
    reconciler: { settle: async () => {}, annotate: async () => {} },
    recents: { adding: () => ({ write() {} }) },
    views: { of: ({ wanted }) => (wanted === "running" ? view : { status: wanted }) },
    monitor: { look: async () => ({ reading: {} }) },
    panes: new Map(),
    messages: { next: () => undefined },
    viewers: { isDriven: () => false },
    log: { failure: () => console.error },
  };
  return { ...base, lifecycle: new Lifecycle(base) };
}

const prompt = ({ view }) => Object.assign(view, { status: "working" });
const change =
  (patch) =>
  ({ sessions }) =>
    sessions.update("s", patch, { type: "changed" });
const next = { spec: specSchema.parse({ agent: "claude", model: "other" }), dir: "/", isFresh: false };

test.each([
  ["a prompt", prompt, {}],
  ["a stop", change({ wanted: "stopped" }), { wanted: "stopped" }],
  ["a restart", change({ launch: { id: "second" } }), { launch: { id: "second" } }],
  ["a change of model", change({ next }), { next }],
])("a refresh gives way to %s at the last moment, and leaves nothing pending", async (_, meanwhile, changed) => {
  for (const contextTokens of [0, 200]) {
    const parts = outdated(meanwhile, contextTokens);
    const before = parts.sessions.get("s");
    expect(await refresh(parts, settings, { dryRun: false })).toMatchObject([{ action: "leave" }]);
    expect(parts.sessions.get("s")).toEqual({ ...before, ...changed });
  }
});

test("a restart after an update gives way to a prompt at the last moment", async () => {
  const [used, unused] = [outdated(prompt), outdated(() => {})];
  for (const parts of [used, unused]) followRewired(parts);
  await pollUntil(() => !unused.sessions.get("s").launch, 10_000);
  const launches = [used, unused].map(({ sessions }) => sessions.get("s").launch?.id);
  // With nothing outdated, it stops looking.
  used.lifecycle.forget(used.sessions.get("s"));
  expect(launches).toEqual(["first", undefined]);
});
