// The console's HTTP side: who is let in, and to what.
import { readFileSync } from "node:fs";
import type { Server } from "bun";
import { RateLimiterMemory } from "rate-limiter-flexible";
import { z } from "zod";
import type { Fleet } from "../fleet";
import type { Log } from "../host/log";
import { terminalWish } from "../viewers/terminal";
import { type Address, isOwn } from "./address";
import { assetFor, isPublic } from "./assets";
import type { Device, Devices } from "./devices";
import { type Adopt, type Guest, Sockets } from "./sockets";

export type ServerParts = { devices: Devices; fleet: Fleet; log: Log };

const protective = {
  // The terminal emulator writes its own styles. No style can fetch anything from elsewhere.
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
};

const pairing = z.object({ token: z.string(), name: z.string() });
// Browsers keep none for longer.
const cookieSeconds = 400 * 24 * 3600;

const refuse = (status: number, text: string) => new Response(text, { status });

export function serveConsole(address: Address, parts: ServerParts, adopt: Adopt) {
  const { devices, log } = parts;
  const sockets = new Sockets(parts, adopt);
  // Strangers have a limit of their own, so that they cannot use up a device's, even behind one proxy.
  const perMinute = {
    stranger: new RateLimiterMemory({ points: 120, duration: 60 }),
    device: new RateLimiterMemory({ points: 1200, duration: 60 }),
  };
  // Cookies know no ports, and one machine may run several consoles.
  const cookieName = () => `muster-${server.port}`;

  async function pair(request: Request, origin: string): Promise<Response> {
    const wish = pairing.safeParse(await request.json().catch(() => null)).data;
    const secrets = wish && devices.redeem(wish.token, wish.name);
    if (!secrets) return refuse(401, "This link has been used, or has expired. Run `muster web` for another.");
    const attributes = {
      httpOnly: true,
      sameSite: "lax",
      secure: origin.startsWith("https:"),
      maxAge: cookieSeconds,
    } as const;
    const cookie = new Bun.Cookie(cookieName(), secrets.cookie, attributes);
    return new Response(secrets.proof, { headers: { "Set-Cookie": cookie.serialize(), "Cache-Control": "no-store" } });
  }

  function upgrade(request: Request, { pathname, searchParams }: URL, device: Device): Response | undefined {
    // A page can set no other header on a socket.
    const proof = request.headers.get("Sec-WebSocket-Protocol")?.split(/,\s*/)[1];
    if (!devices.isProven(device, proof)) return refuse(401, "Pair this browser first.");
    if (sockets.isFull(device)) return refuse(429, "This device has too many tabs open. Close some.");
    const terminal =
      pathname === "/terminal" ? terminalWish.safeParse(Object.fromEntries(searchParams)).data : undefined;
    if (!terminal && pathname !== "/api") return refuse(404, "There is no such socket.");
    devices.noteSeen(device);
    const isDone = server.upgrade(request, {
      data: { device, terminal },
      headers: { "Sec-WebSocket-Protocol": "muster" },
    });
    return isDone ? undefined : refuse(400, "That is not a WebSocket request.");
  }

  async function answer(request: Request): Promise<Response | undefined> {
    const { headers, method } = request;
    const [origin, isSocket] = [headers.get("Origin"), headers.has("Upgrade")];
    if (
      !isOwn(address, headers.get("Host")?.toLowerCase() ?? "", origin) ||
      (!origin && (isSocket || method !== "GET"))
    )
      return refuse(403, "Muster is not served under this name. Give it with `muster web --url`.");
    const url = new URL(request.url);
    const path = url.pathname;
    const device = devices.withCookie(new Bun.CookieMap(headers.get("Cookie") ?? "").get(cookieName()));
    const counted = device
      ? perMinute.device.consume(device.id)
      : perMinute.stranger.consume(server.requestIP(request)?.address ?? "");
    if (!(await counted.catch(() => false))) return refuse(429, "Too many requests. Wait a minute.");

    if (method === "POST" && path === "/pair") return pair(request, origin ?? "");
    if (method !== "GET") return refuse(405, "Only GET is served here.");
    if (/%(?![\da-f]{2})/i.test(path)) return refuse(400, "That address has a stray %. Write it as %25.");
    if (isPublic(path)) return assetFor(path, request);
    if (path === "/pair" || !device) return assetFor("/pair.html", request, path === "/pair" ? 200 : 401);
    // It may have been revoked while its request was being counted.
    if (isSocket)
      return devices.get(device.id) ? upgrade(request, url, device) : refuse(401, "Pair this browser first.");
    if (path === "/paired")
      return new Response(null, { status: devices.isProven(device, headers.get("X-Proof")) ? 204 : 401 });
    return (
      assetFor(path, request) ??
      (/^\/[\w-]+\.js$/.test(path) ? refuse(404, "Reload the page.") : assetFor("/index.html", request))
    );
  }

  const server: Server<Guest> = Bun.serve({
    hostname: address.host,
    port: address.port,
    development: false,
    reusePort: false,
    tls: address.cert && address.key ? { cert: readFileSync(address.cert), key: readFileSync(address.key) } : undefined,
    maxRequestBodySize: 4096,
    websocket: sockets.handler,
    async fetch(request) {
      const response = await answer(request);
      for (const [name, value] of Object.entries(protective)) response?.headers.set(name, value);
      return response;
    },
    error(error) {
      log.failure("a request to the console")(error);
      return refuse(500, "That failed. `muster logs` says why.");
    },
  });

  return {
    port: server.port ?? address.port,
    async stop() {
      sockets.stop();
      await server.stop(true);
    },
  };
}
