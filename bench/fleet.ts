// A real nats-server and real daemons, all on this machine.
import { folderIn, TestFleet } from "../test/support/fleet";
import { natsProgram } from "../test/support/servers";
import { until } from "../test/support/world";
import { processes, withApi } from "./crew";
import { cpuPercent, median, percentile, repeat, residentMb, timed } from "./measure";
import { prompt } from "./peers";
import { Pty } from "./pty";
import { figure, heading, row } from "./report";

const [machines, each] = [50, 20];

async function echoOn(world, name: string): Promise<number[]> {
  const tui = new Pty([world.program, "attach", name], { env: world.env, cwd: world.repo });
  await tui.see(prompt);
  await Bun.sleep(500);
  return tui.echoTimes().finally(() => tui.close());
}

async function measurePair(): Promise<void> {
  await using fleet = await TestFleet.start();
  const [hub, far] = [fleet.hub, fleet.machine()];
  for (const world of [hub, far]) world.write(".bashrc", `PS1='${prompt} '\nHISTFILE=\n`);
  await fleet.join("far", {
    world: far,
    isDirect: true,
    offers: ["--agent", "shell", "--repo", far.repo, "--typing", "--max-assigned", "20"],
  });
  await hub.shell("near");
  const start = (round) => timed(() => hub.muster("new", `far-${round}`, "--on", "far", "--agent", "shell"));
  row("`muster new --on` until it runs, in a worktree", median(await repeat(7, start)), " ms");
  const [here, there] = [await echoOn(hub, "near"), await echoOn(hub, "far-0")];
  row("What remote echo adds, p50", median(there) - median(here), " ms", 5, `local is ${figure(median(here))} ms`);
  row("Remote echo, p99", percentile(there, 0.99), " ms");
  const send = () => Bun.sleep(200).then(() => timed(() => hub.deliver("far-1", "true")));
  row("`muster send --wait` to a remote shell", median(await repeat(9, send)), " ms");
}

async function measureMany(): Promise<void> {
  await using fleet = await TestFleet.start();
  const { hub } = fleet;
  for (let number = 0; number < machines; number++) {
    const world = fleet.machine();
    const folders = Array.from({ length: each }, (_, at) => ["--folder", folderIn(world, `f${at}`)]).flat();
    const offers = ["--agent", "shell", ...folders, "--max-assigned", String(each), "--max-running", "2"];
    await fleet.join(`m${number}`, { world, isDirect: true, offers });
  }
  const workers = await Promise.all(fleet.worlds.slice(1).map(async (world) => (await processes(world)).daemon[0]));
  const parts = {
    hub: (await processes(hub)).daemon.slice(0, 1),
    server: [fleet.serverPid],
    worker: workers.slice(0, 1),
  };
  await withApi(hub, async (api) => {
    const startedAt = performance.now();
    const when = async (isSo) => {
      while (!(await api.fleet.list()).every(isSo)) await Bun.sleep(250);
      return (performance.now() - startedAt) / 1000;
    };
    const wish = (number) => ({ name: `r${number}`, agent: "shell", place: { folder: `f${number % each}` } });
    const busy = await cpuPercent({ hub: parts.hub, server: parts.server, workers }, async () => {
      await Promise.all(
        Array.from({ length: machines * each }, (_, number) => api.fleet.request({ wish: wish(number) })),
      );
      row("1,000 requests made and placed", await when(({ machine }) => machine), " s", 10);
    });
    row("CPU meanwhile of the operator, which places them", busy.hub, "%");
    row("Of nats-server", busy.server, "%");
    row("Of the 50 workers, which make their sessions", busy.workers, "%");
    row("Until each has its session on its machine", await when(({ session }) => session), " s");
    await until(
      async () => (await api.fleet.list()).filter(({ state }) => state === "running").length === machines * 2,
    );
  });
  await Bun.sleep(5000);
  for (const words of [["ls"], ["fleet", "ls"], ["fleet", "machines"]])
    row(`\`muster ${words.join(" ")}\``, median(await repeat(9, () => timed(() => hub.run(words)))), " ms");
  const cpu = await cpuPercent(parts, () => Bun.sleep(30_000));
  for (const [name, label] of [
    ["server", "nats-server"],
    ["hub", "The operator's daemon"],
    ["worker", "A worker's daemon"],
  ]) {
    row(`${label} at rest, CPU`, cpu[name], "%");
    row(`${label}, memory`, residentMb(parts[name]), " MB");
  }
  process.kill(fleet.serverPid, "SIGKILL");
  const killedAt = Date.now();
  const isBack = async () =>
    (await hub.muster("fleet", "machines")).every(({ seenAt }) => Date.parse(seenAt) > killedAt);
  row("All 50 back after the server is killed", (await timed(() => until(isBack))) / 1000, " s");
}

export async function measureFleet(): Promise<void> {
  if (!natsProgram) return console.log("\nThe fleet was not measured, as nats-server is not installed.");
  heading("A fleet of 2");
  await measurePair();
  heading("A fleet of 50 workers");
  await measureMany();
}
