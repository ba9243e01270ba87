// What this machine's owner lets the fleet use. It is kept in the store, where no edit of a file can widen it.
import { basename } from "node:path";
import { z } from "zod";
import { findAgent } from "../agents/registry";
import { MusterError } from "../common/errors";
import { argument } from "../config/values";
import { topOf } from "../git/checkouts";
import type { Repos } from "../repos/store";
import type { Launcher } from "../sessions/launcher";
import { specSchema } from "../sessions/schema";
import type { Trust } from "../upkeep/trust";
import { usableFolder } from "../workspaces/folder";
import type { Offers } from "./store";
import { label, plainName } from "./wish";

export type OfferParts = { repos: Repos; launcher: Launcher; trust: Trust };

const places = z.array(z.object({ name: plainName.optional(), dir: argument.startsWith("/") })).default([]);
const cap = z.int().min(0).max(1000).optional();
// A machine tells of at most 1,000, and adds labels of its own.
const mostNames = 997;

export const offerChanges = z.object({
  agents: z.array(z.string()).default([]),
  repos: places,
  folders: places,
  labels: z.array(label).default([]),
  /** Names of any of those. */
  remove: z.array(z.string().trim().toLowerCase()).default([]),
  maxAssigned: cap,
  maxRunning: cap,
  allowsTyping: z.boolean().optional(),
  sharesOwn: z.boolean().optional(),
  dryRun: z.boolean().default(false),
});

function add(named: Record<string, string>, name: string | undefined, dir: string): void {
  const chosen =
    name ??
    plainName.safeParse(
      basename(dir)
        .replace(/[^\w.-]+/g, "-")
        .replace(/^[._-]+/, ""),
    ).data;
  if (!chosen) throw new MusterError(`${dir} needs a name of plain letters. Write it as NAME=FOLDER.`, "usage");
  const twin = Object.keys(named).find((other) => other !== chosen && named[other] === dir);
  if (twin) throw new MusterError(`${dir} is offered as ${twin} already. Withdraw that first, with --remove ${twin}.`);
  if (Object.hasOwn(named, chosen) && named[chosen] !== dir)
    throw new MusterError(`The name ${chosen} is taken by ${named[chosen]}. Write it as NAME=FOLDER.`, "usage");
  named[chosen] = dir;
}

/** Checks all of it before any repository is added or folder trusted. */
export async function changeOffers(
  before: Offers,
  changes: z.output<typeof offerChanges>,
  { repos, launcher, trust }: OfferParts,
) {
  const { remove, dryRun, allowsTyping = before.allowsTyping, sharesOwn = before.sharesOwn } = changes;
  const all = [...before.agents, ...before.labels, ...Object.keys({ ...before.repos, ...before.folders })];
  const unknown = remove.find((name) => !all.includes(name));
  if (unknown) throw new MusterError(`Nothing called ${unknown} is offered. \`muster fleet offer\` shows what is.`);
  const staying = (names: string[]) => names.filter((name) => !remove.includes(name));
  const stayingOf = (named: Record<string, string>) =>
    Object.fromEntries(Object.entries(named).filter(([name]) => !remove.includes(name)));

  const agents = changes.agents.map((name) => findAgent(name).name);
  for (const agent of agents) await launcher.prepare(specSchema.parse({ agent }), "/");
  const assigned = changes.maxAssigned ?? before.caps.assigned;
  const isFollowing = before.caps.running === before.caps.assigned;
  const offers: Offers = {
    ...before,
    at: Date.now(),
    agents: [...new Set([...staying(before.agents), ...agents])],
    labels: [...new Set([...staying(before.labels), ...changes.labels])],
    repos: stayingOf(before.repos),
    folders: stayingOf(before.folders),
    caps: { assigned, running: Math.max(changes.maxRunning ?? (isFollowing ? assigned : before.caps.running), 1) },
    allowsTyping,
    sharesOwn,
  };
  for (const { name, dir } of changes.folders)
    add(offers.folders, name, usableFolder(dir, "Give a folder that exists."));
  for (const { name, dir } of changes.repos)
    add(offers.repos, name, topOf((await repos.configure({ dir }, {}, { dryRun: true })).gitDir));
  if ([offers.labels, Object.keys(offers.repos), Object.keys(offers.folders)].some(({ length }) => length > mostNames))
    throw new MusterError(`A machine offers at most ${mostNames} of each kind. Leave some out.`);
  if (dryRun) return offers;

  for (const { dir } of changes.repos) await repos.configure({ dir });
  const old = Object.values(before.repos).concat(Object.values(before.folders));
  for (const dir of Object.values(offers.repos).concat(Object.values(offers.folders)))
    for (const agent of old.includes(dir) ? agents : offers.agents) await trust.grant({ dir, agent, dryRun });
  return offers;
}
