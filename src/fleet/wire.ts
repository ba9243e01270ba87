// One connection to NATS. It is never resumed: after any trouble a new one is made, which reads everything afresh.
import { checkServerIdentity, type PeerCertificate } from "node:tls";
import { type JetStreamClient, jetstream } from "@nats-io/jetstream";
import { type KV, Kvm } from "@nats-io/kv";
import { type Authenticator, connect, type NatsConnection, type TlsOptions } from "@nats-io/transport-node";
import { MusterError, messageOf } from "../common/errors";
import { oneLine } from "../common/text";
import { bucket, subjects } from "./names";
import type { Address } from "./store";

export type Wire = {
  nats: NatsConnection;
  stream: JetStreamClient;
  kv: KV;
  /** Ends the connection, so that the next one starts over. */
  fail(error: unknown): void;
};

export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|\[?::1]?)$/i.test(host);

export const withoutPort = (server: string): string => server.replace(/:\d+$/, "").replace(/^\[|]$/g, "");

function tlsFor({ servers, isTls, ca }: Address): TlsOptions | undefined {
  const hosts = servers.map(withoutPort);
  if (!isTls && hosts.every(isLoopback)) return undefined;
  // The client would check a server that is dialled by its IP address against the name "localhost".
  const checkIdentity = (_name: string, certificate: PeerCertificate) => {
    const problems = hosts.map((host) => checkServerIdentity(host, certificate));
    return problems.includes(undefined) ? undefined : problems[0];
  };
  return { ...(ca && { ca }), checkServerIdentity: checkIdentity } as TlsOptions;
}

export const isRefusal = (error: unknown): boolean => /authoriz|authentic/i.test(messageOf(error));

/** `owner` is the name under which its credential may receive answers. */
export function dial(address: Address, authenticator: Authenticator, owner: string): Promise<NatsConnection> {
  return connect({
    servers: address.servers,
    tls: tlsFor(address),
    authenticator,
    inboxPrefix: subjects.inbox(owner),
    reconnect: false,
    resolve: false,
    ignoreClusterUpdates: true,
    noAsyncTraces: true,
    timeout: 5000,
    pingInterval: 5000,
  });
}

export function unreachable({ servers }: Address, error: unknown): MusterError {
  const cause = oneLine(messageOf(error));
  const next = /certificate/i.test(cause)
    ? "If its certificate has changed, join again with a new invite"
    : /replica|peers/i.test(cause)
      ? "Give --replicas no more than the cluster has servers"
      : "Check that its server runs, and that this machine can dial that port";
  return new MusterError(`Cannot reach the fleet at ${servers.join(", ")}: ${cause}. ${next}.`);
}

export async function wireOn(nats: NatsConnection, failed: (error: unknown) => void): Promise<Wire> {
  const stream = jetstream(nats);
  const fail = (error: unknown) => {
    if (nats.isClosed()) return;
    failed(error);
    void nats.close();
  };
  return { nats, stream, kv: await new Kvm(stream).open(bucket), fail };
}

/** Undefined if it is not JSON. */
export function jsonIn(message: { json(): unknown }): unknown {
  try {
    return message.json();
  } catch {
    return undefined;
  }
}
