// What the daemon costs while it only watches.
import { join } from "node:path";
import { tmuxProgram, type World } from "../test/support/world";
import { addAgents, processes, removeAgents } from "./crew";
import { cpuPercent, endedChildFaults, residentMb } from "./measure";
import { figure, row } from "./report";

const settleMs = 3000;

export const cpuAtRest = (groups: Record<string, number[]>, afterMs = settleMs) =>
  Bun.sleep(afterMs).then(() => cpuPercent(groups, () => Bun.sleep(20_000)));

/** The way of watching that Muster avoids: a process for each session, every 200 ms. */
async function captureByProcess(world: World, ids: string[]): Promise<void> {
  for (const end = performance.now() + 5000; performance.now() < end; ) {
    const tick = Bun.sleep(200);
    for (const id of ids) world.tmux("capture-pane", "-p", "-e", "-t", `=${id}:`);
    await tick;
  }
}

/** On 100 sessions, of which those called busy animate. It leaves them all quiet. */
export async function measureWatching(world: World): Promise<void> {
  const [sessions, { tmuxSocket }] = [await world.muster("ls"), await world.muster("daemon", "status")];
  const { daemon, tmux } = await processes(world);
  const watching = await cpuAtRest({ daemon, tmux });
  row("Daemon CPU", watching.daemon, "%", 1);
  row("tmux's CPU meanwhile", watching.tmux, "%");
  row("Daemon CPU a minute later", (await cpuAtRest({ daemon }, 40_000)).daemon, "%");
  row("Daemon memory", residentMb(daemon.slice(0, 1)), " MB", 70);
  row("Of that, its own, and not the executable's pages", residentMb(daemon.slice(0, 1), "RssAnon"), " MB");

  const ids = sessions.map(({ id }) => id);
  const { polling } = await cpuPercent({ polling: [process.pid] }, () => captureByProcess(world, ids));
  row("Daemon CPU against a process per capture", watching.daemon, "%", polling / 50, `1/50 of ${figure(polling)}%`);
  const busy = sessions.flatMap(({ id, name }) => (name.startsWith("busy-") ? id : []));
  const loop = [process.execPath, join(import.meta.dir, "bare-watcher.ts"), tmuxProgram, tmuxSocket, ...busy];
  const [bare, reading] = [Bun.spawn(loop), Bun.spawn(loop, { env: { READ: "1" } })];
  const floors = await cpuAtRest({ bare: [bare.pid], reading: [reading.pid] });
  row("A Bun loop that only makes the same captures", floors.bare, "%");
  row("One that also reads a status from each", floors.reading, "%");
  row("Its memory", residentMb([reading.pid]), " MB");
  for (const child of [bare, reading]) child.kill();

  await removeAgents(world, "busy");
  await addAgents(world, "calm", 10);
  const quiet = cpuAtRest({ daemon });
  await Bun.sleep(settleMs);
  const faults = endedChildFaults(daemon[0]);
  row("Daemon CPU, all quiet", (await quiet).daemon, "%", 0.1);
  row("Whether it spawned a process meanwhile", Math.sign(endedChildFaults(daemon[0]) - faults), "", 0);
  const later = await cpuAtRest({ daemon, alone: daemon.slice(0, 1) }, 40_000);
  row("Daemon CPU, all quiet for a minute", later.daemon, "%");
  row("Of that, without its children", later.alone, "%");
}
