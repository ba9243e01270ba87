import { afterAll, expect, test } from "bun:test";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openDatabase } from "./database";
import { EventLog, eventMigrations } from "./events";

const dir = mkdtempSync(join(tmpdir(), "muster-"));
afterAll(() => rmSync(dir, { recursive: true }));

test("migrations run once, in order, and a failing one changes nothing", () => {
  const open = (...steps) => openDatabase(join(dir, "db"), [{ feature: "notes", steps }]);
  const first = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')";
  const second = "ALTER TABLE notes ADD pinned INTEGER DEFAULT 0";
  open(first).close();
  expect(() => open(first, second, "nonsense")).toThrow("Cannot open the store");
  expect(open(first).query("SELECT * FROM notes").all()).toEqual([{ text: "kept" }]);
  expect(open(first, second).query("SELECT * FROM notes").all()).toEqual([{ text: "kept", pinned: 0 }]);
});

test("only a damaged store is to be moved aside", () => {
  writeFileSync(join(dir, "damaged"), "not a store".repeat(100));
  expect(() => openDatabase(join(dir, "damaged"), [])).toThrow("move it aside");
  expect(() => openDatabase(join(dir, "missing/db"), [])).toThrow(/disk has room, and that you may write there\.$/);
});

test("a change that fails leaves no event, no write and nothing in memory", () => {
  const db = openDatabase(":memory:", [
    eventMigrations,
    { feature: "notes", steps: ["CREATE TABLE notes (text TEXT UNIQUE)"] },
  ]);
  const events = new EventLog(db);
  const seen = [];
  events.published.on(({ type }) => seen.push(type));
  const adding = (text) => ({
    write: () => db.run("INSERT INTO notes VALUES (?)", [text]),
    remember: () => seen.push(text),
  });
  events.commit({ type: "first" }, adding("a"));
  expect(() => events.commit({ type: "second" }, adding("b"), adding("a"))).toThrow("UNIQUE");
  events.broadcast({ type: "fleeting" });
  expect(seen).toEqual(["a", "first", "fleeting"]);
  expect(events.after(0, 10)).toMatchObject([{ type: "first", seq: 1 }]);
  expect(db.query("SELECT text FROM notes").values()).toEqual([["a"]]);
});
