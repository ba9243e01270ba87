import { expect, test } from "bun:test";
import fc from "fast-check";
import { fuzzing } from "../../test/support/fuzz";
import { systemClock } from "../common/clock";
import { openDatabase } from "../store/database";
import { EventLog, eventMigrations } from "../store/events";
import { Ledger } from "./ledger";
import { machineOf } from "./machines";
import { ledgerMigrations } from "./tables";

const someKinds = ["task", "pr", "review"];

function emptyLedger() {
  const db = openDatabase(":memory:", [eventMigrations, ledgerMigrations]);
  const ledger = new Ledger(db, new EventLog(db), systemClock);
  return {
    ledger,
    write: (key: number, text: string) =>
      ledger.upsert({ id: `task:${key}`, kind: "task", title: "-", text }, { by: "user" }),
    found: (search: string) => ledger.list({ search, all: true }).map(({ id }) => id),
    [Symbol.dispose]: () => db.close(),
  };
}

test("a search finds the items in which each of its words starts a word, however long, after edits and pruning", () => {
  // Words that share long beginnings, on both sides of the longest indexed prefix.
  const word = fc
    .tuple(fc.nat(40), fc.string({ unit: fc.constantFrom("x", "y"), minLength: 1, maxLength: 2 }))
    .map(([length, end]) => "x".repeat(length) + end);
  const words = fc.array(word, { minLength: 1, maxLength: 3 });
  const edits = fc.array(fc.tuple(fc.nat(5), fc.option(words)), { maxLength: 20, size: "max" });
  const property = fc.property(edits, words, (changes, wanted) => {
    using books = emptyLedger();
    const texts = new Map<string, string[]>();
    for (const [key, text] of changes) {
      const { id } = books.write(key, text?.join(" ") ?? "x");
      if (text) texts.set(id, text);
      else {
        books.ledger.move(id, "dropped", { by: "user" });
        books.ledger.prune(-1);
        texts.delete(id);
      }
    }
    const matching = [...texts].filter(([, text]) =>
      wanted.every((start) => text.some((one) => one.startsWith(start))),
    );
    expect(books.found(wanted.join(" "))).toEqual(matching.map(([id]) => id).reverse());
  });
  fc.assert(property, fuzzing);
});

test("filters combine, and pages follow one another with no gap", () => {
  using books = emptyLedger();
  const drafts = fc.sample(
    fc.record({ kind: fc.constantFrom(...someKinds), pick: fc.nat(), title: fc.constantFrom("red", "blue") }),
    { seed: fuzzing.seed, numRuns: 200 },
  );
  const statesOf = (kind) => Object.keys({ ...machineOf(kind).open, ...machineOf(kind).finished });
  const items = drafts.map(({ kind, pick, title }, key) => {
    const state = statesOf(kind)[pick % statesOf(kind).length];
    return books.ledger.upsert({ id: `${kind}:${key}`, kind, state, title }, { by: "user" });
  });
  const filters = fc.record(
    {
      kind: fc.constantFrom(...someKinds),
      state: fc.constantFrom(...someKinds.flatMap(statesOf)),
      all: fc.boolean(),
      search: fc.constantFrom("red", "blue"),
    },
    { requiredKeys: [] },
  );
  const property = fc.property(filters, (filter) => {
    const page = (before?: string) => books.ledger.list({ ...filter, before, limit: 7 });
    const listed = [];
    for (let next = page(); next.length > 0; next = page(next.at(-1).id)) listed.push(...next);
    const wanted = items.filter(
      ({ kind, state, isOpen, title }) =>
        kind === (filter.kind ?? kind) &&
        title === (filter.search ?? title) &&
        (filter.state ? state === filter.state : isOpen || filter.all),
    );
    expect(listed).toEqual(wanted.reverse());
  });
  fc.assert(property, fuzzing);
});

test.each([
  ["Résumé Việt", "resume viet"],
  ["ọ̀rọ̀", "oro"],
  ["한국어 문서", "문서"],
  ["ガイド データ", "デー"],
  ["Ελληνικά", "ελλην"],
  ["йогурт ёлка", "ЙОГ"],
  ["\u095bरूर", "\u091c\u093cरूर"],
  ["山\ufa19社", "山\u795e"],
  ["🦀rust fix🧪tests", "rust tests"],
])("%s is found by itself and by %s, however either is encoded", (text, other) => {
  using books = emptyLedger();
  const forms = (words: string) => [words, words.normalize("NFC"), words.normalize("NFD")];
  for (const [key, form] of forms(text).entries()) books.write(key, form);
  for (const search of [text, other].flatMap(forms))
    expect(books.found(search)).toEqual(["task:2", "task:1", "task:0"]);
});

test("a word with any letter or digit of Unicode in it can be searched for", () => {
  using books = emptyLedger();
  const letters = Array.from({ length: 0x110000 }, (_, code) => String.fromCodePoint(code)).filter((one) =>
    /[\p{L}\p{N}]/u.test(one),
  );
  for (let at = 0; at < letters.length; at += 500) {
    const word = `a${letters.slice(at, at + 500).join("a")}a`;
    books.write(1, word);
    expect(books.found(word)).toEqual(["task:1"]);
  }
});
