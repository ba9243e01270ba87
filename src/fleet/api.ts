import { hostname } from "node:os";
import { z } from "zod";
import { authorise, operation } from "../api/operation";
import { Turns } from "../common/async";
import { iso } from "../common/clock";
import { MusterError } from "../common/errors";
import { limits } from "../common/limits";
import { argument } from "../config/values";
import type { Log } from "../host/log";
import type { MessageStore } from "../messages/store";
import { cleanText } from "../messages/text";
import type { Reconciler } from "../sessions/reconciler";
import { printableName } from "../sessions/schema";
import type { EventLog } from "../store/events";
import type { Fleet } from ".";
import { changeOffers, type OfferParts, offerChanges } from "./offers";
import type { Founding } from "./store";
import { plainName, wishSchema } from "./wish";

type Parts = OfferParts & { fleet: Fleet; events: EventLog; messages: MessageStore; reconciler: Reconciler; log: Log };

const trial = z.object({ dryRun: z.boolean().default(false) });
const file = argument.startsWith("/").optional();
const machineName = plainName.refine(
  (name) => name !== "any",
  "must not be `any`, which means whichever machine is free",
);
const server = z
  .string()
  .transform((url) => url.trim().replace(/^(nats|tls):\/\/|\/$/gi, ""))
  .pipe(z.string().regex(/^([\w.-]+|\[[\da-f:]+])(:\d{1,5})?$/i, "must be HOST:PORT, with no user or password"))
  .transform((url) => (/:\d+$/.test(url) ? url : `${url}:4222`));

const ownName = () => machineName.safeParse(hostname().split(".")[0]).data ?? "hub";

const founding = trial.extend({
  name: machineName.optional(),
  host: z
    .string()
    .trim()
    .regex(/^([\w.-]+|[\da-f]*:[\da-f:]*:[\da-f]+)$/i, "must be a name or an IP address, with no port")
    .refine((host) => host !== "0.0.0.0", "must be the address that other machines dial")
    .optional(),
  port: z.int().min(1).max(65_535).optional(),
  tls: z.boolean().optional(),
  cert: file,
  key: file,
  ca: file,
  servers: z.array(server).min(1).optional(),
  replicas: z.int().min(1).max(5).optional(),
  operatorKey: file,
  systemCreds: file,
});

/** What is left out stays as it was, unless it is for the other kind of server. */
function keptOf(before: Founding | undefined, given: Partial<Founding>): Partial<Founding> {
  const isSwitching = before?.servers ? given.host !== undefined : given.servers !== undefined;
  return isSwitching ? {} : (before ?? {});
}

export function fleetApi(parts: Parts) {
  const { fleet, events, messages, reconciler, log } = parts;
  const { store } = fleet;
  const turns = new Turns();

  async function status() {
    const { membership, offers } = store;
    if (!membership) return { membership: null, offers };
    const { link } = (await fleet.require()).member;
    await link.require().catch(() => {});
    const { name, role, address, hub } = membership;
    const { servers, isTls } = hub?.invited ?? address;
    const held = store.holdings.all().map(({ name, state, reason = null }) => ({ name, state, reason }));
    const standing = { isConnected: link.wire !== undefined, since: iso(link.since), problem: link.problem };
    return { membership: { name, role, isHub: hub !== undefined, servers, isTls, ...standing, held }, offers };
  }

  const ending = (wanted: "release" | "move") =>
    operation("control")
      .input(trial.extend({ request: z.string() }))
      .handler(async ({ input }) => (await fleet.requests()).end(input.request, wanted, input));

  return {
    status: operation("read").handler(status),

    init: operation("control")
      .input(founding)
      .handler(async ({ input: { dryRun, ...given } }) => {
        const { name, hub } = store.membership ?? {};
        if (hub && given.name && given.name !== name)
          throw new MusterError(
            `This machine is called ${name} in its fleet, which cannot be changed. Leave out --name.`,
            "usage",
          );
        const wish = {
          port: 7469,
          tls: false,
          replicas: 1,
          ...keptOf(hub?.wish, given),
          ...JSON.parse(JSON.stringify(given)),
          name: name ?? given.name ?? ownName(),
        };
        // Members trust an issuer, so its next certificate cuts none of them off.
        const place = ({ servers, host, port, tls, cert, ca }: Founding) => [
          servers?.toSorted() ?? [host, port],
          cert ? "given" : tls,
          ca,
        ];
        const isMoving = hub !== undefined && !Bun.deepEquals(place(hub.wish), place(wish));
        const others = store.grants.all().filter((grant) => grant.machine && !grant.isRevoked && grant.name !== name);
        await fleet.init(wish, { dryRun });
        return { ...(await status()), cutOff: isMoving ? others.map((grant) => grant.name) : [] };
      }),

    invite: operation("control")
      .input(
        trial.extend({
          name: machineName,
          isOperator: z.boolean().default(false),
          minutes: z.number().positive().max(10_080).default(30),
        }),
      )
      .handler(async ({ input: { name, isOperator, minutes, dryRun } }) =>
        (await fleet.hub()).invite({ name, role: isOperator ? "operator" : "worker" }, minutes, { dryRun }),
      ),

    join: operation("control")
      .input(z.object({ invite: z.string().max(20_000), secret: z.string().max(1000) }))
      .handler(({ input }) => fleet.join(input.invite, input.secret).then(status)),

    leave: operation("control")
      .input(trial)
      .handler(async ({ input }) => {
        const { name, hub } = (await fleet.require()).member.self;
        const sessions = store.holdings.all().flatMap((holding) => (holding.state === "running" ? holding.name : []));
        await fleet.leave(input);
        reconciler.admitQueued();
        return { name, wasHub: hub !== undefined, sessions };
      }),

    revoke: operation("control")
      .input(trial.extend({ name: plainName }))
      .handler(async ({ input }) => (await fleet.hub()).revoke(input.name, input)),

    offer: operation("control")
      .input(offerChanges)
      .handler(({ input }) =>
        turns.take("", async () => {
          const offers = await changeOffers(store.offers, input, parts);
          if (input.dryRun) return offers;
          events.commit({ type: "fleet.offered" }, store.offerings.saving(offers));
          reconciler.admitQueued();
          if (!store.membership) return offers;
          const { member } = await fleet.require();
          member.showcase.detect().catch(log.failure("detecting agents"));
          // If the fleet cannot be told now, it is on the next connection.
          await member.flush().catch(() => {});
          return offers;
        }),
      ),

    request: operation("control")
      .input(trial.extend({ wish: wishSchema, waits: z.boolean().default(false) }))
      .handler(async ({ input }) => (await fleet.requests()).add(input.wish, input)),

    list: operation("read").handler(async () => (await fleet.requests()).list()),
    machines: operation("read").handler(async () => (await fleet.requests()).machines()),
    release: ending("release"),
    move: ending("move"),

    drain: operation("control")
      .input(trial.extend({ name: plainName, undo: z.boolean().default(false) }))
      .handler(async ({ input }) => (await fleet.requests()).drain(input.name, input)),

    clear: operation("control")
      .input(trial.extend({ request: printableName }))
      .handler(async ({ input }) => (await fleet.requests()).clear(input.request, input)),

    /** A session's message to another of its team. For any other session, sending is the user's alone. */
    tell: operation("report")
      .input(z.object({ teammate: printableName, text: z.string() }))
      .handler(async ({ input, context: { caller } }) => {
        const holding = caller.kind === "session" ? store.holdingOf(caller.sessionId) : undefined;
        if (!holding?.team) {
          authorise(caller, "control");
          throw new MusterError("Only a session in a team has teammates. Use `muster send`.");
        }
        const sessionId = (await fleet.require()).code.teamAddress(input.teammate, holding.id);
        if (messages.queue(sessionId).length >= limits.queuedTeamMessages)
          throw new MusterError(
            `"${input.teammate}" has not read your last ${limits.queuedTeamMessages} messages. Wait for it.`,
          );
        const id = messages.add({ sessionId, text: cleanText(input.text), isCommand: false, isUrgent: false });
        return { id, state: "queued" as const, reason: null };
      }),
  };
}
