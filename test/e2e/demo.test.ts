import { expect, test } from "bun:test";
import { startDemo } from "../support/demo-world";
import { until } from "../support/world";

test("the demo opens with one agent waiting, one working and one idle", async () => {
  await using world = await startDemo();
  await world.shows("try-me", "scripted model");
  await world.shows("add-search", "Step 2");
  const statuses = async () => (await world.muster("ls")).map(({ status }) => status).join();
  await until(async () => (await statuses()) === "waiting,idle,working,idle,idle", statuses);
  expect(await world.screen("fix-login")).toContain("./test.sh");
});
