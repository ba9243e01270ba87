import { readFileSync } from "node:fs";
import { pollUntil } from "../common/async";
import { codeOf } from "../common/errors";
import { run } from "./run";

type ProcessTable = {
  parentOf(pid: number): number | undefined;
  commandLineOf(pid: number): string;
  /** It has ended, and only waits for its parent to collect it. */
  isZombie(pid: number): boolean;
  /** The process group that has the keyboard in this process's terminal. */
  foregroundOf(pid: number): number;
  /** The variables that the process was started with, as NAME=value. */
  environmentOf(pid: number): string[];
};

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return ""; // The process has ended, or is another user's.
  }
}

// /proc answers for a thread's id too, and the id of a process that has ended may have gone to a thread.
const isProcess = (pid: number) => readProc(pid, "status").includes(`\nTgid:\t${pid}\n`);

const linux: ProcessTable = {
  parentOf: (pid) => Number(/^PPid:\s*(\d+)$/m.exec(readProc(pid, "status"))?.[1]) || undefined,
  commandLineOf: (pid) => (isProcess(pid) ? readProc(pid, "cmdline").replaceAll("\0", " ") : ""),
  isZombie: (pid) => /^State:\s*Z/m.test(readProc(pid, "status")),
  foregroundOf: (pid) => Number(readProc(pid, "stat").split(") ").at(-1)?.split(" ")[5]),
  environmentOf: (pid) => readProc(pid, "environ").split("\0"),
};

const ps = (...args: string[]) => Bun.spawnSync(["/bin/ps", ...args]).stdout.toString();
const mac: ProcessTable = {
  parentOf: (pid) => Number(ps("-o", "ppid=", "-p", String(pid))) || undefined,
  commandLineOf: (pid) => ps("-ww", "-o", "command=", "-p", String(pid)),
  isZombie: (pid) => ps("-o", "stat=", "-p", String(pid)).trim().startsWith("Z"),
  foregroundOf: (pid) => Number(ps("-o", "tpgid=", "-p", String(pid))),
  environmentOf: (pid) => ps("-Eww", "-o", "command=", "-p", String(pid)).trim().split(" "),
};

const table = process.platform === "darwin" ? mac : linux;

/** A process, then its parent, and so on up. Lazy, since callers stop at the first that they know. */
export function* lineage(pid: number): Generator<number> {
  for (let next: number | undefined = pid; next !== undefined && next > 1; next = table.parentOf(next)) yield next;
}

export const { commandLineOf } = table;

export const isInForeground = (pid: number): boolean => table.foregroundOf(pid) === pid;

/** Whether the shell that has the keyboard in this process's terminal is running a script or `-c`, not a prompt. */
export function isRunningScript(pid: number): boolean {
  const words = table.commandLineOf(table.foregroundOf(pid)).replace(/ --(rcfile|init-file) \S+/, "");
  return words
    .trim()
    .split(" ")
    .slice(1)
    .some((word) => !word.startsWith("-"));
}

/** Whether a process has started, since then, a descendant that still runs in a process group of its own. */
export async function hasJobSince(root: number, since: number): Promise<boolean> {
  const { stdout } = await run(["/bin/ps", "-A", "-o", "pid=,ppid=,pgid=,etime="], { env: {} });
  const rows = stdout
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  const children = Map.groupBy(rows, ([, parent]) => Number(parent));
  // The age is [[days-]hours:]minutes:seconds, rounded down.
  const seconds = (age = "") =>
    age
      .split(/[-:]/)
      .reverse()
      .reduce((sum, part, at) => sum + Number(part) * ([1, 60, 3600, 86_400][at] ?? 0), 0);
  const hasJob = (pid: number): boolean =>
    (children.get(pid) ?? []).some(
      ([child, , group, age]) =>
        (Number(group) !== root && Date.now() - seconds(age) * 1000 >= since) || hasJob(Number(child)),
    );
  return hasJob(root);
}

export function variableOf(pid: number, name: string): string | undefined {
  return table
    .environmentOf(pid)
    .find((entry) => entry.startsWith(`${name}=`))
    ?.slice(name.length + 1);
}

/** Returns whether the process (or, for a negative pid, its group) was there to be signalled. */
export function sendSignal(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (codeOf(error) === "ESRCH" || codeOf(error) === "EPERM") return false;
    throw error;
  }
}

/** Asks a process group to end, and forces it if its leader is still there after the grace period. */
export async function endProcessGroup(leader: number, graceMs: number): Promise<void> {
  sendSignal(-leader, "SIGTERM");
  // An interactive shell ignores SIGTERM, and passes SIGHUP on to its jobs.
  sendSignal(leader, "SIGHUP");
  if (await hasEnded(leader, graceMs)) return;
  sendSignal(-leader, "SIGKILL");
  await hasEnded(leader, 1000);
}

export const hasEnded = (pid: number, withinMs: number): Promise<boolean> =>
  pollUntil(() => !sendSignal(pid, 0) || table.isZombie(pid), withinMs);
