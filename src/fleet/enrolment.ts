// Making a fleet, and joining one. Each ends with a credential on disk, and returns the membership to store.
import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import { isIP } from "node:net";
import { networkInterfaces } from "node:os";
import { createUser, decode, parseCreds } from "@nats-io/jwt";
import { jwtAuthenticator } from "@nats-io/transport-node";
import { z } from "zod";
import { MusterError, messageOf } from "../common/errors";
import { oneLine } from "../common/text";
import { replaceFile } from "../host/files";
import type { Environment } from "../host/run";
import { Authority, credentials, type OperatorKeys, pairOf } from "./authority";
import type { FleetFiles } from "./files";
import { decodeInvite, newMachineId } from "./invite";
import { subjects } from "./names";
import { findServer, selfSigned } from "./own-server";
import type { Address, Founding, Grant, Membership, OwnServer } from "./store";
import { dial, isLoopback, isRefusal, jsonIn, unreachable } from "./wire";
import { plainName } from "./wish";

const welcome = z.object({
  name: plainName,
  role: z.enum(["worker", "operator"]),
  machineId: z.string().regex(/^\w+$/),
  jwt: z.string(),
});

function privateFolder({ dir }: FleetFiles): void {
  mkdirSync(dir, { recursive: true });
  chmodSync(dir, 0o700);
}

function contentOf(file: string, holding: RegExp, what: string): string {
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    throw new MusterError(`Cannot read ${file}: ${messageOf(error)}. Check the path.`);
  }
  const found = holding.exec(text.replaceAll("\r", ""))?.[0];
  if (!found) throw new MusterError(`${file} does not hold ${what}. Give another file.`);
  return found;
}

const certificateIn = (file: string) =>
  contentOf(file, /-----BEGIN CERTIFICATE.*END CERTIFICATE-----/s, "a PEM certificate");

async function operatorKeysIn({ operatorKey, systemCreds }: Founding): Promise<OperatorKeys | undefined> {
  if (!operatorKey || !systemCreds) return undefined;
  const keys = {
    operatorSeed: contentOf(operatorKey, /\bSO[A-Z2-7]{56}\b/, "an operator's seed"),
    systemCreds: contentOf(systemCreds, /-----BEGIN NATS USER JWT.*END USER NKEY SEED.*/s, "NATS credentials"),
  };
  try {
    pairOf(keys.operatorSeed);
    await parseCreds(Buffer.from(keys.systemCreds));
  } catch (error) {
    throw new MusterError(`${operatorKey} or ${systemCreds} is damaged (${messageOf(error)}). Copy them again.`);
  }
  return keys;
}

export async function checkFounding(wish: Founding, env: Environment): Promise<void> {
  const { servers, host, cert, key, ca, replicas, operatorKey, systemCreds } = wish;
  const problem = [
    servers &&
      (host || cert || key) &&
      "--host, --cert and --key are for a server that Muster runs. Leave them out, or --server.",
    !servers && replicas > 1 && "Replicas need a cluster. Name its servers with --server.",
    !servers && operatorKey && "--operator-key is for an existing server. Name it with --server.",
    !cert !== !key && "Give both --cert and --key, or neither.",
    ca && !cert && !servers && "--ca is for a certificate of your own. Give that with --cert and --key.",
    !operatorKey !== !systemCreds && "Give both --operator-key and --system-creds, or neither.",
  ].find(Boolean);
  if (problem) throw new MusterError(problem, "usage");
  if (!servers) findServer(env);
  for (const file of [cert, ca]) if (file) certificateIn(file);
  if (key) contentOf(key, /-----BEGIN [A-Z ]*PRIVATE KEY/, "a PEM private key");
  await operatorKeysIn(wish);
}

async function ownServer(wish: Founding, files: FleetFiles, env: Environment) {
  const { host = "127.0.0.1", port, cert, key } = wish;
  const isOwnAddress = Object.values(networkInterfaces()).some((all) => all?.some(({ address }) => address === host));
  const listen = isOwnAddress || isLoopback(host) ? host : "0.0.0.0";
  const given = cert && key ? { cert, key } : undefined;
  const tls = given ?? (wish.tls || !isLoopback(host) ? await selfSigned(host, files, env) : undefined);
  const caFile = given ? wish.ca : tls?.cert;
  const at = (name: string): Address => ({
    servers: [`${isIP(name) === 6 ? `[${name}]` : name}:${port}`],
    isTls: tls !== undefined,
    ca: caFile && certificateIn(caFile),
  });
  const server: OwnServer = { listen, port, tls };
  // The name that others dial may lead to a router, which does not lead back here.
  return { server, invited: at(host), address: at(listen === host || given ? host : "127.0.0.1") };
}

/** Run again, it keeps the fleet's keys and members, and changes only where it is served. */
export async function found(wish: Founding, known: Grant | undefined, files: FleetFiles, env: Environment) {
  const { servers } = wish;
  privateFolder(files);
  const earlier = known && servers && Authority.read(files.authority).secrets.given;
  const given = (await operatorKeysIn(wish)) ?? earlier;
  const authority = await Authority.establish(files.authority, given);
  if (servers && !given) replaceFile(files.trustConfig, `${authority.secrets.serverConfig}\n`);
  const existing = servers && { servers, isTls: wish.tls || Boolean(wish.ca), ca: wish.ca && certificateIn(wish.ca) };
  const { address, ...hub } = existing ? { address: existing, invited: existing } : await ownServer(wish, files, env);

  const pair = createUser();
  const [key, name] = [pair.getPublicKey(), known?.name ?? wish.name];
  const machine = known?.machine ?? { id: newMachineId(), key, joinedAt: Date.now() };
  const grant: Grant = known ?? { id: key, name, role: "operator", expiresAt: 0, machine };
  if (!known) replaceFile(files.credentials, credentials(await authority.machine(grant, machine), pair));
  const membership: Membership = {
    id: "self",
    name,
    role: "operator",
    machineId: machine.id,
    address,
    hub: { ...hub, wish: { ...wish, operatorKey: undefined, systemCreds: undefined } },
  };
  return { membership, grant };
}

/** Trades an invite's secret for a credential, whose key is made here and never leaves. */
export async function join(pasted: string, secret: string, files: FleetFiles): Promise<Membership> {
  const { address, jwt } = decodeInvite(pasted);
  const { sub: inviteKey, exp = 0 } = decode(jwt);
  const seed = secret.trim().toUpperCase();
  const isOwn = await (async () => pairOf(seed).getPublicKey() === inviteKey)().catch(() => false);
  if (!isOwn) throw new MusterError("That is not this invite's secret. Give the one that was printed with it.");
  if (exp * 1000 < Date.now()) throw new MusterError("This invite has expired. Ask for another.");
  privateFolder(files);

  const nats = await dial(address, jwtAuthenticator(jwt, Buffer.from(seed)), inviteKey).catch((error) => {
    if (!isRefusal(error)) throw unreachable(address, error);
    throw new MusterError("This invite has been used, has expired or was withdrawn. Ask for another.");
  });
  const pair = createUser();
  const asking = nats.request(subjects.join(inviteKey), JSON.stringify({ key: pair.getPublicKey() }), {
    timeout: 30_000,
  });
  const answer = await asking.then(jsonIn, () => undefined).finally(() => nats.close());
  const refusal = z.object({ error: z.string() }).safeParse(answer).data;
  if (refusal) throw new MusterError(oneLine(refusal.error));
  const { data } = welcome.safeParse(answer);
  if (!data)
    throw new MusterError(
      "The machine that made the fleet did not answer. Run `muster daemon start` there, then try again.",
    );
  replaceFile(files.credentials, credentials(data.jwt, pair));
  return { id: "self", name: data.name, role: data.role, machineId: data.machineId, address };
}
