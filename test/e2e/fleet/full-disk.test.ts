import { describe, expect, test } from "bun:test";
import { rmSync, statSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { heard } from "../../support/clerk";
import { folderIn, messagesSurvive, ownSessions, TestFleet } from "../../support/fleet";
import { fillStore } from "../../support/full-store";
import { natsProgram } from "../../support/servers";
import { until } from "../../support/world";

/** A fleet whose hub keeps the server's files on a small disk, which a process in a namespace of its own holds. */
async function onSmallDisk() {
  const fleet = new TestFleet(4);
  const { hub } = fleet;
  const script = 'mount -t tmpfs -o size=32m small "$0" && mkdir -m 700 "$0/fleet" && echo && exec cat';
  const mounted = folderIn(hub, "disk");
  const holder = Bun.spawn(["unshare", "-rm", "sh", "-c", script, mounted], { stdin: "pipe" });
  // The server's pid is on that disk, so it is stopped first.
  hub.defer(() => hub.run(["down"]).finally(() => holder.kill()));
  await holder.stdout.getReader().read();
  const disk = `/proc/${holder.pid}/root${mounted}`;
  await hub.muster("daemon", "start");
  symlinkSync(`${disk}/fleet`, hub.path("muster/fleet"));
  await hub.muster("fleet", "init", "--name", "hub", "--port", String(fleet.port));
  const filler = `${disk}/filler`;
  const fill = (sparedBytes = 0) => {
    expect(() => writeFileSync(filler, new Uint8Array(32 << 20))).toThrow("ENOSPC");
    truncateSync(filler, statSync(filler).size - sparedBytes);
  };
  return { fleet, fill, makeRoom: () => rmSync(filler) };
}

describe.skipIf(!natsProgram || process.platform !== "linux")("a fleet's own server works on", () => {
  const requestLong = (fleet, name: string) => fleet.request(name, "--agent", "absent", "--prompt", "x".repeat(60_000));

  test("after its disk has been full, and nothing is lost or doubled", async () => {
    const { fleet, fill, makeRoom } = await onSmallDisk();
    await using _ = fleet;
    const far = await fleet.join("far");
    await fleet.hub.muster("new", "one", "--on", "far");
    await requestLong(fleet, "waiting");
    const { pid } = await far.session("one");
    await messagesSurvive(fleet, far, "one", async () => {
      fill();
      await expect(requestLong(fleet, "refused")).rejects.toThrow(/did not confirm|Cannot reach/);
      const problem = async () => (await fleet.hub.muster("fleet", "status")).membership.problem;
      await until(async () => /disk .* is full/.test(await problem()), problem, 60_000);
      makeRoom();
    });
    await fleet.reaches("one", { state: "running", epoch: 1 });
    expect((await fleet.hub.muster("fleet", "ls")).map(({ name }) => name).sort()).toEqual(["one", "waiting"]);
    expect((await far.session("one")).pid).toBe(pid);
  });

  test("after a start with little room, and takes more than there was room for", async () => {
    const { fleet, fill, makeRoom } = await onSmallDisk();
    await using _ = fleet;
    const first = fleet.serverPid;
    fill(1_200_000);
    process.kill(first, "SIGKILL");
    await until(async () => fleet.serverPid !== first && (await fleet.hub.muster("fleet", "ls")));
    makeRoom();
    for (let n = 0; n < 21; n++) await requestLong(fleet, `long-${n}`);
    expect(await fleet.hub.muster("fleet", "ls")).toHaveLength(21);
  });
});

test.skipIf(!natsProgram)("a worker whose disk was full starts and ends what it was given meanwhile", async () => {
  await using fleet = await TestFleet.start();
  const far = await fleet.join("far");
  const store = fillStore(far);
  await fleet.request("one", "--prompt", "first words");
  await store.makeRoomAfter(/attending to/);
  await fleet.reaches("one", { state: "running", epoch: 1 });
  await until(() => heard(far).join() === "first words");

  const again = fillStore(far);
  const released = fleet.hub.muster("fleet", "release", "one");
  await again.makeRoomAfter(/attending to/);
  expect([(await released).isDone, await ownSessions(far)]).toEqual([true, []]);
});
