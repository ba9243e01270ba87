// A session's terminal, across the fleet. It carries the frames of `relayTerminal`, each with one byte in front.

import { z } from "zod";
import { Timers, Topic } from "../common/async";
import { MusterError, messageOf } from "../common/errors";
import { oneLine, randomHex } from "../common/text";
import {
  relayTerminal,
  type TerminalParts,
  type TerminalPort,
  type TerminalWish,
  terminalWish,
} from "../viewers/terminal";
import { callMachine } from "./calls";
import { subjects } from "./names";
import type { Machine } from "./records";
import type { FleetStore } from "./store";
import type { Wire } from "./wire";

const marks = { bytes: 0, text: 1, alive: 2, end: 3 };
const aliveMs = 2000;
const mostOpen = 64;

/** One end. Both say that they are there, and hang up on a silent other, which may have lost frames. */
function pipe({ nats }: Wire, out: string, into: string, receive: (data: string | Buffer) => void): TerminalPort {
  const [closed, timers] = [new Topic(), new Timers()];
  let isClosed = false;
  const post = (mark: number, data: Uint8Array = new Uint8Array()) =>
    isClosed || nats.isClosed() || nats.publish(out, Buffer.concat([Uint8Array.of(mark), data]));
  function close(): void {
    if (isClosed) return;
    post(marks.end);
    isClosed = true;
    clearInterval(pulse);
    timers.clear("silence");
    subscription.unsubscribe();
    closed.emit();
  }
  const expectWord = () => timers.set("silence", aliveMs * 4, close);
  const pulse = setInterval(() => (nats.isClosed() ? close() : post(marks.alive)), aliveMs);
  const subscription = nats.subscribe(into, {
    callback(error, { data }) {
      if (error || data[0] === marks.end) return close();
      if (data[0] === marks.alive) return expectWord();
      const frame = Buffer.from(data.subarray(1));
      receive(data[0] === marks.text ? frame.toString() : frame);
    },
  });
  expectWord();
  const send = (data: string | Uint8Array) =>
    void (typeof data === "string" ? post(marks.text, Buffer.from(data)) : post(marks.bytes, data));
  return { closed, send, close };
}

const opening = z.object({ wish: terminalWish, line: z.string().regex(/^\w{24}$/), isReadOnly: z.boolean() });

/** Keys count only if this machine's owner has allowed typing, and only for as long as they do. */
export function terminalServed(wire: Wire, machineId: string, parts: TerminalParts & { store: FleetStore }) {
  const { store } = parts;
  let open = 0;
  return (input: unknown) => {
    const { wish, line, isReadOnly } = opening.parse(input);
    if (!store.isShown(wish.session)) throw new MusterError("That session is gone, or is not shown to the fleet.");
    if (open >= mostOpen) throw new MusterError(`It has ${mostOpen} terminals open. Close some.`);
    const { allowsTyping } = store.offers;
    const isStillAllowed = () => store.isShown(wish.session) && store.offers.allowsTyping === allowsTyping;
    const [out, into] = [subjects.from(machineId, line), subjects.to(machineId, line)];
    const port = pipe(wire, out, into, (data) => (isStillAllowed() ? receive(data) : port.close()));
    const receive = relayTerminal(parts, wish, { isReadOnly: isReadOnly || !allowsTyping }, port);
    open++;
    port.closed.on(() => open--);
  };
}

/** Like `relayTerminal`, for a session on that machine. */
export function openTerminal(
  wire: Wire,
  machine: Machine,
  wish: TerminalWish,
  { isReadOnly }: { isReadOnly: boolean },
  port: TerminalPort,
) {
  const line = randomHex(12);
  const far = pipe(wire, subjects.to(machine.id, line), subjects.from(machine.id, line), port.send);
  far.closed.on(port.close);
  port.closed.on(far.close);
  const opened = callMachine(wire, machine, "terminal", { wish, line, isReadOnly }).catch((refusal) => {
    port.send(Buffer.from(oneLine(messageOf(refusal))));
    // The viewer clears its screen to try again, so it first gets time to be read.
    setTimeout(far.close, aliveMs);
  });
  return (data: string | Buffer) => void opened.then(() => far.send(data));
}
