// Where each request goes, and what becomes of it there. Pure.
import { minuteMs } from "../common/clock";
import { plural } from "../common/text";
import { keys, requestOf, ticketOf } from "./names";
import { type About, isOver, isSilent, type Machine, type Request, silentMsOf } from "./records";

export type Standing = {
  requests: ReadonlyMap<string, Request>;
  machines: ReadonlyMap<string, Machine>;
  /** Requests that a newer Muster wrote. */
  unreadable: ReadonlySet<string>;
  now: number;
  /** Since when this machine has been listening. Silence before that may have been its own deafness. */
  hearingSince: number;
};

/** With no value, the key is deleted. Each is made only if the key is still as it was read. */
export type Write = { key: string; value?: unknown };

type Load = { machine: Machine; name: string; count: number; folders: Set<string> };

/** Why this machine could never run it, as it is set up now. */
export function whyUnfit(wish: Request["wish"], about: Pick<About, "agents" | "repos" | "folders" | "labels">) {
  const { place, labels, options, effort } = wish;
  if ("repo" in place && !about.repos.includes(String(place.repo)))
    return `does not offer the repository ${place.repo}`;
  if ("folder" in place && !about.folders.includes(String(place.folder)))
    return `does not offer the folder ${place.folder}`;
  const agent = wish.agent ? about.agents.find(({ name }) => name === wish.agent) : about.agents[0];
  if (!agent) return wish.agent ? `does not offer ${wish.agent}` : "offers no agent";
  // A prompt that was meant for an agent would be a command to a shell.
  if (!wish.agent && agent.name === "shell") return "offers only a shell, which a request must ask for by name";
  const option = options.find((name) => !agent.options.includes(name));
  if (option) return `has no option ${option} for ${agent.name}`;
  if (effort && agent.efforts.length > 0 && !agent.efforts.includes(effort))
    return `has no effort ${effort} for ${agent.name}`;
  const missing = labels.find((label) => !about.labels.includes(label));
  return missing && `lacks the label ${missing}`;
}

const folderOf = ({ wish: { place } }: Request) => ("folder" in place ? String(place.folder) : undefined);

function whyNot(request: Request, { machine, count, folders }: Load, now: number): string | undefined {
  const { about, member } = machine;
  if (!about || isSilent(machine, now)) return "is silent";
  if (member?.isDraining) return "is drained";
  const unfit = whyUnfit(request.wish, about);
  if (unfit) return unfit;
  const refusal = request.refusals[machine.id];
  if (refusal?.offeredAt === about.offeredAt) return `gave it back: ${refusal.reason}`;
  if (count >= about.caps.assigned) return "is full";
  return folders.has(folderOf(request) ?? "") ? `has a session in ${folderOf(request)}` : undefined;
}

function loadsOf({ machines, requests }: Standing): Map<string, Load> {
  const loads = new Map<string, Load>();
  const byAge = [...machines.values()].sort((a, b) => (a.member?.joinedAt ?? 0) - (b.member?.joinedAt ?? 0));
  for (const machine of byAge) {
    const { id, member, about, assignment, report } = machine;
    if (!member || member.isRevoked) continue;
    const fenced = [...assignment.keys()].filter((ticket) => {
      const request = requests.get(requestOf(ticket));
      return !(request?.machine === id && ticketOf(request) === ticket) && !isOver(report.get(ticket));
    });
    const count = fenced.length + (about?.orphans.sessions.length ?? 0);
    loads.set(id, { machine, name: member.name, count, folders: new Set(about?.busyFolders) });
  }
  for (const request of requests.values()) addTo(loads.get(request.machine ?? ""), request);
  return loads;
}

function addTo(load: Load | undefined, request: Request): void {
  if (!load) return;
  load.count++;
  const folder = folderOf(request);
  if (folder) load.folders.add(folder);
}

const freeShare = ({ machine, count }: Load) => 1 - count / (machine.about?.caps.assigned ?? 1);
const candidates = ({ wish }: Request, loads: Load[]) => loads.filter(({ name }) => !wish.on || name === wish.on);

/** The next state of a request that is on a machine. Null deletes it. */
function advance(request: Request, machine: Machine | undefined, standing: Standing): Request | null {
  const { now, hearingSince } = standing;
  const { wanted, wish } = request;
  const unplaced = wanted === "release" ? null : { ...request, machine: null, wanted: "run" as const };
  const report = machine?.report.get(ticketOf(request));
  if (report?.state === "ended") return wanted === "move" ? unplaced : null;
  if (report?.state === "busy") return unplaced;
  if (machine && report?.state === "refused") {
    const refusal = { reason: report.reason ?? "", offeredAt: machine.about?.offeredAt ?? 0 };
    return unplaced && { ...unplaced, refusals: { ...request.refusals, [machine.id]: refusal } };
  }
  const silentMs = now - Math.max(machine?.seenAt ?? 0, hearingSince);
  const isGone = !machine?.member || machine.member.isRevoked;
  const isLost = isGone || silentMs > silentMsOf(machine);
  if (wanted === "release") return isGone ? null : request;
  if (isLost && (wanted === "move" || silentMs > (wish.moveAfterMinutes ?? Number.POSITIVE_INFINITY) * minuteMs))
    return unplaced;
  return wanted === "run" && machine?.member?.isDraining ? { ...request, wanted: "move" } : request;
}

/** A machine reads only its own keys, so each request that is placed is copied under them. */
function assignmentWrites({ requests, machines, unreadable }: Standing): Write[] {
  const writes: Write[] = [];
  for (const request of requests.values()) {
    const machine = machines.get(request.machine ?? "");
    const [ticket, isEnding] = [ticketOf(request), request.wanted !== "run"];
    if (!machine?.member || machine.member.isRevoked || isOver(machine.report.get(ticket))) continue;
    const told = machine.assignment.get(ticket);
    if (!told || (!told.isEnding && (isEnding || Object(told.wish).name !== request.wish.name)))
      writes.push({ key: keys.assignment(machine.id, ticket), value: { isEnding, wish: request.wish } });
  }
  for (const { id, member, assignment, report, session } of machines.values()) {
    if (member?.isRevoked) {
      for (const [kind, held] of Object.entries({ assignment, report, session }))
        for (const name of held.keys()) writes.push({ key: keys[kind as "report"](id, name) });
      continue;
    }
    for (const [ticket, told] of assignment) {
      const request = requests.get(requestOf(ticket));
      if (unreadable.has(requestOf(ticket)) || (request?.machine === id && ticketOf(request) === ticket)) continue;
      const key = keys.assignment(id, ticket);
      if (isOver(report.get(ticket))) writes.push({ key });
      else if (!told.isEnding) writes.push({ key, value: { ...told, isEnding: true } });
    }
  }
  return writes;
}

export function nextWrites(standing: Standing): Write[] {
  const { requests, machines, now } = standing;
  const writes = assignmentWrites(standing);
  const loads = [...loadsOf(standing).values()];
  const oldestFirst = [...requests.values()].sort((a, b) => a.at - b.at || (a.id < b.id ? -1 : 1));
  for (const request of oldestFirst) {
    const key = keys.request(request.id);
    if (request.machine) {
      const next = advance(request, machines.get(request.machine), standing);
      if (next !== request) writes.push({ key, value: next ?? undefined });
    } else if (request.wanted === "release") {
      writes.push({ key });
    } else {
      let best: Load | undefined;
      for (const load of candidates(request, loads))
        if ((!best || freeShare(load) > freeShare(best)) && !whyNot(request, load, now)) best = load;
      addTo(best, request);
      if (best) writes.push({ key, value: { ...request, machine: best.machine.id, epoch: request.epoch + 1 } });
    }
  }
  return writes;
}

/** Returns what says, of a request that waits, why no machine has it. Undefined if one is about to. */
export function explainer(standing: Standing): (request: Request) => string | undefined {
  const loads = [...loadsOf(standing).values()];
  return (request) => {
    const asked = candidates(request, loads);
    if (asked.length === 0) return `there is no machine called ${request.wish.on}`;
    const byReason = Map.groupBy(asked, (load) => whyNot(request, load, standing.now));
    if (byReason.has(undefined)) return undefined;
    const who = (all: Load[]) =>
      `${all.length > 1 ? "each of " : ""}${all.length > 3 ? plural(all.length, "machine") : all.map(({ name }) => name).join(", ")}`;
    return [...byReason].map(([reason, all]) => `${who(all)} ${reason}`).join("; ");
  };
}
