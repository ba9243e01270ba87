import { createORPCClient } from "@orpc/client";
import { RPCLink } from "@orpc/client/websocket";
import type { Connector } from "../client/live-store";
import type { Api } from "../daemon/api-types";
import { proof } from "./proof";

const heartbeatMs = 15_000;
const patienceMs = 5000;

export const openSocket = (path: string): WebSocket =>
  new WebSocket(location.origin.replace("http", "ws") + path, ["muster", proof.get()]);

let builtAt: number | undefined;

/** A browser is not told why a socket was refused. */
async function leaveIfUnpaired(): Promise<void> {
  const asking = { headers: { "X-Proof": proof.get() }, signal: AbortSignal.timeout(patienceMs) };
  if ((await fetch("/paired", asking).catch(() => undefined))?.status === 401) location.replace("/pair");
}

export const connector: Connector = async (follow) => {
  const socket = openSocket("/api");
  const link = new RPCLink({
    websocket: socket,
    interceptors: [
      ({ next }) =>
        next().catch((error) => {
          if (socket.readyState === WebSocket.OPEN) throw error;
          throw new Error("The connection was lost before Muster answered. Check, then try again.");
        }),
    ],
  });
  const api: Api = createORPCClient(link);

  // After sleep a socket can look open and be dead, and closing that takes minutes.
  function abandon(): void {
    socket.close();
    socket.dispatchEvent(new Event("close"));
  }
  async function checkPulse(): Promise<void> {
    const timer = setTimeout(abandon, patienceMs);
    const daemon = await api.daemon.status().catch(() => undefined);
    clearTimeout(timer);
    builtAt ??= daemon?.builtAt;
    if (daemon && daemon.builtAt !== builtAt) location.reload();
  }
  const heartbeat = setInterval(checkPulse, heartbeatMs);
  const ended = new AbortController();
  for (const type of ["visibilitychange", "online"]) addEventListener(type, checkPulse, { signal: ended.signal });
  void checkPulse();
  try {
    return await follow(api);
  } finally {
    clearInterval(heartbeat);
    ended.abort();
    abandon();
    await leaveIfUnpaired();
  }
};
