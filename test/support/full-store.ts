import { Database } from "bun:sqlite";
import { readdirSync } from "node:fs";
import { until, type World } from "./world";

export function failAsFullDisk(): never {
  throw Object.assign(new Error("database or disk is full"), { code: "SQLITE_FULL" });
}

/** Has each commit of the daemon fail as on a full disk: SQLite gives that same error when a table is out of row numbers. */
export function fillStore(world: World) {
  const setLastEvent = (number: string) => {
    using store = new Database(world.path("muster/muster.db"));
    store.run(`PRAGMA busy_timeout = 10000; UPDATE sqlite_sequence SET seq = ${number} WHERE name = 'events'`);
  };
  const logged = () =>
    readdirSync(world.path("muster/logs"))
      .map((name) => world.file(`muster/logs/${name}`))
      .join("");
  const before = logged();
  const makeRoom = () => setLastEvent("(SELECT max(seq) FROM events)");
  setLastEvent("9223372036854775807");
  return {
    makeRoom,
    /** Once the daemon has logged this one more time. */
    makeRoomAfter: (failure: RegExp) =>
      until(() => logged().split(failure).length > before.split(failure).length).then(makeRoom),
  };
}
