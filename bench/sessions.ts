// The terminal UI, the CLI and the daemon among many sessions, beside other tools.
import { rmSync } from "node:fs";
import type { World } from "../test/support/world";
import { measureCommands } from "./commands";
import { addAgents, processes, removeAgents } from "./crew";
import { measureFloors } from "./floors";
import { fullHome, plainHome } from "./home";
import { family, median, percentile, repeat, residentMb } from "./measure";
import { measurePeers } from "./peers";
import { figure, heading, row } from "./report";
import { measureStatusDelay } from "./status-delay";
import { Tui } from "./tui";
import { cpuAtRest, measureWatching } from "./watching";

async function addShells(world: World): Promise<void> {
  await world.shell("first");
  await world.shell("second", "--env", "MARK=Ѳ");
}

async function addCrowd(world: World, quiet: number): Promise<void> {
  await addAgents(world, "quiet", quiet);
  await addAgents(world, "busy", 10, 10);
}

/** Like the peers: one shell on an otherwise idle machine. */
async function measureAlone(tui: Tui, peers, floodFile: string): Promise<void> {
  const firstFrame = await tui.firstFrameTime();
  await tui.openAndFocus();
  const echoes = await tui.pty.echoTimes();
  const flood = median(await repeat(5, () => tui.pty.floodTime(floodFile)));
  const memory = residentMb([tui.pty.child.pid]);
  await tui.close();
  const tools = {
    Muster: { firstFrame, echo: median(echoes), echoP99: percentile(echoes, 0.99), flood, memory },
    ...peers,
  };
  const labels = {
    firstFrame: "First frame, ms",
    echo: "Key to echo p50, ms",
    echoP99: "Key to echo p99, ms",
    flood: "10 MB flood, ms",
    memory: "Memory after that, MB",
  };
  heading("One shell", Object.keys(tools));
  for (const [key, label] of Object.entries(labels))
    console.log(`| ${[label, ...Object.values(tools).map((tool) => figure(tool[key]))].join(" | ")} |`);
}

const echoLimit = ({ ccmanager, zellij }) => Math.min(ccmanager.echo, zellij?.echo ?? Infinity) / 4;

function reportFloors({ ui, tmux }): void {
  row("First frame of bare OpenTUI around `tmux attach`", ui.firstFrame, " ms");
  row("Its key to echo, p50", ui.echo, " ms");
  row("Key to echo through `tmux attach` alone, p50", tmux.echo, " ms");
}

async function measureTui(world: World, tui: Tui, peers, floodFile: string): Promise<void> {
  const { firstFrame } = peers.ccmanager;
  row("First full frame", await tui.firstFrameTime(), " ms", firstFrame / 4, "1/4 of ccmanager");
  row("The same, daemon cold", await tui.firstFrameTime({ isCold: true }), " ms", firstFrame / 2, "1/2 of ccmanager");

  await tui.openAndFocus();
  const echoes = await tui.pty.echoTimes();
  row("Key to echo, p50", median(echoes), " ms", echoLimit(peers), "1/4 of the best peer");
  row("Key to echo, p99", percentile(echoes, 0.99), " ms", 16);
  await world.shell("flood", "--", "sh", "-c", `while :; do cat ${floodFile}; done`);
  row("Key to echo while another session floods, p99", percentile(await tui.pty.echoTimes(), 0.99), " ms", 16);
  await world.muster("rm", "flood");
  const flood = median(await repeat(5, () => tui.pty.floodTime(floodFile)));
  row("10 MB flood", flood, " ms", peers["bare tmux"].flood * 1.2, "1.2× bare tmux with one shell");
  const [memory, own] = ["VmRSS", "RssAnon"].map((field) => residentMb([tui.pty.child.pid], field));
  await tui.close();
  const floors = await measureFloors(world, floodFile);
  const crowded = floors.tmux.flood;
  row("The same against bare tmux holding these sessions", flood, " ms", crowded * 1.2, `1.2× ${figure(crowded)} ms`);
  row("TUI memory, after the floods", memory, " MB", 90);
  row("Of that, its own, and not the executable's pages", own, " MB");
  reportFloors(floors);

  await tui.open();
  row("Select another session until it shows, p50", await tui.switchTime(), " ms", 16);
  await world.deliver("first", `cat ${floodFile}; printf '\\321\\244\\n'; seq 60`);
  await world.reach("first", "idle");
  row("Open a scrollback of 10,000 lines", await tui.openingTime("\x1b[5~", "Ѥ"), " ms");
  await world.deliver("first", "clear");
  for (let file = 0; file < 200; file++) world.write(`repo/changed/${file}.txt`, `Ѧ ${"a changed line\n".repeat(100)}`);
  row("Open a diff of 200 files and 20,000 lines", await tui.openingTime("c", "Ѧ"), " ms");
  rmSync(world.path("repo/changed"), { recursive: true });
  await tui.close();
}

async function measureHidden(world: World, tui: Tui): Promise<void> {
  await addAgents(world, "fast", 50, 60);
  await tui.open();
  const { daemon, tmux } = await processes(world);
  const hidden = await cpuAtRest({ muster: [...daemon, ...family(tui.pty.child.pid)], tmux });
  row("Daemon and TUI CPU, 50 hidden sessions at 60 Hz", hidden.muster, "%", 2.2);
  row("tmux's CPU meanwhile", hidden.tmux, "%");
  await tui.close();
  await removeAgents(world, "fast");
}

async function measureThousand(world: World, tui: Tui, peers): Promise<void> {
  heading("1,000 sessions, 10 animating");
  await addCrowd(world, 978);
  row("First full frame", await tui.firstFrameTime(), " ms");
  await tui.openAndFocus();
  const echoes = await tui.pty.echoTimes();
  row("Key to echo, p50", median(echoes), " ms", echoLimit(peers), "as with 100");
  row("Key to echo, p99", percentile(echoes, 0.99), " ms", 16);
  tui.pty.write("\x11");
  row("Select another session until it shows, p50", await tui.switchTime(), " ms", 16);
  await tui.close();
  const groups = await processes(world);
  const many = await cpuAtRest(groups);
  row("Daemon CPU", many.daemon, "%", 1, "as with 100");
  row("tmux's CPU meanwhile", many.tmux, "%");
  row("Daemon memory", residentMb(groups.daemon.slice(0, 1)), " MB");
  reportFloors(await measureFloors(world));
}

export async function measureSessions(): Promise<void> {
  await using world = await fullHome();
  const lines = Array.from({ length: 125_000 }, (_, line) => `${line} `.padEnd(79, "the quick brown fox "));
  const floodFile = world.write("flood", lines.join("\n"));
  await addShells(world);
  const tui = new Tui(world);
  const peers = await measurePeers(world, floodFile);
  await measureAlone(tui, peers, floodFile);

  heading("100 sessions, 10 animating");
  await addCrowd(world, 88);
  await measureTui(world, tui, peers, floodFile);
  await measureStatusDelay(world);
  await measureCommands(world);
  await measureWatching(world);
  await removeAgents(world, "quiet");
  await measureHidden(world, tui);
  await measureThousand(world, tui, peers);
}

/** What the features cost shows in the difference. */
export async function measureDefaults(): Promise<void> {
  heading("The same 100, with default settings");
  await using world = plainHome();
  await addShells(world);
  await addCrowd(world, 88);
  row("First full frame, daemon cold", await new Tui(world).firstFrameTime({ isCold: true }), " ms");
  await measureStatusDelay(world);
  await measureCommands(world);
  await measureWatching(world);
}
