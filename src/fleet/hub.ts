// What only the machine that made the fleet does: it sets NATS up, lets machines in, and shuts them out.
import { AckPolicy, jetstreamManager, RetentionPolicy } from "@nats-io/jetstream";
import { createUser } from "@nats-io/jwt";
import { Kvm } from "@nats-io/kv";
import {
  credsAuthenticator,
  type Msg,
  type NatsConnection,
  nanos,
  RequestError,
  TimeoutError,
} from "@nats-io/transport-node";
import { z } from "zod";
import { Turns } from "../common/async";
import { hourMs, iso, minuteMs } from "../common/clock";
import { MusterError, messageOf } from "../common/errors";
import type { Log } from "../host/log";
import type { LoginEnvironment } from "../host/login-environment";
import type { EventLog } from "../store/events";
import { Authority, pairOf, seedOf } from "./authority";
import type { Board } from "./board";
import type { FleetFiles } from "./files";
import { encodeInvite, newMachineId } from "./invite";
import { bucket, keys, mailStream, routerConsumer, subjects } from "./names";
import { ensureServer, stopServer } from "./own-server";
import type { FleetStore, Grant, Membership, OwnServer } from "./store";
import { dial, isLoopback, jsonIn, type Wire, withoutPort } from "./wire";

type Parts = {
  store: FleetStore;
  files: FleetFiles;
  events: EventLog;
  log: Log;
  login: LoginEnvironment;
  board: Board;
};

const joinRequest = z.object({ key: z.string().regex(/^U[A-Z2-7]{55}$/) });

// One letter is out at a time, which keeps them in order.
const inOrder = { ack_policy: AckPolicy.Explicit, max_ack_pending: 1, ack_wait: nanos(3000) };

const operatorClaim = z.object({
  sub: z.string(),
  nats: z.object({ signing_keys: z.array(z.string()).default([]), strict_signing_key_usage: z.boolean().optional() }),
});
const serverFacts = z.object({ data: z.object({ trusted_operators_claim: z.array(operatorClaim) }) });

/** A server stores an account whoever signed it, and would refuse the whole fleet only after its next start. */
async function checkOperator(system: NatsConnection, key: string): Promise<void> {
  const answer = await system.request("$SYS.REQ.SERVER.PING.VARZ", "", { timeout: 5000 }).catch((error) => {
    if (!(error instanceof RequestError && error.isNoResponders())) throw error;
    throw new MusterError(
      "The server refuses to be managed with those credentials. Give --system-creds those of its system account.",
    );
  });
  const signers = serverFacts
    .parse(answer.json())
    .data.trusted_operators_claim.flatMap(({ sub, nats }) => [
      ...(nats.strict_signing_key_usage ? [] : [sub]),
      ...nats.signing_keys,
    ]);
  if (!signers.includes(key))
    throw new MusterError(
      `The server refuses that operator key. Give --operator-key the seed of ${signers.join(" or ")}.`,
    );
}

const falseIfLate = (error: unknown) => (error instanceof TimeoutError ? false : Promise.reject(error));

/** A write that finds the disk full turns JetStream off until the server's next start. 2.9 may also hang on it. */
async function isStoring(system: NatsConnection): Promise<boolean> {
  const answer = await system.request("$SYS.REQ.SERVER.PING.JSZ", "", { timeout: 5000 });
  return answer.json<{ data?: { disabled?: boolean } }>().data?.disabled !== true;
}

export class Hub {
  private readonly authority: Authority;
  private readonly turns = new Turns();
  /** The marks that deleted keys leave. */
  private readonly marks = new Map<string, { revision: number; at: number }>();
  private wire?: Wire;

  constructor(
    private readonly parts: Parts,
    private readonly self: Membership,
    private readonly settings: NonNullable<Membership["hub"]>,
  ) {
    this.authority = Authority.read(parts.files.authority);
    parts.board.deleted.on(({ key, ...mark }) => this.marks.set(key, mark));
  }

  /** What to do about a server that is not Muster's own, and does not let it in. */
  get advice(): string | undefined {
    if (this.settings.server) return undefined;
    const needs = "JetStream and a full resolver: see docs/fleet.md";
    return this.authority.secrets.given
      ? `Check --system-creds. Each server must have ${needs}.`
      : `Each server must include ${this.parts.files.trustConfig}, and have ${needs}. If they have an operator, give --operator-key and --system-creds.`;
  }

  /** Before each connection: the server runs, and knows who is let in. */
  async prepare(): Promise<void> {
    const { server } = this.settings;
    if (server) await this.keepServing(server);
    await this.pushAccount();
  }

  /** Makes whatever is missing, so it also mends a server that has lost its data. */
  async furnish(nats: NatsConnection): Promise<void> {
    const { replicas } = this.settings.wish;
    const manager = await jetstreamManager(nats);
    await new Kvm(nats).create(bucket, { replicas, allow_direct: false });
    const mail = {
      subjects: ["muster.mail.>"],
      retention: RetentionPolicy.Workqueue,
      max_age: nanos(90 * 24 * hourMs),
    };
    await manager.streams
      .info(mailStream)
      .catch(() => manager.streams.add({ ...mail, name: mailStream, num_replicas: replicas }));
    for (const name of [`KV_${bucket}`, mailStream]) {
      const { config } = await manager.streams.info(name);
      // With rollups, a write to one's own key could wipe out every other.
      if (config.allow_rollup_hdrs || config.num_replicas !== replicas)
        await manager.streams.update(name, { allow_rollup_hdrs: false, num_replicas: replicas });
    }
    await manager.consumers.add(mailStream, {
      ...inOrder,
      durable_name: routerConsumer,
      filter_subject: subjects.mailOut("*"),
    });
  }

  async attach(wire: Wire): Promise<void> {
    this.wire = wire;
    await this.turns.take("members", () => this.enrol(wire));
    wire.nats.subscribe(subjects.join("*"), { callback: (_error, message) => void this.answerJoin(message, wire) });
  }

  /** Each new connection would otherwise read the mark of every key there ever was. */
  async sweep({ nats }: Wire): Promise<void> {
    const { streams } = await jetstreamManager(nats, { checkAPI: false });
    for (const [key, { revision, at }] of [...this.marks]) {
      if (Date.now() - at < hourMs) continue;
      await streams.purge(`KV_${bucket}`, { filter: `$KV.${bucket}.${key}`, seq: revision + 1 });
      this.marks.delete(key);
    }
  }

  async invite({ name, role }: Pick<Grant, "name" | "role">, minutes: number, { dryRun = false }) {
    const { store, events } = this.parts;
    const earlier = store.grants.all().filter((grant) => grant.name === name && !grant.isRevoked);
    if (earlier.some(({ machine }) => machine))
      throw new MusterError(`A machine called ${name} is in the fleet. Choose another name, or revoke that one first.`);
    const pair = createUser();
    const grant = { id: pair.getPublicKey(), name, role, expiresAt: Date.now() + minutes * minuteMs };
    const told = { name, role, expiresAt: iso(grant.expiresAt) };
    if (dryRun) return { ...told, invite: null, secret: null };
    const invite = encodeInvite({ address: this.settings.invited, jwt: await this.authority.invite(grant) });
    // An earlier invite for the same name ends here.
    const replaced = earlier.map(({ id }) => store.grants.deleting(id));
    events.commit({ type: "fleet.invited", name, role }, ...replaced, store.grants.saving(grant));
    return { ...told, invite, secret: seedOf(pair) };
  }

  /** `isInForce` is false while the server cannot be told. It is told before anything else when it can. */
  async revoke(name: string, { dryRun = false }) {
    const { store, events } = this.parts;
    const grant = store.grants.all().find((candidate) => candidate.name === name && !candidate.isRevoked);
    if (name === this.self.name) throw new MusterError("That is this machine. `muster fleet leave` ends the fleet.");
    if (!grant)
      throw new MusterError(`There is no machine or invite called ${name}. \`muster fleet machines\` lists them.`);
    if (dryRun) return { name, isInForce: false };
    events.commit({ type: "fleet.revoked", name }, store.grants.saving({ ...grant, isRevoked: true }));
    const { wire } = this;
    try {
      await this.pushAccount();
      if (wire) await this.turns.take("members", () => this.enrol(wire));
      return { name, isInForce: true };
    } catch (error) {
      wire?.fail(error);
      return { name, isInForce: false };
    }
  }

  private async keepServing(server: OwnServer): Promise<void> {
    const { files, login, log } = this.parts;
    const start = async () => ensureServer(server, this.authority.secrets.serverConfig, files, await login.get());
    const ask = () => this.asSystem((system) => isStoring(system).catch(falseIfLate));
    // A name that leads through a router may fail to connect though the server is well.
    const isDirect = this.self.address.servers
      .map(withoutPort)
      .every((host) => isLoopback(host) || host === server.listen);
    const isWell = () => (isDirect ? ask().catch(falseIfLate) : ask());
    await start();
    // One timeout alone may be this machine's sleep, or its load.
    if ((await isWell()) || (await isWell())) return;
    log.warn("restarting the fleet's server, which has stopped storing");
    await stopServer(files);
    await start();
  }

  private pushAccount(): Promise<void> {
    const push = async (system: NatsConnection) => {
      const { secrets, operator } = this.authority;
      if (secrets.given) await checkOperator(system, pairOf(operator.operatorSeed).getPublicKey());
      const account = await this.authority.account(this.parts.store.grants.all());
      const answer = await system.request("$SYS.REQ.CLAIMS.UPDATE", account, { timeout: 5000 });
      const { error } = answer.json<{ error?: { description: string } }>();
      if (error) throw new Error(`the server refused the fleet's account: ${error.description}`);
    };
    return this.turns.take("account", () => this.asSystem(push));
  }

  private async asSystem<T>(task: (system: NatsConnection) => Promise<T>): Promise<T> {
    const credentials = credsAuthenticator(Buffer.from(this.authority.operator.systemCreds));
    const system = await dial(this.self.address, credentials, "system");
    return task(system).finally(() => system.close());
  }

  /** Each machine has its member's key and its mailbox, and a revoked one has no mailbox. */
  private async enrol(wire: Wire): Promise<void> {
    const { store, board } = this.parts;
    const { consumers, streams } = await jetstreamManager(wire.nats, { checkAPI: false });
    const mailboxes = new Set<string>();
    for await (const { name } of consumers.list(mailStream)) mailboxes.add(name);
    for (const { name, role, machine, isRevoked = false } of store.grants.all()) {
      if (!machine) continue;
      const { id, joinedAt } = machine;
      const known = board.machines.get(id)?.member;
      if (isRevoked && mailboxes.has(id)) {
        await streams.purge(mailStream, { filter: subjects.mailIn(id) });
        await consumers.delete(mailStream, id);
      }
      if (!isRevoked && !mailboxes.has(id))
        await consumers.add(mailStream, { ...inOrder, durable_name: id, filter_subject: subjects.mailIn(id) });
      if (known?.isRevoked === isRevoked) continue;
      await board.put(wire, keys.member(id), { name, role, joinedAt, isDraining: false, isRevoked });
    }
  }

  private async answerJoin(message: Msg, wire: Wire): Promise<void> {
    const inviteKey = message.subject.slice(subjects.join("").length);
    // The asker chooses where the answer goes, and this machine may write anywhere.
    if (!message.reply?.startsWith(`${subjects.inbox(inviteKey)}.`)) return;
    const admitting = () => this.admit(inviteKey, joinRequest.parse(jsonIn(message)).key, wire);
    const answer = await this.turns.take("members", admitting).catch((error) => ({ error: messageOf(error) }));
    if (!wire.nats.isClosed()) message.respond(JSON.stringify(answer));
  }

  private async admit(inviteKey: string, key: string, wire: Wire) {
    const { store, events } = this.parts;
    const grant = store.grants.get(inviteKey);
    // The same key may ask again, if the answer was lost.
    if (!grant || grant.isRevoked || grant.expiresAt < Date.now() || (grant.machine && grant.machine.key !== key))
      throw new MusterError("This invite has been used, has expired or was withdrawn. Ask for another.");
    const machine = grant.machine ?? { id: newMachineId(), key, joinedAt: Date.now() };
    const { name, role } = grant;
    const jwt = await this.authority.machine(grant, machine);
    events.commit({ type: "fleet.admitted", name, role }, store.grants.saving({ ...grant, machine }));
    await this.enrol(wire);
    return { name, role, machineId: machine.id, jwt };
  }
}
