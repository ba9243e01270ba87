import { expect, test } from "bun:test";
import { pollUntil } from "../common/async";
import { TmuxGone } from "../tmux/control";
import { Worker } from "./worker";

test("a start that loses tmux after its session was stored keeps its request", async () => {
  const [holdings, sessions] = [new Map(), new Map()];
  const table = {
    get: (id) => holdings.get(id),
    all: () => [...holdings.values()],
    saving: (holding) => () => holdings.set(holding.id, holding),
  };
  const apply = (changes) => changes.map((change) => change());
  const worker = new Worker({
    store: { holdings: table, offers: { agents: ["shell"], folders: { home: "/" }, caps: { assigned: 1 } } },
    showcase: {
      offered: () => ({ agents: [{ name: "shell" }], folders: ["home"], labels: [] }),
      busyFolders: () => [],
    },
    events: { commit: (_event, ...changes) => apply(changes) },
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
  const wish = { name: "one", agent: "shell", place: { folder: "home" } };
  await worker.follow(new Map([["r-1", { isEnding: false, wish }]]));
  await pollUntil(() => holdings.get("r-1") && holdings.get("r-1").state !== "starting", 10_000);
  expect(holdings.get("r-1")).toMatchObject({ state: "running", sessionId: "s" });
});
