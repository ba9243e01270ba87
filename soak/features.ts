// Whether the features around the sessions have come right after a round.
import { readdirSync, readlinkSync } from "node:fs";
import { commandLineOf } from "../src/host/processes";
import type { Site } from "./site";

function workingFolderOf(pid: number): string | undefined {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return undefined; // It has ended.
  }
}

/** What is still wrong, in words. */
export async function ailingFeatures(site: Site): Promise<string[]> {
  const [sources, { membership }, [plugin], web] = await Promise.all(
    ["ledger sync", "fleet status", "plugin ls", "web status"].map((line) => site.muster(...line.split(" "))),
  );
  const pids = readdirSync("/proc").map(Number).filter(Boolean);
  const plugins = pids.filter(
    (pid) => /^python\S* worklog/.test(commandLineOf(pid)) && workingFolderOf(pid)?.startsWith(site.home),
  );
  const servers = pids.filter((pid) => commandLineOf(pid).includes(`nats-server -c ${site.state}`));
  const ailments = [
    ...sources.map(({ name, problem }) => problem && `${name}: ${problem}`),
    !membership.isConnected && `the fleet: ${membership.problem}`,
    servers.length !== 1 && `${servers.length} processes of nats-server`,
    plugin.state !== "running" && `the plugin is ${plugin.state}: ${plugin.reason}`,
    plugins.length !== 1 && `${plugins.length} processes of the plugin`,
  ].filter(Boolean);
  // The console is asked last, since it limits how often a stranger may ask.
  if (ailments.length > 0) return ailments;
  const page = await fetch(`${web.origin}/pair`).catch(() => undefined);
  return page?.ok ? [] : [`the web console: ${web.problem ?? page?.status}`];
}
