import { expect, test } from "bun:test";
import { Watchdog } from "./watchdog";

test("a dismissed alert stays away after a restart, until its trouble has ended and come back", async () => {
  const desk = {
    notebook: new Map(),
    clock: { now: () => 0 },
    calendar: () => ({ dayOf: () => "today" }),
    ledger: { held: () => [] },
    proposals: { live: () => [] },
    staff: { findings: () => [] },
    settings: () => ({ workday: {}, alerts: {} }),
    outside: { services: async () => ({ notifiers: [] }) },
  };
  async function entriesOfNewDaemon(findings) {
    const watchdog = new Watchdog(desk, {});
    watchdog.add(() => findings);
    await watchdog.pass();
    return watchdog.alerts.entries();
  }
  const trouble = [{ key: "vpn", text: "The VPN is down." }];
  (await entriesOfNewDaemon(trouble))[0].act(0);
  expect(await entriesOfNewDaemon(trouble)).toEqual([]);
  for (const _ of [1, 2]) await entriesOfNewDaemon([]);
  expect(await entriesOfNewDaemon(trouble)).toHaveLength(1);
});
