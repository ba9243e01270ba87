// What is done to Muster. Each fault has ended when its function returns. `size` is a seeded number from 0 to 1.
import { Database } from "bun:sqlite";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { family } from "../bench/measure";
import { commandLineOf, hasEnded, sendSignal } from "../src/host/processes";
import { until } from "../test/support/world";
import type { Site } from "./site";

async function end(pid: number, signal: NodeJS.Signals): Promise<void> {
  sendSignal(pid, signal);
  if (!(await hasEnded(pid, 30_000))) throw new Error(`Process ${pid} outlived ${signal}: ${commandLineOf(pid)}`);
}

/** tmux wakes any pane that it finds stopped, so parents stop first and go on last. */
async function pause(pids: number[], ms: number): Promise<void> {
  for (const pid of pids) sendSignal(pid, "SIGSTOP");
  await Bun.sleep(ms);
  for (const pid of pids.toReversed()) sendSignal(pid, "SIGCONT");
}

// Most are brief. The longest outlast every time limit of a hook and of a delivery.
const pauseMs = (size: number) => 500 + size ** 3 * 12_000;

export const endingTheDaemon = {
  "Kill the daemon": async (site: Site) => end(await site.daemonPid(), "SIGKILL"),
  "Stop the daemon, as an update does": async (site: Site) => end(await site.daemonPid(), "SIGTERM"),
};

export const faults = {
  ...endingTheDaemon,

  async "Kill the control client"(site: Site) {
    const isControl = (pid: number) => commandLineOf(pid).includes(" -C attach-session ");
    await end(await until(async () => family(await site.daemonPid()).find(isControl)), "SIGKILL");
  },

  async "Kill the tmux server"(site: Site) {
    const pid = await site.serverPid();
    site.killedServers.add(pid);
    await end(pid, "SIGKILL");
  },

  async "Kill the UIs"(site: Site) {
    const { victims } = site;
    for (const { child } of victims) child.kill("SIGKILL");
    site.reopenVictims();
    await Promise.all(victims.map((ui) => ui.close()));
  },

  async "Fill the disk"(site: Site, size: number) {
    const filler = join(site.state, "filler");
    const block = new Uint8Array(1 << 20);
    const isFull = () => {
      try {
        writeFileSync(filler, block, { flag: "a" });
        return false;
      } catch (error) {
        if (error.code !== "ENOSPC") throw error;
        return true;
      }
    };
    // SQLite would write over its old log, which needs no room.
    await until(() => {
      using store = new Database(join(site.state, "muster.db"));
      return store.query("PRAGMA wal_checkpoint(TRUNCATE)").get().busy === 0;
    });
    for (const stop = Date.now() + 500 + size * 4000; Date.now() < stop; await Bun.sleep(50)) while (!isFull());
    rmSync(filler, { force: true });
  },

  async "Pause every process, as a sleep does"(site: Site, size: number) {
    const roots = [await site.daemonPid(), await site.serverPid(), site.tui.child.pid];
    await pause(roots.flatMap(family), pauseMs(size));
  },

  async "Pause the daemon alone"(site: Site, size: number) {
    await pause([await site.daemonPid()], pauseMs(size));
  },

  async "Flood five panes"(site: Site, size: number) {
    const agents = (await until(() => site.muster("ls"))).filter(
      ({ agent, status }) => agent === "claude" && status === "idle",
    );
    const first = Math.floor(size * Math.max(agents.length - 5, 0));
    for (const { pid } of agents.slice(first, first + 5)) sendSignal(pid, "SIGUSR2");
  },
};
