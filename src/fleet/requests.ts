// What an operator's user does with requests and machines.
import { z } from "zod";
import { iso } from "../common/clock";
import { MusterError } from "../common/errors";
import { limits } from "../common/limits";
import { newId, oneLine } from "../common/text";
import { cleanText } from "../messages/text";
import { printableName } from "../sessions/schema";
import { keys, ticketOf } from "./names";
import type { Operator } from "./operator";
import { explainer } from "./placement";
import { isSilent, type Machine, type Report, type Request } from "./records";
import type { Wish } from "./wish";

const settleMs = 30_000;
const cleared = z.array(z.object({ branch: z.string(), keptBecause: z.string().nullable() }));

export class Requests {
  private readonly naming = new Set<string>();
  private lastAt = 0;

  constructor(readonly operator: Operator) {}

  private get board() {
    return this.operator.parts.board;
  }

  list(only = [...this.board.requests.values()]) {
    const whyWaiting = explainer(this.operator.standing());
    return only.toSorted((a, b) => a.at - b.at).map((request) => this.present(request, whyWaiting));
  }

  machines() {
    const requests = Map.groupBy(this.board.requests.values(), ({ machine }) => machine);
    const rows = [...this.board.machines.values()].flatMap((machine) => {
      const { id, member, about, seenAt, session } = machine;
      const assigned = requests.get(id)?.length ?? 0;
      if (!member || (member.isRevoked && assigned === 0)) return [];
      const { name, role, joinedAt, isRevoked, isDraining } = member;
      const state = isRevoked ? "revoked" : isSilent(machine, Date.now()) ? "silent" : isDraining ? "drained" : "ready";
      const running = [...session.values()].filter(({ ticket, pid }) => ticket && pid).length;
      return {
        name,
        role,
        joinedAt,
        state,
        seenAt: seenAt ? iso(seenAt) : null,
        assigned,
        running,
        about: isRevoked ? null : (about ?? null),
      };
    });
    return rows.sort((a, b) => a.joinedAt - b.joinedAt);
  }

  /** With `waits`, it returns once the request has a session, or it is clear why not. */
  async add(wish: Wish, { dryRun = false, waits = false }) {
    const { board, naming } = this;
    const wire = await this.operator.parts.link.require();
    if (wish.prompt !== undefined) cleanText(wish.prompt);
    if (wish.on) this.machineNamed(wish.on);
    this.checkNameIsFree(wish.name);
    if (board.requests.size + naming.size >= limits.requests)
      throw new MusterError(`A fleet holds at most ${limits.requests} requests. Release some.`);
    // Two of one millisecond still have an order.
    this.lastAt = Math.max(Date.now(), this.lastAt + 0.01);
    const request: Request = {
      id: newId("r"),
      at: this.lastAt,
      wish,
      wanted: "run",
      machine: null,
      epoch: 0,
      refusals: {},
    };
    if (dryRun) return this.present(request);
    naming.add(wish.name);
    await this.write(() => board.change(wire, { key: keys.request(request.id), value: request })).finally(() =>
      naming.delete(wish.name),
    );
    const now = () => board.requests.get(request.id) ?? request;
    const isSettled = () => {
      const { state, session, reason } = this.present(now());
      return (
        state === "running" ||
        (state === "waiting" && reason !== null) ||
        (session !== null && reason?.startsWith("queued") === true)
      );
    };
    if (!waits) return this.present(now(), () => undefined);
    await board.changed.until(isSettled, { timeoutMs: settleMs });
    this.operator.show();
    return this.present(now());
  }

  /** Its session takes the name too, and so does any that a move starts. */
  async rename(id: string, wanted: unknown): Promise<void> {
    const { board, naming } = this;
    const { data: name, error } = printableName.safeParse(wanted);
    if (error) throw new MusterError(`Invalid name: ${error.issues[0]?.message}.`, "usage");
    if (this.find(id).wish.name === name) return;
    this.checkNameIsFree(name);
    naming.add(name);
    await this.amend(keys.request(id), () => {
      const now = board.requests.get(id);
      return now && { ...now, wish: { ...now.wish, name } };
    }).finally(() => naming.delete(name));
  }

  /** Ends its session. With "move" it is then placed again, and machines that gave it back are asked again too. */
  async end(nameOrId: string, wanted: "release" | "move", { dryRun = false }) {
    const { board, operator } = this;
    await operator.parts.link.require();
    const request = this.find(nameOrId);
    const before = this.present(request);
    if (wanted === "move" && request.wanted === "release")
      throw new MusterError(`"${before.name}" is being released. Make a new request once it has gone.`);
    const undelivered = before.session ? operator.parts.messages.unsent(before.session) : [];
    if (dryRun) return { ...before, isDone: false, kept: null, undelivered };
    const machine = board.machines.get(request.machine ?? "");
    let last: Report | undefined;
    const isDone = () => {
      last = machine?.report.get(ticketOf(request)) ?? last;
      const now = board.requests.get(request.id);
      return !now || (wanted === "move" && (now.epoch !== request.epoch || now.machine === null));
    };
    const isHeard = !machine || machine.member?.isRevoked || !isSilent(machine, Date.now());
    const settled = board.changed.until(isDone, { timeoutMs: isHeard ? settleMs : wanted === "move" ? 2000 : 0 });
    await this.amend(keys.request(request.id), () => {
      const now = board.requests.get(request.id);
      return (
        now &&
        now.wanted !== "release" && { ...now, refusals: {}, wanted: wanted === "move" && !now.machine ? "run" : wanted }
      );
    });
    const outcome = { ...before, isDone: await settled, kept: last?.kept ?? null, undelivered };
    operator.show();
    return outcome;
  }

  async drain(name: string, { undo = false, dryRun = false }) {
    await this.operator.parts.link.require();
    const machine = this.machineNamed(name);
    const moving = undo ? [] : this.on(machine).map(({ wish }) => wish.name);
    if (!dryRun) await this.amend(keys.member(machine.id), () => ({ ...machine.member, isDraining: !undo }));
    return { name, moving };
  }

  async clear(name: string, { dryRun = false }) {
    await this.operator.parts.link.require();
    const keeping = [...this.board.machines.values()].filter(
      ({ about, member }) => !member?.isRevoked && about?.kept.some((kept) => kept.name === name),
    );
    if (keeping.length === 0)
      throw new MusterError(
        `No machine keeps a worktree of "${oneLine(name)}". \`muster fleet machines\` lists those that are kept.`,
      );
    const ask = async (machine: Machine) =>
      cleared
        .parse(await this.operator.call(machine, "clear", { name, dryRun }))
        .map((outcome) => ({ ...outcome, machine: machine.member?.name }));
    return (await Promise.all(keeping.map(ask))).flat();
  }

  on(machine: Machine): Request[] {
    return [...this.board.requests.values()].filter(
      (request) => request.machine === machine.id && request.wanted === "run",
    );
  }

  private find(nameOrId: string): Request {
    const [name, all] = [nameOrId.trim().normalize(), [...this.board.requests.values()]];
    const [found, other] = all.filter(({ id, wish, machine }) =>
      [id, wish.name, `${wish.name}@${this.board.machines.get(machine ?? "")?.member?.name}`].includes(name),
    );
    if (!found) throw new MusterError(`There is no request called "${oneLine(name)}". \`muster fleet ls\` lists them.`);
    if (other)
      throw new MusterError(`Two requests are called "${oneLine(name)}". Give its id: ${found.id} or ${other.id}.`);
    return found;
  }

  private checkNameIsFree(name: string): void {
    if (this.naming.has(name) || [...this.board.requests.values()].some(({ wish }) => wish.name === oneLine(name, 400)))
      throw new MusterError(`A request called "${name}" already exists. Choose another name, or release that one.`);
  }

  private machineNamed(name: string): Machine {
    return this.operator.machineAt(`@${name}`);
  }

  private async write(attempt: () => Promise<boolean>): Promise<boolean> {
    try {
      return await attempt();
    } catch (error) {
      this.operator.parts.link.wire?.fail(error);
      throw new MusterError("The fleet's server did not confirm that. Look at `muster fleet ls` before you try again.");
    }
  }

  /** Reads and writes again, for as long as another operator gets in between. */
  private async amend(key: string, next: () => unknown): Promise<void> {
    for (let tries = 0; tries < 50; tries++) {
      const [wire, value] = [await this.operator.parts.link.require(), next()];
      if (!value || (await this.write(() => this.board.change(wire, { key, value })))) return;
      await this.board.changed.until(() => false, { timeoutMs: 20 });
    }
    throw new MusterError("Another operator keeps changing that. Try again.");
  }

  private present(request: Request, whyWaiting = explainer(this.operator.standing())) {
    const { id, at, wish, wanted, epoch } = request;
    const machine = this.board.machines.get(request.machine ?? "");
    const report = machine?.report.get(ticketOf(request));
    const session = machine?.session.get(report?.sessionId ?? "");
    const name = machine?.member?.name ?? null;
    const isHere = request.machine === this.operator.parts.self.machineId;
    const stale = machine?.member?.isRevoked ? `${name} is revoked` : machine && this.operator.whyStale(machine);
    const placed = machine?.member?.isRevoked ? "stranded" : report?.state === "running" ? "running" : "starting";
    const { prompt: _, ...asked } = wish;
    return {
      ...(asked as Omit<Wish, "prompt">),
      id,
      at: iso(at),
      epoch,
      state: { release: "releasing", move: "moving", run: request.machine ? placed : "waiting" }[wanted],
      machine: name,
      session: session ? `${report?.sessionId}${isHere ? "" : `@${name}`}` : null,
      status: stale ? "unknown" : (session?.status ?? null),
      reason: (request.machine ? (stale ?? session?.reason) : whyWaiting(request)) ?? null,
    };
  }
}
