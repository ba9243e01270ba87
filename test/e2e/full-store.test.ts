import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { dayMs } from "../../src/common/clock";
import { addClerk, heard } from "../support/clerk";
import { addForge } from "../support/fake-github";
import { fillStore } from "../support/full-store";
import { until, World } from "../support/world";

const waitsForGo = "echo ran >> ~/count; while [ ! -e ~/go ]; do sleep 0.05; done; touch ~/ended";

/** Runs a command of Muster's that runs `waitsForGo`, and has the disk full as that ends. */
async function endingOnFullDisk(world: World, ...args: string[]) {
  const ended = world.run(args);
  await until(() => world.file("count"));
  const { makeRoom } = fillStore(world);
  expect(await world.refusal("section", "add", "Work")).toContain("The disk is full");
  world.write("go", "");
  await until(() => world.file("ended") === "");
  await Bun.sleep(500);
  makeRoom();
  await ended;
}

test("an approved command that ends on a full disk is recorded as done, and runs once", async () => {
  await using world = new World();
  const { id } = await world.muster("propose", "command", waitsForGo);
  await endingOnFullDisk(world, "approve", id);
  expect([(await world.muster("proposal", "show", id)).state, world.file("count")]).toEqual(["done", "ran\n"]);
});

test("a morning that ends on a full disk counts as run", async () => {
  await using world = new World();
  world.configure(`[workday]\nenabled = false\norchestrator = "none"\nsetup = [{ run = "${waitsForGo}" }]`);
  await addForge(world);
  await endingOnFullDisk(world, "morning");
  expect((await world.events()).filter(({ type }) => type === "workday.morning")).toHaveLength(1);
});

test("a job whose gate ends on a full disk has that run on record", async () => {
  await using world = new World();
  addClerk(world);
  await world.muster("job", "add", "look", "look", "--cron", "@yearly", "--gate", `${waitsForGo}; false`);
  await endingOnFullDisk(world, "job", "run", "look");
  expect((await world.muster("job", "show", "look")).runs).toMatchObject([{ outcome: "no work" }]);
});

test("a job that comes due on a full disk runs once there is room", async () => {
  await using world = new World();
  addClerk(world);
  await world.muster("new", "a");
  await world.reach("a", "idle");
  const due = new Date(Date.now() + 3000);
  const cron = `${due.getUTCSeconds()} ${due.getUTCMinutes()} * * * *`;
  await world.muster("job", "add", "hourly", "check in", "--cron", cron, "--tz", "UTC", "--session", "a");
  const { makeRoom } = fillStore(world);
  await Bun.sleep(due.getTime() + 300 - Date.now());
  makeRoom();
  await until(() => heard(world).length > 0);
  expect((await world.muster("job", "show", "hourly")).runs).toMatchObject([{ outcome: "sent" }]);
});

test("learning that is refused on a full disk can be run later, and a run that comes due waits for room", async () => {
  await using world = new World();
  const states = async () => (await world.muster("learn", "ls")).runs.map(({ state }) => state);
  await world.muster("daemon", "start");
  const store = fillStore(world);
  expect(await world.refusal("learn")).toContain("The disk is full");
  store.makeRoom();
  await world.muster("learn");

  await world.muster("daemon", "stop");
  using db = new Database(world.path("muster/muster.db"));
  db.run("UPDATE learning_runs SET body = json_set(body, '$.at', ?)", [Date.now() - 2 * dayMs]);
  await world.muster("daemon", "start");
  const again = fillStore(world);
  world.amend("", "[learning]\nenabled = true");
  await Bun.sleep(500);
  expect(await states()).toEqual(["done"]);
  again.makeRoom();
  await until(async () => (await states()).join() === "done,done");
});
