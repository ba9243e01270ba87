import { dlopen } from "bun:ffi";
import { readdirSync, readFileSync } from "node:fs";

export const percentile = (samples: number[], rank: number) =>
  samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * rank) - 1];
export const median = (samples: number[]) => percentile(samples, 0.5);

export async function repeat(times: number, sample: (round: number) => Promise<number> | number): Promise<number[]> {
  const samples = [];
  for (let round = 0; round < times; round++) samples.push(await sample(round));
  return samples;
}

export async function timed(task: () => unknown): Promise<number> {
  const start = performance.now();
  await task();
  return performance.now() - start;
}

const proc = (pid: number, file: string) => readFileSync(`/proc/${pid}/${file}`, "utf8");
const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
const statField = (pid: number, field: number) => Number(proc(pid, "stat").split(") ").at(-1).split(" ")[field - 3]);

/** A process and all that descend from it. */
export function family(root: number): number[] {
  const children = Map.groupBy(readdirSync("/proc").map(Number).filter(Boolean), (pid) => {
    try {
      return statField(pid, 4);
    } catch {
      return undefined;
    }
  });
  const below = (pid: number): number[] => [pid, ...(children.get(pid) ?? []).flatMap(below)];
  return below(root);
}

const libc = dlopen("libc.so.6", { clock_gettime: { args: ["i32", "ptr"], returns: "i32" } }).symbols;

/** The process's own clock, which counts threads that have ended, plus the time of children that have ended. */
function cpuMs(pid: number): number {
  const time = new BigInt64Array(2);
  const processClock = (~pid << 3) | 2;
  if (libc.clock_gettime(processClock, time) !== 0) throw new Error(`process ${pid} has ended`);
  return Number(time[0]) * 1000 + Number(time[1]) / 1e6 + (statField(pid, 16) + statField(pid, 17)) * 10;
}

/** Percent of one core that each group of processes takes while `during` runs. */
export async function cpuPercent(groups: Record<string, number[]>, during: () => Promise<unknown>) {
  const read = () => Object.values(groups).map((pids) => sum(pids.map(cpuMs)));
  const before = read();
  const elapsed = await timed(during);
  return Object.fromEntries(
    read().map((ms, index) => [Object.keys(groups)[index], ((ms - before[index]) / elapsed) * 100]),
  );
}

export const residentMb = (pids: number[], field = "VmRSS") =>
  sum(pids.map((pid) => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(proc(pid, "status"))?.[1] ?? 0))) / 1024;

/** Grows whenever a child of the process ends, however briefly it ran. */
export const endedChildFaults = (pid: number) => statField(pid, 11);
