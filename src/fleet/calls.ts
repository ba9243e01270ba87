// The daemon's own API, over request and reply.

import type { Msg } from "@nats-io/transport-node";
import { type AnyRouter, call as callProcedure, getRouter, isProcedure } from "@orpc/server";
import { z } from "zod";
import type { CallContext } from "../api/operation";
import { Topic } from "../common/async";
import { MusterError, messageOf } from "../common/errors";
import { limits } from "../common/limits";
import { oneLine } from "../common/text";
import { subjects } from "./names";
import type { Machine } from "./records";
import type { FleetStore } from "./store";
import { jsonIn, type Wire } from "./wire";

/** What an operator may ask about a session that it is shown. Nothing else of the API is open to the fleet. */
export const sessionCalls = [
  "screen",
  "history",
  "changes",
  "commits",
  "explain",
  "mark",
  "rename",
  "stop",
  "restart",
].map((name) => `sessions.${name}`);

/** These answer with the whole view, of which the fleet gets only what the showcase tells. */
export const answersWithView = (path: string): boolean => /\.(rename|modify|stop|restart)$/.test(path);

const question = z.object({ path: z.string(), input: z.looseObject({}) });
const answerSchema = z.object({ value: z.unknown().optional(), error: z.string().optional() });
const answerMs = 30_000;

export type Served = Record<string, (input: Record<string, unknown>) => unknown>;

export function sessionsServed(router: AnyRouter, store: FleetStore): Served {
  const context: CallContext = { caller: { kind: "machine" }, overrides: {}, closed: new Topic() };
  const serve = (path: string) => async (input: Record<string, unknown>) => {
    const procedure = getRouter(router, path.split("."));
    // By id alone, since a name could be of another session by the time it is looked up.
    if (!isProcedure(procedure) || !/^s-\w{8}$/.test(String(input.session)) || !store.isShown(String(input.session)))
      throw new MusterError("That session is gone, or is not shown to the fleet.");
    const value = await callProcedure(procedure, input, { context });
    return answersWithView(path) ? null : value;
  };
  return {
    ...Object.fromEntries(sessionCalls.map((path) => [path, serve(path)])),
    // Any other change could name a folder, an agent or a flag that was not offered.
    "sessions.modify": ({ session }) => serve("sessions.modify")({ session, start: "new" }),
  };
}

export function serveCalls({ nats, fail }: Wire, machineId: string, served: Served): void {
  async function answer(message: Msg): Promise<void> {
    const outcome = async () => {
      const { path, input } = question.parse(jsonIn(message));
      const serve = Object.hasOwn(served, path) ? served[path] : undefined;
      if (!serve) throw new MusterError(`${oneLine(path)} cannot be asked of another machine.`);
      return { value: await serve(input) };
    };
    const bytes = Buffer.from(JSON.stringify(await outcome().catch((error) => ({ error: messageOf(error) }))));
    const partBytes = Math.min(nats.info?.max_payload ?? 65_536, 512 * 1024);
    for (let at = 0; at < bytes.length; at += partBytes) message.respond(bytes.subarray(at, at + partBytes));
    message.respond();
  }
  nats.subscribe(subjects.to(machineId, "call"), { callback: (_error, message) => void answer(message).catch(fail) });
}

export async function callMachine({ nats }: Wire, machine: Machine, path: string, input: object, maxWait = answerMs) {
  const parts: Uint8Array[] = [];
  const asked = JSON.stringify({ path, input });
  let size = 0;
  const gather = async () => {
    for await (const { data } of await nats.requestMany(subjects.to(machine.id, "call"), asked, {
      strategy: "sentinel",
      maxWait,
    })) {
      size += data.length;
      if (size > limits.frameBytes) break;
      parts.push(data);
    }
    return answerSchema.parse(JSON.parse(Buffer.concat(parts).toString()));
  };
  const { value, error } = await gather().catch(() => {
    throw new MusterError(`${machine.member?.name} did not answer. \`muster fleet machines\` says how it stands.`);
  });
  if (error) throw new MusterError(`On ${machine.member?.name}: ${oneLine(error, 600)}`);
  return value;
}
