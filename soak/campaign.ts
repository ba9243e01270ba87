// Rounds of traffic, each struck by two faults that may overlap. After each, Muster must come right by itself.
import { readdirSync } from "node:fs";
import { residentMb, timed } from "../bench/measure";
import { pick, random } from "../bench/random";
import { until } from "../test/support/world";
import { endingTheDaemon, faults } from "./faults";
import { ailingFeatures } from "./features";
import { poses, type Site } from "./site";
import { newMessage, propose, type Sent, send } from "./traffic";
import { Work } from "./work";

export type Size = { sessions: number; faults: number; messages: number; features: number };

const faultsPerRound = 2;
const trafficMs = 2000;
const recoveryLimitMs = 90_000;

const usageOf = (pid: number) => ({ mb: residentMb([pid]), descriptors: readdirSync(`/proc/${pid}/fd`).length });

export class Campaign {
  readonly sent: Sent[] = [];
  readonly struck: string[] = [];
  readonly recoveryMs: number[] = [];
  /** After each round of the second half, through which one daemon lives. */
  readonly usage = [];
  readonly untrueStatuses: string[] = [];
  readonly lostWork: string[] = [];
  readonly stalls: string[] = [];
  readonly work: Work;
  statusesChecked = 0;
  private deck: string[] = [];

  constructor(
    private readonly site: Site,
    private readonly size: Size,
  ) {
    this.work = new Work(site);
  }

  async run(): Promise<void> {
    const { site, size } = this;
    await site.open(size.sessions, size.features > 0);
    await this.work.begin();
    for (const pose of Object.keys(poses)) {
      this.sent.push({
        sessionId: (await site.session(pose)).id,
        text: "never",
        isUrgent: pose !== "turn",
        refusals: [],
      });
      await send(site, this.sent.at(-1));
    }
    const rounds = Math.ceil(size.faults / faultsPerRound);
    for (let round = 0; round < rounds && this.stalls.length === 0; round++) {
      const sparesDaemon = round >= rounds / 2;
      await this.round(round, Math.ceil(size.messages / rounds), sparesDaemon);
      if (sparesDaemon) this.usage.push({ daemon: usageOf(await site.daemonPid()), tui: usageOf(site.tui.child.pid) });
    }
  }

  /** Every kind comes once before any comes again. */
  private nextFault(sparesDaemon: boolean): string {
    const isAllowed = (name: string) => !(sparesDaemon && name in endingTheDaemon);
    if (!this.deck.some(isAllowed)) this.deck = Object.keys(faults);
    const allowed = this.deck.filter(isAllowed);
    // In a short campaign the daemon's turn would otherwise never come.
    const name = (this.struck.length === 0 && allowed.find((one) => one in endingTheDaemon)) || pick(allowed);
    this.deck = this.deck.filter((other) => other !== name);
    return name;
  }

  private async round(round: number, count: number, sparesDaemon: boolean): Promise<void> {
    const { site } = this;
    // Everything is drawn before anything runs, so that timing cannot change what the seed gives.
    const moment = () => random() * trafficMs;
    const messages = Array.from({ length: count }, (_, at) => newMessage(site, this.sent.length + at));
    const queues = [...Map.groupBy(messages, ({ sessionId }) => sessionId).values()].map((own) => ({
      own,
      at: moment(),
    }));
    const blows = Array.from({ length: faultsPerRound }, () => ({
      name: this.nextFault(sparesDaemon),
      size: random(),
      after: moment(),
    }));
    const [workAt, proposalAt] = [blows[0].after - random() * 300, blows[0].after - random() * 100];
    this.sent.push(...messages);
    const names = blows.map(({ name }) => name).join("; ");
    console.error(`Round ${round + 1}: ${names}`);

    let isOver = false;
    const watching = (async () => {
      for (; !isOver; await Bun.sleep(200)) await this.checkPoses(names);
    })();
    await Promise.all([
      ...queues.map(async ({ own, at }) => {
        await Bun.sleep(at);
        for (const message of own) await send(site, message);
      }),
      Bun.sleep(workAt).then(() => this.work.archiveAndRestore()),
      Bun.sleep(proposalAt).then(() => propose(site, round)),
      ...blows.map(async ({ name, size, after }) => {
        await Bun.sleep(after);
        await faults[name](site, size);
        this.struck.push(name);
      }),
    ]);
    this.recoveryMs.push(await timed(() => this.recover(names)));
    isOver = true;
    await watching;
  }

  /** With no evidence a status may be unknown, but never another than the true one. */
  private async checkPoses(during: string): Promise<void> {
    const sessions = await this.site.muster("ls").catch(() => []);
    for (const { name, status, reason } of sessions.filter(({ name }) => name in poses)) {
      this.statusesChecked++;
      if (![poses[name], "unknown", "starting"].includes(status))
        this.untrueStatuses.push(`${name} was shown ${status} (${reason}), in: ${during}`);
    }
  }

  /** Waits until every queue has emptied, every session is shown as it is, no control client is left over, and every feature works. */
  private async recover(after: string): Promise<void> {
    const { site } = this;
    let behind = [];
    const isRight = async () => {
      await Bun.sleep(200);
      const [sessions, held] = await Promise.all([site.muster("ls"), site.muster("messages", "ls")]);
      behind = [
        ...sessions.filter(({ name, status }) => name !== "work" && status !== (poses[name] ?? "idle")),
        ...held.filter(({ session }) => !(session in poses)),
      ];
      return behind.length === 0 && (await site.controlClients()) === 1;
    };
    const describe = () =>
      behind.map(({ id, name, session, status, reason }) => `${id} ${name ?? session} ${status ?? "held"}: ${reason}`);
    try {
      await until(isRight, () => describe().slice(0, 10).join("\n"), recoveryLimitMs);
      if (this.size.features > 0) {
        const ailing = () => ailingFeatures(site);
        await until(async () => (await ailing()).length === 0, ailing, recoveryLimitMs);
      }
      const lost = await this.work.recover();
      if (lost) this.lostWork.push(`After: ${after}, ${lost}`);
    } catch (error) {
      this.stalls.push(`After: ${after}. ${error.message}`);
    }
  }
}
