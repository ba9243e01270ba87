import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { panesPerServer } from "../../src/tmux/servers";
import { Terminal } from "../support/terminal";
import { isAlive, until, World } from "../support/world";

test("sessions beyond one tmux server's share go to a second, and are looked after alike", async () => {
  await using world = new World();
  await world.shell("near");
  const fillers = Array.from({ length: panesPerServer + 3 }, (_, number) => `filler-${number}`);
  for (const batch of Map.groupBy(fillers, (_, index) => index >> 4).values())
    await Promise.all(batch.map((name) => world.shell(name, "--", "cat")));
  const far = await world.shell("far");
  expect(world.tmux("list-sessions").trim().split("\n").length).toBeLessThanOrEqual(panesPerServer + 1);
  expect(world.tmux("list-sessions")).not.toContain(far.id);

  const pids = async () => (await world.muster("ls")).map(({ pid }) => pid);
  const before = await pids();
  await world.killDaemon();
  await world.deliver("far", "echo far-$((1 + 1))");
  expect(await pids()).toEqual(before);

  const tui = new Terminal(world);
  await tui.shows("near");
  tui.press("End");
  await tui.shows("far-2");

  process.kill(Number(world.file("muster/tmux-2.pid")), "SIGKILL");
  await until(async () => ![far.pid, null].includes((await world.session("far")).pid));
  await world.reach("far", "idle");
  expect((await pids())[0]).toBe(before[0]);

  const server = Number(world.file("muster/tmux-2.pid"));
  tui.press("q");
  await tui.shows("[ended 0]");
  await world.muster("down");
  await until(() => !isAlive(server));
  expect(existsSync(world.path("muster/tmux-2.pid"))).toBe(false);
});
