// The keys with which the machine that made the fleet signs every credential. NATS checks them, and enforces what they allow.
import { existsSync, readFileSync } from "node:fs";
import {
  createAccount,
  createOperator,
  createUser,
  encodeAccount,
  encodeOperator,
  encodeUser,
  fmtCreds,
  fromSeed,
  type KeyPair,
  type User,
} from "@nats-io/jwt";
import { replaceFile } from "../host/files";
import { bucket, keys, mailStream, subjects } from "./names";
import type { Grant } from "./store";

/** What it takes to add an account to a server. */
export type OperatorKeys = { operatorSeed: string; systemCreds: string };

/** A server trusts Muster's own operator once it has `serverConfig`. `given` is for one that has an operator already. */
type Secrets = OperatorKeys & { accountSeed: string; serverConfig: string; given?: OperatorKeys };

const textOf = (bytes: Uint8Array) => Buffer.from(bytes).toString();
export const seedOf = (pair: KeyPair): string => textOf(pair.getSeed());
export const pairOf = (seed: string): KeyPair => fromSeed(Buffer.from(seed));
export const credentials = (jwt: string, pair: KeyPair): string => textOf(fmtCreds(jwt, pair));

const unlimited = { subs: -1, data: -1, payload: -1, conn: -1, leaf: -1, imports: -1, exports: -1, wildcards: true };
const storage = { mem_storage: -1, disk_storage: -1, streams: -1, consumer: -1 };

function workerRights(id: string): Partial<User> {
  const [kv, stream] = [`$KV.${bucket}`, `KV_${bucket}`];
  const own = [keys.about(id), keys.report(id, "*"), keys.session(id, "*")].map((key) => `${kv}.${key}`);
  // The server holds a consumer to the filter in the subject that creates it.
  const watching = [
    `$JS.API.CONSUMER.CREATE.${stream}.*.${kv}.${keys.allOf(id)}`,
    `$JS.API.CONSUMER.DELETE.${stream}.*`,
    `$JS.FC.${stream}.>`,
  ];
  const mail = [
    subjects.mailOut(id),
    `$JS.API.CONSUMER.INFO.${mailStream}.${id}`,
    `$JS.API.CONSUMER.MSG.NEXT.${mailStream}.${id}`,
    `$JS.ACK.${mailStream}.${id}.>`,
  ];
  return {
    pub: { allow: [...own, ...watching, ...mail, subjects.from(id, ">")] },
    sub: { allow: [subjects.to(id, ">"), `${subjects.inbox(id)}.>`] },
    // A long answer comes in parts.
    resp: { max: 1000, ttl: 120e9 },
  };
}

async function ownOperator(): Promise<Omit<Secrets, "accountSeed">> {
  const [operator, system, user] = [createOperator(), createAccount(), createUser()];
  const systemId = system.getPublicKey();
  const serverConfig = [
    `operator: ${await encodeOperator("muster", operator, { system_account: systemId })}`,
    `system_account: ${systemId}`,
    `resolver_preload { ${systemId}: ${await encodeAccount("system", system, { limits: unlimited }, { signer: operator })} }`,
  ].join("\n");
  const systemCreds = credentials(await encodeUser("system", user, system), user);
  return { operatorSeed: seedOf(operator), systemCreds, serverConfig };
}

export class Authority {
  private constructor(readonly secrets: Secrets) {}

  static read(file: string): Authority {
    return new Authority(JSON.parse(readFileSync(file, "utf8")));
  }

  /** Keeps Muster's own keys, if the file has them. */
  static async establish(file: string, given: OperatorKeys | undefined): Promise<Authority> {
    const known = existsSync(file) ? Authority.read(file).secrets : undefined;
    const secrets = { ...(known ?? { ...(await ownOperator()), accountSeed: seedOf(createAccount()) }), given };
    replaceFile(file, JSON.stringify(secrets));
    return new Authority(secrets);
  }

  get operator(): OperatorKeys {
    return this.secrets.given ?? this.secrets;
  }

  /** The fleet's account, which lists every key that no longer counts. */
  account(grants: Grant[]): Promise<string> {
    const revoked = grants.flatMap(({ machine, isRevoked }) => (isRevoked && machine ? machine.key : []));
    // It covers what was issued before this time. No key is issued twice, so the time can be one that no clock has passed.
    const revocations = Object.fromEntries(revoked.map((key) => [key, 2 ** 32]));
    const claims = { limits: { ...unlimited, ...storage }, revocations };
    return encodeAccount("muster", pairOf(this.secrets.accountSeed), claims, {
      signer: pairOf(this.operator.operatorSeed),
    });
  }

  /** It can only ask to join, which the hub grants once. */
  invite({ id, name, expiresAt }: Grant): Promise<string> {
    const rights = { pub: { allow: [subjects.join(id)] }, sub: { allow: [`${subjects.inbox(id)}.>`] } };
    return encodeUser(name, id, pairOf(this.secrets.accountSeed), rights, { exp: Math.ceil(expiresAt / 1000) });
  }

  machine({ name, role }: Pick<Grant, "name" | "role">, { id, key }: { id: string; key: string }): Promise<string> {
    return encodeUser(name, key, pairOf(this.secrets.accountSeed), role === "worker" ? workerRights(id) : {});
  }
}
