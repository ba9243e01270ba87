// A fleet of Worlds on one real nats-server. Each machine dials through a relay of its own, which can cut it off.

import { Database } from "bun:sqlite";
import { expect } from "bun:test";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import net from "node:net";
import { credsAuthenticator } from "@nats-io/transport-node";
import { decodeInvite, encodeInvite } from "../../src/fleet/invite";
import { dial, wireOn } from "../../src/fleet/wire";
import { addClerk, heard } from "./clerk";
import { freePort, natsProgram } from "./servers";
import { until, World } from "./world";

async function startRelay(target: string) {
  const sockets = new Set();
  const relay = { isCut: false, port: 0, cut() {}, stop() {} };
  const server = net.createServer({ noDelay: true }, (near) => {
    if (relay.isCut) return near.destroy();
    const far = net.connect({ port: Number(target.split(":")[1]), host: "127.0.0.1", noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.pipe(to);
      from.on("error", () => {}).on("close", () => to.destroy());
    }
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  relay.port = server.address().port;
  relay.cut = () => {
    relay.isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  relay.stop = () => [relay.cut(), server.close()];
  return relay;
}

export class TestFleet {
  readonly port = freePort();
  readonly hub: World;
  readonly worlds: World[] = [];
  private readonly relays = new Map();

  constructor(private readonly silentSeconds = 30) {
    this.hub = this.machine();
  }

  static async start({ silentSeconds = 30, init = [] } = {}): Promise<TestFleet> {
    const fleet = new TestFleet(silentSeconds);
    await fleet.hub.muster("fleet", "init", "--name", "hub", "--port", String(fleet.port), ...init);
    return fleet;
  }

  machine(options = {}): World {
    const world = new World(options);
    addClerk(world);
    symlinkSync(natsProgram, world.path("bin/nats-server"));
    world.amend(`fleet_silent_seconds = ${this.silentSeconds}`);
    this.worlds.push(world);
    return world;
  }

  /** A new machine that has joined. Without `offers`, it offers the clerk and its repository. */
  async join(
    name: string,
    { offers = undefined, more = [], isOperator = false, isDirect = false, world = this.machine() } = {},
  ) {
    const { invite, secret } = await this.hub.muster("fleet", "invite", name, ...(isOperator ? ["--operator"] : []));
    const line = decodeInvite(invite);
    if (!isDirect) {
      const relay = await startRelay(line.address.servers[0]);
      this.relays.set(world, relay);
      line.address.servers = [`127.0.0.1:${relay.port}`];
    }
    const offered = offers ?? ["--agent", "clerk", "--repo", world.repo];
    const { code, stderr } = await world.run(["fleet", "join", encodeInvite(line), ...offered, ...more], {
      stdin: secret,
    });
    if (code !== 0) throw new Error(stderr);
    return world;
  }

  cut(world: World): void {
    this.relays.get(world).cut();
  }

  heal(world: World): void {
    this.relays.get(world).isCut = false;
  }

  get serverPid(): number {
    return Number(this.hub.file("muster/fleet/nats.pid"));
  }

  request(name: string, ...args: string[]) {
    return this.hub.muster("fleet", "request", name, ...args);
  }

  /** Waits until the requests are so, and returns them. */
  async requests(isSo, timeoutMs?: number) {
    const list = () => this.hub.muster("fleet", "ls");
    return until(
      async () => [await list()].find(isSo),
      async () => `${isSo}\n${JSON.stringify(await list())}`,
      timeoutMs,
    );
  }

  /** Waits until one request has these fields. */
  async reaches(name: string, fields, timeoutMs?: number) {
    const matches = (row) =>
      row.name === name &&
      Object.entries(fields).every(([key, value]) =>
        value instanceof RegExp ? value.test(row[key]) : row[key] === value,
      );
    return (await this.requests((rows) => rows.some(matches), timeoutMs)).find(matches);
  }

  /** A connection of the test's own, with that machine's credential. */
  async connectAs(world: World) {
    const creds = readFileSync(world.path("muster/fleet/machine.creds"));
    const id = machineIdOf(world);
    const nats = await dial({ servers: [`127.0.0.1:${this.port}`], isTls: false }, credsAuthenticator(creds), id);
    this.hub.defer(() => nats.close());
    return wireOn(nats, () => {});
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.worlds.map((world) => world[Symbol.asyncDispose]()));
    for (const relay of this.relays.values()) relay.stop();
  }
}

export function machineIdOf(world: World): string {
  using db = new Database(world.path("muster/muster.db"), { readonly: true });
  return JSON.parse(db.query("SELECT body FROM fleet_membership").get().body).machineId;
}

/** The sessions that run on this machine itself. */
export const ownSessions = async (world: World) => (await world.muster("ls")).filter(({ remote }) => !remote);

export function folderIn(world: World, name: string): string {
  mkdirSync(world.path(name), { recursive: true });
  return world.path(name);
}

/** Servers of the test's own, which trust the hub's keys, or those in another file of its home. */
export function natsCluster(hub: World, size: number, trust = "muster/fleet/trust.conf") {
  const nodes = Array.from({ length: size }, (_, index) => ({
    name: `n${index}`,
    port: freePort(),
    route: freePort(),
    child: undefined,
  }));
  const routes = nodes.map(({ route }) => `nats://127.0.0.1:${route}`).join(",");
  function start(node): void {
    const config = [
      `server_name: ${node.name}\nlisten: "127.0.0.1:${node.port}"`,
      `jetstream { store_dir: "${hub.path(node.name)}" }`,
      `resolver { type: full, dir: "${hub.path(`${node.name}-accounts`)}", interval: "2s" }`,
      size > 1 ? `cluster { name: test, listen: "127.0.0.1:${node.route}", routes: [${routes}] }` : "",
      `include "${trust}"`,
    ];
    const file = hub.write(`${node.name}.conf`, config.join("\n"));
    node.child = Bun.spawn([natsProgram, "-c", file, "-l", hub.path(`${node.name}.log`)], {
      stdio: ["ignore", "ignore", "ignore"],
    });
  }
  hub.defer(() => Promise.all(nodes.map(({ child }) => [child?.kill("SIGKILL"), child?.exited][1])));
  return { nodes, start, addresses: nodes.map(({ port }) => `127.0.0.1:${port}`).join(",") };
}

/** Sends numbered messages while `trouble` happens, and checks that each arrives once, in order, with a receipt. */
export async function messagesSurvive(fleet, far, name: string, trouble) {
  const before = heard(far).length;
  const ids = [];
  for (let n = 0; n < 8; n++) {
    ids.push((await fleet.hub.send(name, `note ${n}`)).id);
    if (n === 3) await trouble();
  }
  for (const id of ids)
    await until(
      async () => (await fleet.hub.receipt(id)).state === "delivered",
      () => `the receipt of ${id}`,
      60_000,
    );
  await until(() => heard(far).length >= before + 8);
  expect(heard(far).slice(before)).toEqual(ids.map((_, n) => `note ${n}`));
}
