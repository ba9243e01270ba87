import { expect, test } from "bun:test";
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openDatabase } from "../store/database";
import { measureImpact } from "./impact";
import { openIndex } from "./index-file";
import { stintMigrations } from "./stints";

test("periods that are measured together each count only their own time", () => {
  using dir = mkdtempDisposableSync(join(tmpdir(), "muster-"));
  using index = openIndex(join(dir.path, "history.db"));
  using store = openDatabase(":memory:", [stintMigrations]);
  for (const at of [1000, 2000, 3000]) {
    index.run("INSERT INTO requests VALUES (?1, 1, ?1, 'own', 1000000, 0, 0, 0, 0, 0)", [at]);
    store.run("INSERT INTO waits VALUES ('a', ?, 10, '')", [at]);
  }
  const prices = { own: { input: 2, output: 0 } };
  expect(measureImpact(index, store, { short: 3000, long: 2000 }, prices)).toMatchObject({
    short: { total: { requests: 1, cost: 2, waitingMs: 10 } },
    long: { total: { requests: 2, cost: 4, waitingMs: 20 } },
  });
});
