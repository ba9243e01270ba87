// The refusals of docs/limits.md that need a running fleet.
import { describe, expect, test } from "bun:test";
import { randomHex } from "../../../src/common/text";
import { callMachine } from "../../../src/fleet/calls";
import { subjects } from "../../../src/fleet/names";
import { pairByHand } from "../../support/browser";
import { machineIdOf, natsCluster, ownSessions, TestFleet } from "../../support/fleet";
import { natsProgram } from "../../support/servers";
import { until } from "../../support/world";

describe.skipIf(!natsProgram)("a fleet refuses", () => {
  test("too many offers, terminals, and messages for a teammate", async () => {
    await using fleet = await TestFleet.start();
    const { hub } = fleet;
    const a = await fleet.join("a");
    const labels = Array.from({ length: 997 }, (_, number) => ["--label", `l${number}`]).flat();
    await a.muster("fleet", "offer", ...labels);
    expect(await a.refusal("fleet", "offer", "--label", "last")).toContain("at most 997");

    await hub.muster("new", "writer", "--on", "a", "--team", "docs");
    await hub.muster("new", "reader", "--on", "a", "--team", "docs");
    await a.muster("stop", "reader");
    await hub.deliver(
      "writer",
      "do: n=0; while muster send reader hi 2> ~/told; do n=$((n+1)); done; echo $n > ~/sent",
    );
    expect(await until(() => a.file("sent"))).toBe("100\n");
    expect(a.file("told")).toContain("has not read your last 100 messages");

    const [wire, { id }] = [await fleet.connectAs(hub), (await ownSessions(a)).find(({ name }) => name === "writer")];
    const machine = { id: machineIdOf(a) };
    const open = (line) => callMachine(wire, machine, "terminal", { wish: { session: id }, line, isReadOnly: true });
    const [tab, writer] = [await pairByHand(hub), await hub.session("writer")];
    // A terminal whose viewer is silent is closed after a while.
    const lines = Array.from({ length: 64 }, () => randomHex(12));
    const alive = Uint8Array.of(2);
    const pulse = setInterval(() => lines.map((line) => wire.nats.publish(subjects.to(machine.id, line), alive)), 1000);
    using _ = { [Symbol.dispose]: () => clearInterval(pulse) };
    await Promise.all(lines.map(open));
    const socket = await tab.open(`/terminal?session=${writer.id}`);
    const { data } = await new Promise((resolve) => socket.addEventListener("message", resolve));
    expect(String(data)).toBe("On a: It has 64 terminals open. Close some.");
  });

  test("a message that its server cannot carry, and delivers the next", async () => {
    await using fleet = new TestFleet();
    const { hub } = fleet;
    // By default a server carries 1 MB, which a full message and its envelope exceed.
    const { nodes, start, addresses } = natsCluster(hub, 1);
    const init = ["fleet", "init", "--server", addresses];
    expect(await hub.refusal(...init)).toContain("trust.conf");
    start(nodes[0]);
    await until(() => hub.muster(...init));
    await fleet.join("far", { isDirect: true });
    await hub.muster("new", "reader", "--on", "far");
    expect(await hub.send("reader", "x".repeat(1024 ** 2), "--wait")).toMatchObject({
      state: "failed",
      reason: "it is larger than the fleet's server carries",
    });
    await hub.deliver("reader", "short");
  });
});
