import type { Database } from "bun:sqlite";
import { readFileSync, rmSync } from "node:fs";
import type { AnyRouter } from "@orpc/server";
import type { Caller } from "../api/operation";
import { Topic, Turns } from "../common/async";
import { MusterError } from "../common/errors";
import { plural } from "../common/text";
import { replaceFile } from "../host/files";
import { isElsewhere, splitAddress } from "../sessions/directory";
import type { Change } from "../store/events";
import { relayTerminal, type TerminalPort, type TerminalWish } from "../viewers/terminal";
import { fleetFiles } from "./files";
import type { Member, MemberParts } from "./member";
import type { Requests } from "./requests";
import { FleetStore, type Founding, type Membership } from "./store";

export type FleetParts = Omit<MemberParts, "store" | "files"> & { db: Database };

const load = () => import("./running");
type Running = { code: Awaited<ReturnType<typeof load>>; member: Member; requests?: Requests; endings: (() => void)[] };

// How long a cluster may take to choose its leaders.
const firstConnectionMs = 20_000;

/** Whether this machine is in a fleet, and the way in and out. */
export class Fleet {
  readonly store: FleetStore;
  private readonly parts: MemberParts;
  private readonly turns = new Turns();
  private readonly changed = new Topic();
  private router: AnyRouter = {};
  private running?: Running;

  constructor(below: FleetParts) {
    const store = new FleetStore(below.db);
    this.store = store;
    this.parts = { ...below, store, files: fleetFiles(below.paths) };
    below.slots.fleet = { has: (id) => store.holdingOf(id) !== undefined, cap: () => store.offers.caps.running };
    if (store.membership) below.sessions.machine = store.membership.name;
    below.inbox.add({
      changed: this.changed,
      open: async () => this.running?.member.operator?.inbox.open(),
      entries: () => {
        const { code, member, requests } = this.running ?? {};
        return code && member ? [...(member.operator?.inbox.entries() ?? []), ...code.alertsOf(member, requests)] : [];
      },
    });
  }

  /** `router` is what other machines' calls are answered with. */
  start(router: AnyRouter): Promise<void> {
    this.router = router;
    return this.turns.take("", () => this.resume());
  }

  /** Just after a start, an operator's list is worth a short wait. */
  async whenKnown(): Promise<void> {
    if (this.store.membership?.role !== "operator") return;
    await this.turns.take("", async () => {});
    const { link, operator } = this.running?.member ?? {};
    if (!link || link.wire || link.problem) return;
    await link.changed.until(() => link.wire !== undefined || link.problem !== null, { timeoutMs: 3000 });
    operator?.show();
  }

  async require(): Promise<Running> {
    const running = await this.turns.take("", async () => this.running);
    if (running) return running;
    throw new MusterError(
      "This machine is in no fleet. Make one with `muster fleet init`, or join one with an invite.",
    );
  }

  async requests(): Promise<Requests> {
    const { requests, member } = await this.require();
    if (!requests)
      throw new MusterError("This machine is a worker, which sees only its own work. Do that on an operator's.");
    await member.link.require();
    return requests;
  }

  async hub() {
    const { hub } = (await this.require()).member;
    if (hub) return hub;
    throw new MusterError("Only the machine that made the fleet holds its keys. Do that there.");
  }

  divert(path: string, input: unknown, caller: Caller): Promise<unknown> | undefined {
    const { code, requests } = this.running ?? {};
    return requests && code?.divert(requests, path, input, caller);
  }

  /** Like `relayTerminal`, wherever the session is. */
  terminal(wish: TerminalWish, access: { isReadOnly: boolean }, port: TerminalPort): (data: string | Buffer) => void {
    if (!isElsewhere(wish.session)) return relayTerminal(this.parts, wish, access, port);
    const { name: session, machine: name } = splitAddress(wish.session);
    const { code, member } = this.running ?? {};
    const [wire, machine] = [member?.link.wire, member?.operator && member.board.named(name)];
    if (code && wire && machine) return code.openTerminal(wire, machine, { ...wish, session }, access, port);
    queueMicrotask(port.close);
    return () => {};
  }

  init(wish: Founding, { dryRun = false }): Promise<void> {
    return this.turns.take("", async () => {
      const { store, files, login } = this.parts;
      const [code, env, before] = [await load(), await login.get(), store.membership];
      if (before && !before.hub) throw alreadyIn(before);
      await code.checkFounding(wish, env);
      if (dryRun) return;
      const known = store.grants.all().find(({ machine }) => machine && machine.id === before?.machineId);
      const keysBefore = before && readFileSync(files.authority, "utf8");
      const { membership, grant } = await code.found(wish, known, files, env);
      await this.stop({ serverToo: true });
      const problem = await this.enter(membership, store.grants.saving(grant));
      if (!problem) return;
      await this.stop({ serverToo: true });
      // A first try's keys stay, since a server may be about to be given them.
      if (keysBefore) replaceFile(files.authority, keysBefore);
      if (before) await this.enter(before);
      else this.forget();
      throw new MusterError(problem);
    });
  }

  join(invite: string, secret: string): Promise<void> {
    return this.turns.take("", async () => {
      const { store, files } = this.parts;
      if (store.membership) throw alreadyIn(store.membership);
      await this.enter(await (await load()).join(invite, secret, files));
    });
  }

  /** Its sessions stay, as this machine's own. */
  leave({ dryRun = false }): Promise<void> {
    return this.turns.take("", async () => {
      const { store, files } = this.parts;
      const held = store.holdings.all().filter(({ state }) => state === "running" || state === "starting");
      if (held.length > 0 && this.running?.member.link.wire)
        throw new MusterError(
          `This machine holds ${plural(held.length, "request")}. Have an operator drain it or release them first.`,
        );
      if (dryRun) return;
      await this.stop({ serverToo: true });
      this.forget();
      rmSync(files.dir, { recursive: true, force: true });
    });
  }

  async stop({ serverToo = false } = {}): Promise<void> {
    const { running } = this;
    this.running = undefined;
    for (const end of running?.endings ?? []) end();
    await running?.member.stop();
    if (serverToo && this.store.membership?.hub) await (await load()).stopServer(this.parts.files);
    this.changed.emit();
  }

  /** Stores now what would otherwise wait a moment. */
  save(): void {
    this.running?.member.operator?.lastListed.save();
  }

  private forget(): void {
    const { store, events, messages } = this.parts;
    const tables = [store.memberships, store.holdings, store.grants, store.receiptsDue, store.listed];
    events.commit(
      { type: "fleet.left" },
      ...tables.flatMap((table) => table.all().map(({ id }) => table.deleting(id))),
    );
    for (const sessionId of messages.sessionsWithQueues().filter(isElsewhere))
      for (const receipt of messages.receipts(["queued"], sessionId, -1))
        messages.settle(receipt, "unconfirmed", "this machine left its fleet");
  }

  /** Resolves to why it is not connected, if it is not. */
  private async enter(membership: Membership, ...more: Change[]): Promise<string | null> {
    const { store, events, sessions } = this.parts;
    const { name, role, hub } = membership;
    events.commit({ type: "fleet.joined", name, role }, store.memberships.saving(membership), ...more);
    sessions.machine = name;
    await this.resume();
    const { link } = this.running?.member ?? {};
    const isWorthWaiting = () => !hub?.server && !/refuse/.test(link?.problem ?? "");
    await link?.changed.until(() => link.wire !== undefined || (link.problem !== null && !isWorthWaiting()), {
      timeoutMs: firstConnectionMs,
    });
    return link?.wire
      ? null
      : (link?.problem ?? "The fleet's server did not answer in time. Check it, then try again.");
  }

  private async resume(): Promise<void> {
    const { membership } = this.store;
    if (!membership) return;
    const code = await load();
    const member = new code.Member(this.parts, membership, this.router);
    const { operator, link } = member;
    const tell = () => this.changed.emit();
    const endings = [link.changed.on(tell), ...(operator ? [operator.inbox.changed.on(tell)] : [])];
    this.running = { code, member, endings, requests: operator && new code.Requests(operator) };
    member.start();
  }
}

const alreadyIn = ({ name }: Membership) =>
  new MusterError(
    `This machine is in a fleet already, as ${name}. Change what it offers with \`muster fleet offer\`, or leave with \`muster fleet leave\`.`,
  );
