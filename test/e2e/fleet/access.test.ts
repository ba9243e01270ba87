import { describe, expect, test } from "bun:test";
import { headers } from "@nats-io/transport-node";
import { decodeInvite, encodeInvite } from "../../../src/fleet/invite";
import { bucket, keys, subjects } from "../../../src/fleet/names";
import { heard } from "../../support/clerk";
import { machineIdOf, natsCluster, ownSessions, TestFleet } from "../../support/fleet";
import { natsProgram } from "../../support/servers";
import { Terminal } from "../../support/terminal";
import { isAlive, until } from "../../support/world";

const joining = async (world, { invite, secret }) =>
  (await world.run(["fleet", "join", invite], { stdin: secret })).stderr;

describe.skipIf(!natsProgram)("a fleet refuses", () => {
  test("a secret that is used, wrong, expired or withdrawn, and asks for one without echo", async () => {
    await using fleet = await TestFleet.start();
    const { hub } = fleet;
    const [first, second] = [fleet.machine(), fleet.machine()];
    const made = await hub.muster("fleet", "invite", "first");
    const tui = new Terminal(first, ["fleet", "join", made.invite]);
    for (const [question, answer] of [
      ["secret", made.secret],
      ["Which agents", ""],
      ["A repository", "/nowhere"],
      ["does not exist", "~/repo"],
      [/~\/repo\n[\s\S]*A repository/, ""],
      ["A folder", ""],
      ["may it take", "3"],
      ["run at once", ""],
      ["May operators type", ""],
    ]) {
      await tui.shows(question);
      tui.type(`${answer}\r`);
    }
    await tui.shows(
      /first, a worker[\s\S]*clerk[\s\S]*repo \(~\/repo\)[\s\S]*3 assigned, 3 running[\s\S]*only watch[\s\S]*service install[\s\S]*ended 0/,
    );
    expect(tui.output).not.toContain(made.secret.slice(0, 12));
    for (const world of [hub, first])
      expect(Bun.spawnSync(["grep", "-r", made.secret, world.state]).stdout.toString()).toBe("");

    expect(await joining(second, made)).toContain("has been used");
    const other = await hub.muster("fleet", "invite", "second");
    expect(await joining(second, { ...other, secret: made.secret })).toContain("not this invite's secret");
    expect(await joining(second, { ...other, invite: other.invite.slice(0, -20) })).toContain("not a whole invite");
    await hub.muster("fleet", "revoke", "second");
    expect(await joining(second, other)).toContain("withdrawn");
    const brief = await hub.muster("fleet", "invite", "second", "--minutes", "0.001");
    // Its token counts whole seconds.
    await until(() => Date.now() > Date.parse(brief.expiresAt) + 1000);
    expect(await joining(second, brief)).toContain("expired");
    expect((await hub.muster("fleet", "machines")).map(({ name }) => name)).toEqual(["hub", "first"]);
    expect((await hub.muster("fleet", "init")).membership.servers).toEqual([`127.0.0.1:${fleet.port}`]);
    expect(await hub.refusal("fleet", "init", "--tls")).toContain("first would be cut off");
    expect(await first.refusal("fleet", "invite", "third")).toContain("Only the machine that made the fleet");
    expect(await first.refusal("new", "x", "--on", "any")).toContain("is a worker");
  });

  test("a revoked machine, whose agents go on", async () => {
    await using fleet = await TestFleet.start();
    const { hub } = fleet;
    const [far, boss] = [await fleet.join("far"), await fleet.join("boss", { isOperator: true, offers: [] })];
    await boss.muster("new", "one", "--on", "far", "--repo", "repo");
    await boss.deliver("one", "from the second operator");
    const [{ pid }] = await ownSessions(far);
    const { nats } = await fleet.connectAs(far);

    expect(await hub.muster("fleet", "revoke", "far")).toEqual({ name: "far", isInForce: true });
    await nats.closed();
    await until(async () => (await far.muster("fleet", "status")).membership.problem?.includes("revoked"));
    await hub.muster("down");
    await hub.muster("fleet", "ls");
    await expect(fleet.connectAs(far)).rejects.toThrow(/Auth/);
    await until(async () => (await boss.muster("fleet", "ls"))[0].reason === "far is revoked");
    expect(await boss.muster("ls")).toEqual([]);
    expect(await boss.muster("fleet", "release", "one")).toMatchObject({ isDone: true });
    expect(isAlive(pid)).toBe(true);
  });

  test("a worker that reaches for anything but its own", async () => {
    await using fleet = await TestFleet.start();
    const [mine, other] = [await fleet.join("mine"), await fleet.join("other")];
    const { id, session } = await fleet.hub.muster("new", "theirs", "--on", "other");
    const [own, theirs] = [machineIdOf(mine), machineIdOf(other)];
    const { nats, kv, stream } = await fleet.connectAs(mine);
    const denied = /Permissions Violation/;

    expect(await kv.put(keys.report(own, "r-none_1"), "{}")).toBeGreaterThan(0);
    for (const key of [
      keys.about(theirs),
      keys.report(theirs, `${id}_1`),
      keys.member(own),
      keys.assignment(own, "r-x_1"),
      keys.request(id),
    ])
      await expect(kv.put(key, "{}")).rejects.toThrow(denied);
    const rollup = headers();
    rollup.set("Nats-Rollup", "all");
    await expect(
      stream.publish(`$KV.${bucket}.${keys.report(own, "r-none_1")}`, "{}", { headers: rollup }),
    ).rejects.toThrow(/rollup/);
    for (const key of [">", keys.allOf(theirs)]) await expect(kv.watch({ key })).rejects.toThrow(denied);
    await expect(kv.get(keys.request(id))).rejects.toThrow(denied);
    for (const subject of [
      subjects.to(theirs, "call"),
      subjects.mailIn(theirs),
      subjects.mailOut(theirs),
      `$JS.API.STREAM.PURGE.KV_${bucket}`,
    ])
      await expect(nats.request(subject, "{}")).rejects.toThrow(denied);
    for (const subject of ["muster.>", "_INBOX.>"])
      await expect(nats.subscribe(subject)[Symbol.asyncIterator]().next()).rejects.toThrow(denied);

    const to = { machine: "other", session: session.split("@")[0] };
    const letter = {
      kind: "message",
      id: "m-aaaaaaaa",
      text: "forged",
      isCommand: false,
      isUrgent: false,
      to,
      from: "hub",
    };
    await stream.publish(subjects.mailOut(own), JSON.stringify(letter));
    await fleet.hub.deliver("theirs", "genuine");
    await until(() => heard(other).length > 0);
    expect(heard(other)).toEqual(["genuine"]);
  });

  test("a request that smuggles a flag, a path, a command or a variable, at the door and again on the machine", async () => {
    await using fleet = await TestFleet.start();
    const { hub } = fleet;
    const far = await fleet.join("far");
    for (const words of [
      ["--model=--yolo"],
      ["--repo", "/etc"],
      ["--folder", "../x"],
      ["--ref=--upload-pack=x"],
      ["--dir", "/"],
      ["-e", "A=b"],
      ["--auto-approve"],
      ["--", "ls"],
    ])
      expect((await hub.run(["new", "x", "--on", "far", ...words])).code).toBe(2);
    expect(await hub.muster("new", "sh", "--on", "far", "--agent", "shell")).toMatchObject({
      reason: "far does not offer shell",
    });

    // As an operator's own client might, or a broken one.
    const { kv } = await fleet.connectAs(hub);
    const base = { place: { repo: "repo" }, options: [], labels: [] };
    const smuggled = {
      args: [{ args: ["--yolo"] }, /Unrecognized key: "args"/],
      env: [{ env: { A: "b" } }, /Unrecognized key: "env"/],
      model: [{ model: "--yolo" }, /model: must be a plain name/],
      ref: [{ place: { repo: "repo", ref: "--upload-pack=x" } }, /place/],
      dir: [{ place: { repo: "repo", dir: "/etc" } }, /place/],
    };
    for (const [name, [extra, reason]] of Object.entries(smuggled)) {
      const request = {
        id: `r-${name}`,
        at: 1,
        wish: { name, ...base, ...extra },
        wanted: "run",
        machine: null,
        epoch: 0,
        refusals: {},
      };
      await kv.put(keys.request(request.id), JSON.stringify(request));
      expect((await fleet.reaches(name, { reason: /far gave it back/ })).reason).toMatch(reason);
    }
    const forced = {
      id: "r-forced",
      at: 1,
      wish: { name: "forced", ...base, agent: "shell" },
      wanted: "run",
      machine: machineIdOf(far),
      epoch: 1,
      refusals: {},
    };
    await kv.put(keys.request(forced.id), JSON.stringify(forced));
    await fleet.reaches("forced", { state: "waiting" });
    expect((await far.events()).filter(({ type }) => type === "session.created")).toEqual([]);
  });

  test("a server without TLS where it is due, or with another certificate; and uses an existing server", async () => {
    await using fleet = new TestFleet();
    await using secured = await TestFleet.start({ init: ["--tls"] });
    const { hub } = fleet;
    const { nodes, start, addresses } = natsCluster(hub, 1);
    const init = ["fleet", "init", "--server", `nats://${addresses}`];
    expect(await hub.refusal(...init)).toContain("trust.conf");
    expect((await hub.muster("fleet", "status")).membership).toBeNull();
    start(nodes[0]);
    await until(() => hub.muster(...init));

    const far = fleet.machine();
    const altered = ({ invite, secret }, change) => {
      const line = decodeInvite(invite);
      return { secret, invite: encodeInvite({ ...line, address: { ...line.address, ...change } }) };
    };
    // 0.0.0.0 reaches this machine, and is not a name for loopback.
    const plain = altered(await hub.muster("fleet", "invite", "far"), { servers: [`0.0.0.0:${nodes[0].port}`] });
    expect(await joining(far, plain)).toMatch(/Cannot reach.*tls/i);
    expect(await joining(far, altered(await secured.hub.muster("fleet", "invite", "far"), { ca: undefined }))).toMatch(
      /certificate/,
    );
    await fleet.join("far", { world: far });
    expect(await hub.muster("new", "one", "--on", "far")).toMatchObject({ state: "running" });
  });
});
