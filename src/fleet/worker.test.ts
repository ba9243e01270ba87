import { expect, jest, test } from "bun:test";
import { failAsFullDisk } from "../../test/support/full-store";
import { pollUntil } from "../common/async";
import { TmuxGone } from "../tmux/control";
import { Worker } from "./worker";

const assignments = new Map([
  ["r-1", { isEnding: false, wish: { name: "one", agent: "shell", place: { folder: "home" } } }],
]);

/** Its starts store a session, and then lose tmux. */
function newWorker() {
  const [holdings, sessions] = [new Map(), new Map()];
  const table = {
    get: (id) => holdings.get(id),
    all: () => [...holdings.values()],
    saving: (holding) => () => holdings.set(holding.id, holding),
  };
  const apply = (changes) => changes.map((change) => change());
  const events = { commit: (_event, ...changes) => apply(changes) };
  const worker = new Worker({
    store: { holdings: table, offers: { agents: ["shell"], folders: { home: "/" }, caps: { assigned: 1 } } },
    showcase: {
      offered: () => ({ agents: [{ name: "shell" }], folders: ["home"], labels: [] }),
      busyFolders: () => [],
    },
    events,
    sessions: { get: (id) => sessions.get(id), find() {} },
    views: { of: () => ({ status: "idle" }) },
    config: { current() {} },
    login: { get() {} },
    log: { failure: () => () => {} },
    lifecycle: {
      async create(_request, _settings, alongside) {
        sessions.set("s", { id: "s" });
        apply(alongside("s"));
        throw new TmuxGone();
      },
    },
  });
  return { worker, events, holdings, sessions };
}

test("a start that loses tmux after its session was stored keeps its request", async () => {
  const { worker, holdings } = newWorker();
  worker.retryDue.on(() => worker.follow(assignments));
  await worker.follow(assignments);
  await pollUntil(() => holdings.get("r-1") && holdings.get("r-1").state !== "starting", 10_000);
  expect(holdings.get("r-1")).toMatchObject({ state: "running", sessionId: "s" });
});

test("a start that met a full disk is not tried again on the old word", async () => {
  const { worker, events, sessions } = newWorker();
  jest.spyOn(events, "commit").mockImplementationOnce(failAsFullDisk);
  await worker.follow(assignments);
  await new Promise((resolve) => worker.retryDue.on(resolve));
  await Bun.sleep(0);
  expect(sessions.size).toBe(0);
});
