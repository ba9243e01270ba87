// The ledger at ten times a heavy user's size, beside a nearly empty one.
import { Database } from "bun:sqlite";
import { allStates, isOpenState, kinds } from "../src/ledger/machines";
import { indexAfresh } from "../src/ledger/words";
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
/** In every item, as an organization's name is. */
const longName = "examplecorporationinternal";
const [common, rare] = [vocabulary[0], vocabulary.at(-5)];
const severalCommon = [2, 5].map((count) => vocabulary.slice(0, count).join(" "));
const searches = [common, rare, "b", "bace", ...severalCommon, `${common} ${rare}`, longName, "nowhere"];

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
      item.run(id, kind, state, Number(isOpen), words(8), `${longName} ${words(60)}`, at);
      for (let line = 0; line < eventCount / itemCount; line++) {
        entry.run(id, at, words(5));
        event.run(new Date(at).toISOString(), JSON.stringify({ type: "item.changed", itemId: id, what: "reply" }));
      }
    }
    indexAfresh(db);
  })();
}

/** In turn with a home of one item, so that both meet the same noise. */
async function measureStart(world: World): Promise<void> {
  await using small = await fullHome();
  await small.shell("first");
  await small.muster("ledger", "add", "task", "the only one");
  await small.muster("daemon", "stop");
  const times = new Map<World, number[]>([small, world].map((home) => [home, []]));
  for (let round = 0; round < 15; round++)
    for (const [home, samples] of times) {
      samples.push(await timed(() => home.muster("daemon", "start")));
      await home.muster("daemon", "stop");
    }
  const [usual, large] = [...times.values()].map(median);
  row("Daemon start", large, " ms", usual * 1.1, `1.1× ${figure(usual)} ms with one item`);
}

async function slowest(label: string, calls: ((round: number) => unknown)[]): Promise<void> {
  const times = await repeat(calls.length, async (at) => median(await repeat(7, (n) => timed(() => calls[at](n)))));
  row(`${label}, the slowest of ${calls.length} kinds`, Math.max(...times), " ms", limitMs);
}

/** With less than a page to find, a search cannot stop early. */
async function measureFewOpen(world: World): Promise<void> {
  await world.muster("daemon", "stop");
  using db = new Database(world.path("muster/muster.db"));
  db.run(
    "UPDATE items SET is_open = 0, state = 'done' WHERE is_open AND rowid NOT IN (SELECT rowid FROM items WHERE is_open ORDER BY rowid LIMIT 20)",
  );
  await withApi(world, ({ ledger }) =>
    slowest(
      "A search when only the oldest 20 are open",
      searches.map((search) => () => ledger.list({ search })),
    ),
  );
}

export async function measureLedger(): Promise<void> {
  heading("100,000 items, 1,000,000 events");
  await using world = await fullHome();
  await world.shell("first");
  await world.muster("ledger", "add", "task", "Ѧ the oldest");
  const commandTime = async (...args: string[]) => median(await repeat(20, () => timed(() => world.run(args))));
  const smallList = await commandTime("ledger", "ls");
  await world.muster("daemon", "stop");
  fillLedger(world);
  await measureStart(world);

  await withApi(world, async ({ ledger, workday }) => {
    const listing = (filters: object[]) => filters.map((filter) => () => ledger.list(filter));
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
        searches.flatMap((search) => [
          { search },
          { search, all: true },
          { search, kind: "task" },
          { search, kind: "workstream", state: "requested" },
        ]),
      ),
    );
    await slowest("A write", [
      (round) => ledger.add({ kind: "task", key: `new-${round}`, title: words(8), text: words(60) }),
      (round) => ledger.add({ kind: "task", key: `new-${round}`, title: words(8) }),
      (round) => ledger.link({ item: `task:new-${round}`, type: "part-of", other: middle }),
      (round) => ledger.move({ item: `task:new-${round}`, state: "done" }),
    ]);
    const additions = await repeat(2000, () =>
      timed(() => ledger.add({ kind: "task", title: words(8), text: words(60) })),
    );
    row("A write, the slowest of 2,000 new items", Math.max(...additions), " ms", limitMs);
    await slowest("An item, or today", [() => ledger.show({ item: middle }), () => workday.status()]);
  });
  row(
    "`muster ledger ls`",
    await commandTime("ledger", "ls"),
    " ms",
    undefined,
    `${figure(smallList)} ms with one item`,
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
  await measureFewOpen(world);
}
