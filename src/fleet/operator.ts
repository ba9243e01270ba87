import { coalesced } from "../common/async";
import { MusterError } from "../common/errors";
import type { MessageStore } from "../messages/store";
import { splitAddress } from "../sessions/directory";
import type { Viewers } from "../viewers/viewers";
import type { Board } from "./board";
import { callMachine } from "./calls";
import { LastListed, type ListedParts } from "./last-listed";
import type { Link } from "./link";
import { nextWrites, type Standing } from "./placement";
import { isSilent, type Machine } from "./records";
import { RemoteInbox } from "./remote-inbox";
import { cutOff, rowsOf, whyStale } from "./roster";
import { routeLetters } from "./router";
import type { Membership } from "./store";
import type { Wire } from "./wire";

type Parts = ListedParts & {
  self: Membership;
  board: Board;
  link: Link;
  messages: MessageStore;
  viewers: Viewers;
};

const tickMs = 1000;
const writesAtOnce = 200;

/** Places requests, routes letters, and shows the other machines' sessions. Any number of operators may do so at once. */
export class Operator {
  readonly inbox: RemoteInbox;
  readonly lastListed: LastListed;
  private readonly stale = new Set<string>();
  private readonly asked = new Set<string>();
  /** Marked unread by hand, and so not read until someone turns to them again. */
  private readonly keptUnread = new Set<string>();
  private tickedAt = Date.now();
  private wokeAt = 0;
  private silent = new Set<string>();

  constructor(readonly parts: Parts) {
    this.lastListed = new LastListed(parts);
    const reachable = () => this.others().filter((machine) => !this.whyStale(machine));
    this.inbox = new RemoteInbox({ board: parts.board, reachable, call: (...args) => this.call(...args) });
  }

  /** Returns what stops it. */
  start(): (() => void)[] {
    const { board, link, directory, viewers } = this.parts;
    const place = coalesced(2, () => this.place().catch((error) => link.wire?.fail(error)));
    const show = coalesced(2, async () => this.show());
    const note = (id: string | null) => {
      if (id) this.stale.add(id);
      place();
      show();
    };
    const tick = setInterval(() => {
      this.noteSleep();
      const silent = this.others().filter((machine) => isSilent(machine, Date.now()));
      const ids = new Set(silent.map(({ id }) => id));
      for (const id of ids.symmetricDifference(this.silent)) note(id);
      this.silent = ids;
      // An alert, or a request's own rule, may have come due.
      if (!silent.some(({ assignment }) => assignment.size > 0)) return;
      place();
      this.inbox.changed.emit();
    }, tickMs);
    directory.whyUnreached = (address) => {
      const machine = board.named(splitAddress(address).machine);
      if (machine) return this.whyStale(machine);
      if (link.wire) return undefined;
      return cutOff;
    };
    return [
      () => clearInterval(tick),
      this.lastListed.start(),
      () => [...board.machines.keys()].map((id) => directory.replace(id, [])),
      board.changed.on(note),
      link.changed.on(() => [...board.machines.keys(), ...(link.wire ? this.lastListed.machineIds : [])].map(note)),
      viewers.changed.on(() => this.attend()),
      viewers.noticed.on((id) => this.keptUnread.delete(id) && this.attend()),
      directory.changed.on(() => this.attend()),
    ];
  }

  attach(wire: Wire): Promise<void> {
    return routeLetters(wire, this.parts.board);
  }

  standing(): Standing {
    const { board, link } = this.parts;
    const { requests, machines, unreadable } = board;
    this.noteSleep();
    return { requests, machines, unreadable, now: Date.now(), hearingSince: Math.max(link.since, this.wokeAt) };
  }

  /** A connection to this machine's own server outlasts its sleep, which must not count as the others' silence. */
  private noteSleep(): void {
    const now = Date.now();
    if (now - this.tickedAt > tickMs * 2) this.wokeAt = now;
    this.tickedAt = now;
  }

  others(): Machine[] {
    const { board, self } = this.parts;
    return [...board.machines.values()].filter(({ id, member }) => id !== self.machineId && member);
  }

  whyStale(machine: Machine): string | undefined {
    return whyStale(machine, this.parts.link.wire !== undefined);
  }

  /** The machine that an address such as `s-k3f9x2qa@build` is on. */
  machineAt(address: string): Machine {
    const { machine: name } = splitAddress(address);
    const machine = this.parts.board.named(name);
    if (machine) return machine;
    if (!this.parts.link.wire) throw this.parts.link.refusal();
    throw new MusterError(`${name} is not in the fleet. \`muster fleet machines\` lists those that are.`);
  }

  /** Throws unless that machine can be heard. */
  async reach(machine: Machine): Promise<Wire> {
    const wire = await this.parts.link.require();
    const stale = this.whyStale(machine);
    if (stale) throw new MusterError(`${stale}, so nothing was done. \`muster fleet machines\` says since when.`);
    return wire;
  }

  async call(machine: Machine, path: string, input: object, maxWaitMs?: number): Promise<unknown> {
    const answer = callMachine(await this.reach(machine), machine, path, input, maxWaitMs);
    const answered = new AbortController();
    const silence = this.inbox.changed.until(() => this.whyStale(machine) !== undefined, { signal: answered.signal });
    await Promise.race([answer, silence]).finally(() => answered.abort());
    if (await silence)
      throw new MusterError(`${this.whyStale(machine)}, and did not answer. Look whether it was done once it is back.`);
    return answer;
  }

  callSession(address: string, path: string, input: object = {}): Promise<unknown> {
    if ("isUnread" in input) this.keptUnread[input.isUnread ? "add" : "delete"](address);
    return this.call(this.machineAt(address), path, { ...input, session: splitAddress(address).name });
  }

  /** Brings the list up to date with what has been heard. */
  show(): void {
    const { board, link, events, self, messages, directory } = this.parts;
    for (const id of this.stale) {
      const machine = board.machine(id);
      const rows = id === self.machineId ? [] : rowsOf(machine, board, link.wire !== undefined);
      directory.replace(id, rows);
      this.lastListed.note(id, rows);
      if (!machine.member?.isRevoked || board.named(machine.member.name)) continue;
      for (const address of messages.sessionsWithQueues().filter((to) => to.endsWith(`@${machine.member?.name}`)))
        for (const message of messages.unsent(address))
          messages.settle(
            { id: message, sessionId: address },
            "unconfirmed",
            "its machine was revoked before it answered",
          );
    }
    this.stale.clear();
    this.inbox.changed.emit();
    events.broadcast({ type: "fleet" });
  }

  private async place(): Promise<void> {
    const { board, link } = this.parts;
    const { wire } = link;
    if (!wire) return;
    // What is left over is decided again, once these are heard of.
    await Promise.all(
      nextWrites(this.standing())
        .slice(0, writesAtOnce)
        .map((write) => board.change(wire, write)),
    );
  }

  /** As for a local session, looking at one marks it read, and typing to one wakes it. */
  private attend(): void {
    const { viewers, directory } = this.parts;
    const ask = (id: string, path: string, input = {}) => {
      if (this.asked.has(id + path)) return;
      this.asked.add(id + path);
      // It is asked again at the next change, if it is still wanted.
      const forget = () => setTimeout(() => this.asked.delete(id + path), 200);
      this.callSession(id, path, input).then(forget, forget);
    };
    for (const id of viewers.watched)
      if (directory.remote(id)?.unread && !this.keptUnread.has(id)) ask(id, "sessions.mark", { isUnread: false });
    for (const id of viewers.driven) if (directory.remote(id)?.status === "asleep") ask(id, "sessions.restart");
  }
}
