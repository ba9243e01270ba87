import type { AnyRouter } from "@orpc/server";
import { coalesced } from "../common/async";
import { hourMs } from "../common/clock";
import { MusterError } from "../common/errors";
import type { Directory } from "../sessions/directory";
import type { TerminalParts } from "../viewers/terminal";
import { reasonToKeep, removeWorktree } from "../workspaces/worktrees";
import { Board } from "./board";
import { type Served, serveCalls, sessionsServed } from "./calls";
import type { FleetFiles } from "./files";
import { Hub } from "./hub";
import { Link } from "./link";
import { Mail } from "./mail";
import { keys } from "./names";
import { Operator } from "./operator";
import { silentMsOf } from "./records";
import { inboxServed } from "./remote-inbox";
import { Reporter } from "./reporter";
import { Showcase, type ShowcaseParts } from "./showcase";
import type { Membership } from "./store";
import { terminalServed } from "./terminals";
import type { Wire } from "./wire";
import { Worker, type WorkerParts } from "./worker";

export type MemberParts = Omit<WorkerParts, "showcase"> &
  ShowcaseParts &
  TerminalParts & { files: FleetFiles; directory: Directory };

const gatherMs = 5;
// A watcher that has not brought this machine's own write by then has stalled.
const stalledMs = 15_000;

/** This machine's part in its fleet: it takes work and reports, and may also be an operator and the hub. */
export class Member {
  readonly board = new Board();
  readonly link: Link;
  readonly hub?: Hub;
  readonly operator?: Operator;
  readonly showcase: Showcase;
  private readonly worker: Worker;
  private readonly reporter: Reporter;
  private readonly mail: Mail;
  private readonly endings: (() => void)[] = [];

  constructor(
    private readonly parts: MemberParts,
    readonly self: Membership,
    private readonly router: AnyRouter,
  ) {
    const { board } = this;
    const { machineId } = self;
    this.showcase = new Showcase(parts);
    const own = { ...parts, board, self, machineId, showcase: this.showcase };
    this.hub = self.hub && new Hub(own, self, self.hub);
    this.link = new Link({ ...own, hub: this.hub }, (wire) => this.catchUp(wire));
    this.worker = new Worker(own);
    this.reporter = new Reporter(own);
    this.mail = new Mail(own);
    if (self.role === "operator") this.operator = new Operator({ ...own, link: this.link });
  }

  start(): void {
    const { board, link, worker, showcase } = this;
    const { views, events, config, store, courier, log } = this.parts;
    const tell = coalesced(gatherMs, () => this.flush().catch((error) => link.wire?.fail(error)));
    const work = coalesced(0, async () => void (link.wire && this.work()));
    const survey = () => showcase.findStrays().catch(log.failure("looking for stray worktrees"));
    const detect = coalesced(0, () => showcase.detect({ ifChanged: true }).catch(log.failure("detecting agents")));
    const hourly = setInterval(() => {
      detect();
      void survey();
      if (link.wire) this.hub?.sweep(link.wire).catch(log.failure("clearing the marks of deleted keys"));
    }, hourMs);
    this.endings.push(
      () => clearInterval(hourly),
      ...[worker.changed, showcase.changed, config.changed, link.changed, courier.changed, this.mail.overdue].map(
        (topic) => topic.on(tell),
      ),
      board.changed.on((id) => id === this.self.machineId && work()),
      link.changed.on(work),
      worker.retryDue.on(work),
      events.published.on(
        ({ type }) => /^(inbox$|session\.(created|removed)|fleet\.(offered|repeated|cleared))/.test(type) && tell(),
      ),
      events.published.on(({ type, messageId }) => type === "message.delivered" && this.mail.owe(String(messageId))),
      events.published.on(({ type }) => type === "session.started" && detect()),
      views.changed.on((id) => {
        worker.sessionChanged(id);
        if (store.isShown(id)) tell();
      }),
      ...(this.operator?.start() ?? []),
    );
    link.start();
    detect();
    void survey();
  }

  async stop(): Promise<void> {
    for (const end of this.endings.splice(0)) end();
    await this.link.stop();
  }

  /** A receipt follows the status that its message caused. */
  async flush(): Promise<void> {
    const { wire } = this.link;
    if (!wire) return;
    await this.reporter.flush(wire);
    await this.mail.post(wire);
  }

  private work(): Promise<void> {
    return this.worker.follow(this.board.machine(this.self.machineId).assignment);
  }

  private async catchUp(wire: Wire): Promise<void> {
    const { machineId } = this.self;
    const revision = await this.reporter.beat(wire);
    await this.board.follow(wire, this.operator ? ">" : keys.allOf(machineId), revision);
    await this.hub?.attach(wire);
    this.keepBeating(wire).catch(wire.fail);
    // A copy that has been fenced off ends before it can be given another message.
    await this.work();
    serveCalls(wire, machineId, this.served(wire));
    await Promise.all([this.mail.attach(wire), this.operator?.attach(wire)]);
  }

  private async keepBeating(wire: Wire): Promise<void> {
    let awaited = { revision: 0, at: 0 };
    for (;;) {
      await Bun.sleep(silentMsOf(this.board.machine(this.self.machineId)) / 4);
      if (wire.nats.isClosed()) return;
      const hasCome = this.board.seen >= awaited.revision;
      if (!hasCome && Date.now() - awaited.at > stalledMs) throw new Error("the key-value store has stopped sending");
      const revision = await this.reporter.beat(wire);
      if (hasCome) awaited = { revision, at: Date.now() };
    }
  }

  private served(wire: Wire): Served {
    const { store, inbox, messages } = this.parts;
    return {
      ...sessionsServed(this.router, store),
      ...inboxServed(inbox, store),
      terminal: terminalServed(wire, this.self.machineId, this.parts),
      cancel({ id }) {
        const message = store.receiptsDue.get(String(id)) && messages.get(String(id));
        if (!message || !messages.unsent(message.sessionId).includes(message.id))
          throw new MusterError("That message is on its way or has been submitted, so it cannot be cancelled now.");
        messages.settle(message, "failed", "cancelled");
      },
      clear: ({ name, dryRun }) => this.clear(String(name), dryRun === true),
    };
  }

  /** Removes kept worktrees that hold nothing unsaved any more. Their branches stay. */
  private async clear(name: string, dryRun: boolean) {
    const { store, events, login, remover } = this.parts;
    const env = await login.get();
    const outcomes = [];
    for (const { id: path, gitDir, branch } of store.kept.all().filter((kept) => kept.name === name)) {
      const worktree = { path, gitDir, branch, base: { branch: null, commit: "" } };
      const keptBecause =
        (await remover.whyShared({ id: "", dir: path, worktree }, [])) ??
        (await reasonToKeep(worktree, env)) ??
        (dryRun ? undefined : await removeWorktree(worktree, env));
      if (!keptBecause && !dryRun) events.commit({ type: "fleet.cleared", name }, store.kept.deleting(path));
      outcomes.push({ branch, keptBecause: keptBecause ?? null });
    }
    return outcomes;
  }
}
