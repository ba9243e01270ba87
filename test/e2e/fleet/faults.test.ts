import { describe, expect, test } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { heard } from "../../support/clerk";
import { messagesSurvive, ownSessions, TestFleet } from "../../support/fleet";
import { natsProgram } from "../../support/servers";
import { Terminal } from "../../support/terminal";
import { isAlive, repeatUntil, until } from "../../support/world";

describe.skipIf(!natsProgram)("a fleet loses and doubles nothing", () => {
  test("when NATS is killed, or a daemon at either end", async () => {
    await using fleet = await TestFleet.start();
    const { hub } = fleet;
    const far = await fleet.join("far");
    await hub.muster("new", "one", "--on", "far");
    const { pid } = await far.session("one");
    const server = fleet.serverPid;
    await messagesSurvive(fleet, far, "one", async () => {
      await fleet.request("two");
      process.kill(server, "SIGKILL");
    });
    expect(fleet.serverPid).not.toBe(server);
    await messagesSurvive(fleet, far, "one", () => hub.killDaemon());
    expect(isAlive(fleet.serverPid)).toBe(true);
    expect((await ownSessions(far)).map(({ name }) => name)).toEqual(["one", "two"]);
    expect((await far.session("one")).pid).toBe(pid);
  });

  test("when real claude holds a message mid-turn: the sender's receipt follows what becomes of it", async () => {
    await using fleet = await TestFleet.start();
    const { hub } = fleet;
    const far = fleet.machine({ agents: true });
    await fleet.join("far", { world: far, offers: ["--agent", "claude", "--repo", far.repo] });
    await hub.muster("new", "a", "--on", "far", "--agent", "claude", "--prompt", "hello");
    await hub.reach("a", "idle");
    expect(await far.muster("messages", "ls")).toEqual([]);
    async function sendMidTurn(turn: string) {
      await hub.deliver("a", `[[hold: ${turn}]]`);
      await until(() => far.model.requests.some(({ prompts }) => prompts.at(-1)?.includes(turn)));
      await far.reach("a", "working");
      const receipt = await hub.send("a", "and this", "--now", "--wait");
      expect(receipt).toMatchObject({ state: "delivered", reason: expect.stringContaining("mid-turn") });
      return receipt.id;
    }

    const read = await sendMidTurn("first");
    await hub.killDaemon();
    expect((await hub.receipt(read)).state).toBe("delivered");
    far.model.release("first");
    await until(async () => (await hub.receipt(read)).reason === null);

    const lost = await sendMidTurn("second");
    await far.killDaemon();
    await far.muster("stop", "a");
    await until(async () => (await hub.receipt(lost)).state === "unconfirmed");
    expect((await hub.receipt(read)).state).toBe("delivered");

    // Someone there submits it after all.
    await far.muster("restart", "a");
    await far.reach("a", "idle");
    await far.press("a", "-l", "and this");
    await far.shows("a", /─\n❯.and this/);
    await repeatUntil(
      async () => (await hub.receipt(lost)).state === "delivered",
      () => far.press("a", "Enter"),
    );
  });

  test("when an operator starts cut off: it lists the sessions in their sections, and queues for them", async () => {
    await using fleet = await TestFleet.start();
    const [far, laptop] = [await fleet.join("far"), await fleet.join("laptop", { isOperator: true, offers: [] })];
    for (const name of ["one", "two"]) await laptop.muster("new", name, "--on", "far");
    await laptop.muster("section", "add", "Work");
    await laptop.muster("move", "one", "--section", "Work");
    fleet.cut(laptop);
    await laptop.muster("daemon", "stop");
    await fleet.hub.muster("fleet", "release", "two");

    const tui = new Terminal(laptop);
    await tui.lists("two@far", "Work", "one@far");
    expect((await laptop.session("one")).status).toBe("unknown");
    expect(await laptop.refusal("stop", "one")).toContain("Cannot reach the fleet");
    const { id, reason } = await laptop.send("one", "meanwhile");
    expect(reason).toContain("cut off");
    await laptop.muster("section", "add", "Other");
    fleet.heal(laptop);
    await until(async () => (await laptop.receipt(id)).state === "delivered");
    await tui.lists("Work", "one@far", "Other");
    await until(() => heard(far).join() === "meanwhile");
  });

  test("when a daemon is killed in the middle of a start", async () => {
    await using fleet = await TestFleet.start();
    const far = await fleet.join("far");
    far.write(
      "repo/.git/hooks/post-checkout",
      "#!/bin/sh\n[ -e ~/checking-out ] && exit\ntouch ~/checking-out\nwhile [ ! -e ~/go ]; do sleep 0.05; done\n",
      0o755,
    );
    await fleet.request("one", "--prompt", "first words");
    await until(() => existsSync(far.path("checking-out")));
    await far.killDaemon();
    far.write("go", "");
    await far.muster("daemon", "start");
    await fleet.reaches("one", { state: "running", epoch: 1 });

    // And again, once the session has been stored and its program has yet to show.
    far.write(
      "bin/clerk",
      far.file("bin/clerk").replace("stty", "while [ ! -e ~/come ]; do sleep 0.05; done; stty"),
      0o755,
    );
    await fleet.request("two", "--prompt", "second words");
    await until(async () => (await far.session("two"))?.pid);
    await far.killDaemon();
    far.write("come", "");
    await far.muster("daemon", "start");
    await fleet.reaches("two", { state: "running", epoch: 1 });
    await until(() => heard(far).length === 2);
    expect(heard(far)).toEqual(["first words", "second words"]);
    expect((await ownSessions(far)).map(({ name }) => name)).toEqual(["one", "two"]);
    await until(
      async () => (await fleet.hub.muster("fleet", "machines", "far"))[0].about.orphans.worktrees.join() === "one",
    );
  });

  test("when a machine is cut off and comes back, and its work moves only by a word or a rule", async () => {
    await using fleet = await TestFleet.start({ silentSeconds: 2 });
    const { hub } = fleet;
    const far = await fleet.join("far");
    for (const name of ["stays", "told"]) await hub.muster("new", name, "--on", "any");
    await hub.muster("new", "ruled", "--on", "any", "--move-after", "0.05", "--prompt", "do: echo work > unsaved");
    const [stays, told, ruled] = await ownSessions(far);
    await until(() => existsSync(`${ruled.dir}/unsaved`));
    const near = await fleet.join("near");

    let healing = Promise.resolve();
    await messagesSurvive(fleet, far, "stays", async () => {
      fleet.cut(far);
      await hub.reach("stays", "unknown");
      expect((await hub.entry(/silent/)).choices).toEqual(["move them"]);
      await fleet.request("new");
      await fleet.reaches("new", { machine: "near" });
      await fleet.reaches("ruled", { machine: "near", state: "running", epoch: 2 });
      await fleet.reaches("told", { machine: "far" });
      await hub.muster("fleet", "move", "told");
      await fleet.reaches("told", { machine: "near", state: "running" });
      expect([stays, told, ruled].map(({ pid }) => isAlive(pid))).toEqual([true, true, true]);
      expect(await hub.refusal("read", "stays")).toContain("far is silent");
      healing = until(async () => (await hub.muster("messages", "ls")).length >= 4).then(() => fleet.heal(far));
    });
    await healing;
    expect((await ownSessions(far)).map(({ name, pid }) => [name, pid])).toEqual([["stays", stays.pid]]);
    expect((await ownSessions(near)).map(({ name }) => name).sort()).toEqual(["new", "ruled", "told"]);
    expect(existsSync(`${ruled.dir}/unsaved`)).toBe(true);
    expect((await hub.muster("fleet", "machines", "far"))[0].about.kept).toMatchObject([{ name: "ruled" }]);
    expect(await hub.muster("ls")).toHaveLength(4);
  });

  test("when the hub sleeps, which is no other machine's silence", async () => {
    await using fleet = await TestFleet.start({ silentSeconds: 2 });
    const { hub } = fleet;
    const far = await fleet.join("far");
    await hub.muster("new", "one", "--on", "far", "--move-after", "0.04");
    const [{ pid }] = await ownSessions(far);
    const sleepers = [(await hub.muster("daemon", "status")).pid, fleet.serverPid];
    for (const sleeper of sleepers) process.kill(sleeper, "SIGSTOP");
    await Bun.sleep(3500);
    process.kill(sleepers[0], "SIGCONT");
    await hub.reach("one", "unknown").finally(() => process.kill(sleepers[1], "SIGCONT"));
    await hub.deliver("one", "still here");
    expect(await hub.muster("fleet", "ls")).toMatchObject([{ epoch: 1 }]);
    expect((await far.session("one")).pid).toBe(pid);
  });

  test("when the server has lost its data: sessions go on, and are reported", async () => {
    await using fleet = await TestFleet.start();
    const { hub } = fleet;
    const far = await fleet.join("far");
    await hub.muster("new", "one", "--on", "far");
    const [{ pid }] = await ownSessions(far);
    await hub.muster("down");
    rmSync(hub.path("muster/fleet/data"), { recursive: true });
    await until(async () => (await hub.muster("fleet", "machines", "far"))[0].about.orphans.sessions.join() === "one");
    await hub.deliver("one", "still there");
    expect((await far.session("one")).pid).toBe(pid);
  });
});
