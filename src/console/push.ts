// Web push, for new inbox entries. The browser's push service carries each message, and cannot read it.
import { generateRequestDetails, generateVAPIDKeys } from "web-push";
import { Timers, Turns } from "../common/async";
import { minuteMs } from "../common/clock";
import { messageOf } from "../common/errors";
import { redacted } from "../common/secrets";
import { oneLine, shortId } from "../common/text";
import type { Notice } from "../common/web";
import type { Log } from "../host/log";
import type { Inbox, InboxEntry } from "../inbox/inbox";
import type { EventLog } from "../store/events";
import { PatientWrites } from "../store/patient-writes";
import type { Device, Devices, Subscription } from "./devices";

export type PushKeys = { publicKey: string; privateKey: string };
export type PushParts = { devices: Devices; inbox: Inbox; events: EventLog; log: Log };

export const newPushKeys = (): PushKeys => generateVAPIDKeys();

// A dialog's entry changes while it is being drawn.
const settleMs = 1000;
// After a start, sessions are read again one by one. An entry that is not back yet has not gone.
const startUpMs = 30_000;
const mostAtOnce = 3;

// A dialog gets a new id when the daemon restarts, and is then known by its words.
const gistOf = ({ id, kind, sessionId, text }: InboxEntry) => (kind === "dialog" ? shortId("d", sessionId, text) : id);
const marksOf = (entry: InboxEntry) => [entry.id, gistOf(entry)];

function noticesFor(entries: InboxEntry[]): Notice[] {
  const line = ({ text }: InboxEntry) => oneLine(redacted(text), 300);
  if (entries.length <= mostAtOnce)
    return entries.map((entry) => ({
      title: oneLine(entry.session, 60),
      body: line(entry),
      path: `/inbox/${entry.id}`,
    }));
  const names = [...new Set(entries.map(({ session }) => session))].join(", ");
  return [{ title: `${entries.length} things need you`, body: oneLine(names, 300), path: "/inbox" }];
}

/** Returns what stops it. `site` tells the push service who is sending. */
export function followInbox({ devices, inbox, events, log }: PushParts, keys: PushKeys, site?: string): () => void {
  const [timers, turns, startedAt] = [new Timers(), new Turns(), Date.now()];
  const vapidDetails = { ...keys, subject: site ?? "mailto:muster@example.com" };
  const [writes, unsaved] = [new PatientWrites(), new Map<string, string[]>()];
  const toldTo = (id: string) => unsaved.get(id) ?? devices.get(id)?.push?.told ?? [];
  let isStopped = false;

  async function send({ endpoint, keys }: Subscription, notice: Notice): Promise<number> {
    const options = { vapidDetails, TTL: 24 * 3600, urgency: "high" } as const;
    const { headers, body } = generateRequestDetails({ endpoint, keys }, JSON.stringify(notice), options);
    const request = { method: "POST", headers, body: body && new Uint8Array(body), redirect: "manual" } as const;
    const response = await fetch(endpoint, { ...request, signal: AbortSignal.timeout(15_000) });
    await response.body?.cancel();
    return response.status;
  }

  function remember(id: string, change: (told: string[]) => string[]): void {
    const told = [...new Set(change(toldTo(id)))].sort();
    unsaved.set(id, told);
    writes.add(id, () => {
      const push = devices.get(id)?.push;
      if (push && !Bun.deepEquals(told, push.told))
        devices.update(id, { push: { ...push, told } }, { type: "push.told" });
      unsaved.delete(id);
    });
  }

  async function tell({ id, name }: Device): Promise<void> {
    const [entries, push] = [inbox.entries(), devices.get(id)?.push];
    const isWanted = () => !isStopped && devices.get(id)?.push?.endpoint === push?.endpoint;
    if (!push || !isWanted()) return;
    const isStarting = Date.now() - startedAt < startUpMs;
    const marks = toldTo(id);
    const isTold = (entry: InboxEntry) => marks.includes(entry.id) || (isStarting && marks.includes(gistOf(entry)));
    remember(id, (told) => [...(isStarting ? told : []), ...entries.filter(isTold).flatMap(marksOf)]);
    const fresh = entries.filter((entry) => !isTold(entry));
    for (const [index, notice] of noticesFor(fresh).entries()) {
      const status = await send(push, notice).catch(messageOf);
      if (!isWanted()) return;
      if (status === 404 || status === 410) return devices.update(id, { push: undefined }, { type: "push.expired" });
      if (typeof status === "string" || status >= 300) {
        log.warn("a push message failed, and is tried again", { device: name, status });
        return timers.ensure("retry", minuteMs, tellAll);
      }
      const covered = fresh.length > mostAtOnce ? fresh : fresh.slice(index, index + 1);
      remember(id, (told) => [...told, ...covered.flatMap(marksOf)]);
    }
  }

  function tellAll(): void {
    for (const device of devices.all()) turns.take(device.id, () => tell(device)).catch(log.failure("web push"));
  }

  const soon = () => timers.ensure("news", settleMs, tellAll);
  const unsubscribe = events.published.on(({ type }) => type === "inbox" && soon());
  soon();
  timers.set("started", startUpMs + settleMs, tellAll);
  return () => {
    isStopped = true;
    unsubscribe();
  };
}
