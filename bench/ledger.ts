// The ledger at ten times a heavy user's size, beside a nearly empty one.
import { Database } from "bun:sqlite";
import { allStates, isOpenState, kinds } from "../src/ledger/machines";
import type { World } from "../test/support/world";
import { processes, withApi } from "./crew";
import { fullHome } from "./home";
import { median, repeat, residentMb, timed } from "./measure";
import { pick, random } from "./random";
import { figure, heading, row } from "./report";
import { Tui } from "./tui";
import { vocabulary, words } from "./words";

const [itemCount, eventCount] = [100_000, 1_000_000];
const limitMs = 20;

/** Straight into the store, since a synced commit for each would take an hour. One item in ten is open. */
export function fillLedger(world: World): void {
  using db = new Database(world.path("muster/muster.db"));
  const item = db.query("INSERT INTO items VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, NULL, '{}', NULL, ?7, ?7)");
  const entry = db.query("INSERT INTO item_history VALUES (NULL, ?, ?, 'user', 'reply', ?, NULL)");
  const event = db.query("INSERT INTO events (at, body) VALUES (?, ?)");
  db.transaction(() => {
    for (let number = 0; number < itemCount; number++) {
      const [kind, isOpen, at] = [pick(kinds), random() < 0.1, Date.now() - (itemCount - number) * 600_000];
      const state = pick(allStates.filter((one) => isOpenState(kind, one) === isOpen));
      const id = `${kind}:${number}`;
      item.run(id, kind, state, Number(isOpen), words(8), words(60), at);
      for (let line = 0; line < eventCount / itemCount; line++) {
        entry.run(id, at, words(5));
        event.run(new Date(at).toISOString(), JSON.stringify({ type: "item.changed", itemId: id, what: "reply" }));
      }
    }
    db.run("INSERT OR REPLACE INTO item_words (rowid, id, title, text) SELECT position, id, title, text FROM items");
  })();
}

async function startTime(world: World): Promise<number> {
  const start = () => timed(() => world.muster("daemon", "start"));
  return median(await repeat(15, () => world.muster("daemon", "stop").then(start)));
}

export async function measureLedger(): Promise<void> {
  heading("100,000 items, 1,000,000 events");
  await using world = await fullHome();
  await world.shell("first");
  await world.muster("ledger", "add", "task", "Ѧ the oldest");
  const commandTime = async (...args: string[]) => median(await repeat(20, () => timed(() => world.run(args))));
  const small = { start: await startTime(world), list: await commandTime("ledger", "ls") };
  await world.muster("daemon", "stop");
  fillLedger(world);
  row("Daemon start", await startTime(world), " ms", small.start * 1.1, `1.1× ${figure(small.start)} ms with one item`);

  await withApi(world, async ({ ledger, workday }) => {
    const slowest = async (label: string, calls: ((round: number) => unknown)[]) => {
      const times = await repeat(calls.length, async (at) => median(await repeat(7, (n) => timed(() => calls[at](n)))));
      row(`${label}, the slowest of ${calls.length} kinds`, Math.max(...times), " ms", limitMs);
    };
    const listing = (filters: object[]) => filters.map((filter) => () => ledger.list(filter));
    const [common, rare] = [vocabulary[0], vocabulary.at(-5)];
    const [{ id: middle }] = await ledger.list({ all: true, search: String(itemCount / 2) });
    await slowest(
      "A page",
      listing([
        {},
        { all: true },
        { kind: "pr" },
        { kind: "review", all: true },
        { state: "approved" },
        { kind: "workstream", state: "active" },
        { kind: "workstream", state: "requested" },
        { all: true, before: middle },
      ]),
    );
    await slowest(
      "A search",
      listing(
        [common, rare, "b", "bace", `${common} ${vocabulary[1]}`, `${common} ${rare}`, "nowhere"].flatMap((search) => [
          { search },
          { search, all: true },
          { search, kind: "task" },
        ]),
      ),
    );
    await slowest("A write", [
      (round) => ledger.add({ kind: "task", key: `new-${round}`, title: words(8), text: words(60) }),
      (round) => ledger.add({ kind: "task", key: `new-${round}`, title: words(8) }),
      (round) => ledger.link({ item: `task:new-${round}`, type: "part-of", other: middle }),
      (round) => ledger.move({ item: `task:new-${round}`, state: "done" }),
    ]);
    await slowest("An item, or today", [() => ledger.show({ item: middle }), () => workday.status()]);
  });
  row(
    "`muster ledger ls`",
    await commandTime("ledger", "ls"),
    " ms",
    undefined,
    `${figure(small.list)} ms with one item`,
  );
  row("`muster status`", await commandTime("status"), " ms");

  const tui = new Tui(world);
  await tui.open();
  row("Open the ledger in the UI and search it", await tui.openingTime("Loldest", "Ѧ"), " ms");
  await tui.close();
  row("Daemon memory after that", residentMb((await processes(world)).daemon.slice(0, 1)), " MB");
  row(
    "`muster ledger export --json`, all of it",
    (await timed(() => world.run(["ledger", "export", "--json"]))) / 1000,
    " s",
  );
}
