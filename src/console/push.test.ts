import { expect, spyOn, test } from "bun:test";
import { createECDH } from "node:crypto";
import { failAsFullDisk } from "../../test/support/full-store";
import { pollUntil, Topic } from "../common/async";
import { followInbox, newPushKeys } from "./push";

test("on a full disk each new entry is still pushed, and only once", async () => {
  const keys = { p256dh: createECDH("prime256v1").generateKeys("base64url"), auth: "A".repeat(22) };
  const device = { id: "d", push: { endpoint: "https://127.0.0.1/push", keys, told: [] } };
  let isFull = true;
  const update = (_id, change) => {
    if (isFull) failAsFullDisk();
    Object.assign(device, change);
  };
  const [entries, published, failures] = [[], new Topic(), []];
  using sent = spyOn(globalThis, "fetch").mockImplementation(async () => new Response(null, { status: 201 }));
  const stop = followInbox(
    {
      devices: { all: () => [device], get: () => device, update },
      inbox: { entries: () => entries },
      events: { published },
      log: { failure: () => (error) => failures.push(error) },
    },
    newPushKeys(),
  );
  for (const id of ["first", "second"]) {
    entries.push({ id, kind: "alert", session: "a", text: id });
    published.emit({ type: "inbox" });
    await pollUntil(() => sent.mock.calls.length >= entries.length, 10_000);
  }
  isFull = false;
  await pollUntil(() => device.push.told.length === 2, 10_000);
  stop();
  expect([sent.mock.calls.length, device.push.told, failures]).toEqual([2, ["first", "second"], []]);
});
