import { describe, expect, test } from "bun:test";
import { existsSync, statSync } from "node:fs";
import { committing, heard } from "../../support/clerk";
import { folderIn, ownSessions, TestFleet } from "../../support/fleet";
import { natsProgram } from "../../support/servers";
import { Terminal } from "../../support/terminal";
import { until } from "../../support/world";

describe.skipIf(!natsProgram)("a fleet", () => {
  test("places 12 requests within the caps, oldest first, and releases them", async () => {
    await using fleet = await TestFleet.start({ init: ["--tls"] });
    const { hub } = fleet;
    await hub.muster("fleet", "offer", "--agent", "clerk", "--repo", hub.repo, "--max-assigned", "2");
    const a = await fleet.join("a", { more: ["--max-assigned", "6", "--max-running", "3"] });
    const b = await fleet.join("b");
    expect(statSync(a.path("muster/fleet/machine.creds")).mode & 0o777).toBe(0o600);

    for (let n = 1; n <= 14; n++) await fleet.request(`r${n}`, "--prompt", `task ${n}`);
    const rows = await fleet.requests(
      (all) =>
        all.filter(({ state }) => state === "running").length === 9 &&
        all.filter(({ session }) => session).length === 12,
    );
    expect(rows.slice(12).map(({ state, reason }) => [state, reason])).toEqual(
      Array(2).fill(["waiting", "each of hub, a, b is full"]),
    );
    expect(
      (await hub.muster("fleet", "machines")).map(({ name, assigned, running }) => [name, assigned, running]),
    ).toEqual([
      ["hub", 2, 2],
      ["a", 6, 3],
      ["b", 4, 4],
    ]);
    const listed = await hub.muster("ls");
    expect(listed.map(({ name, machine }) => `${name} ${machine}`).sort()).toEqual(
      rows
        .slice(0, 12)
        .map(({ name, machine }) => `${name} ${machine}`)
        .sort(),
    );
    expect(await ownSessions(b)).toHaveLength(4);
    expect(await b.muster("ls")).toHaveLength(4);

    const first = rows.find(({ machine, state }) => machine === "a" && state === "running");
    expect(await hub.muster("fleet", "release", first.name)).toMatchObject({ isDone: true, kept: null });
    await fleet.reaches("r13", { machine: "a" });
    await fleet.reaches("r14", { state: "waiting" });
    await until(async () => (await ownSessions(a)).filter(({ pid }) => pid).length === 3 && heard(a).length === 4);
    const prompts = [hub, a, b].flatMap(heard);
    expect(new Set(prompts).size).toBe(prompts.length);

    const queued = (await ownSessions(a)).find(({ pid }) => !pid);
    await a.muster("rm", queued.name);
    await fleet.requests((all) => all.every(({ name }) => name !== queued.name));

    await Promise.all(
      (await hub.muster("fleet", "ls")).reverse().map(({ name }) => hub.muster("fleet", "release", name)),
    );
    expect(await hub.muster("fleet", "ls")).toEqual([]);
    for (const world of [hub, a, b]) {
      await until(async () => (await world.muster("ls")).length === 0);
      expect(world.git("worktree", "list").split("\n")).toHaveLength(1);
    }
  });

  test("lets an operator attach, type, message, wake and rename, as far as each owner allows", async () => {
    await using fleet = await TestFleet.start();
    const { hub } = fleet;
    const open = fleet.machine();
    await fleet.join("open", {
      world: open,
      offers: ["--agent", "shell", "--folder", `notes=${folderIn(open, "n")}`, "--typing"],
    });
    const shut = await fleet.join("shut");
    await shut.shell("private");
    expect(await hub.muster("new", "sh", "--on", "open", "--agent", "shell", "--folder", "notes")).toMatchObject({
      state: "running",
    });
    await hub.muster("new", "c", "--on", "any");
    expect((await hub.muster("ls")).map(({ name, machine }) => `${name}@${machine}`)).toEqual(["sh@open", "c@shut"]);

    const tui = new Terminal(hub);
    await tui.selects("sh@open");
    tui.type("\recho far-$((20 + 1)) $(tput cols)\r");
    await tui.shows("far-21 103");
    tui.resize(120, 30);
    await until(() => /^88$/m.test(open.tmux("list-panes", "-a", "-F", "#{pane_width}")));
    tui.type("echo again-$((1 + 1))\r");
    await tui.shows("again-2");
    tui.type("\x11j");
    await tui.shows(/clerk>[\s\S]*watch only/);
    tui.type("\rtyped\r\x11");
    await hub.deliver("c", "sent");
    await tui.shows("thinking");
    await until(() => heard(shut).length > 0);
    expect(heard(shut)).toEqual(["sent"]);
    tui.press("q");
    await tui.shows("[ended 0]");

    await hub.reach("c", "idle");
    await until(() => shut.muster("sleep", "c"));
    await hub.reach("c", "asleep");
    await hub.deliver("c@shut", "wake up");
    expect(await hub.screen("c")).toContain("clerk>");
    expect(await hub.muster("stop", "c")).toMatchObject({ status: "stopped", machine: "shut" });
    const held = await hub.send("c", "never");
    await until(async () => (await shut.muster("messages", "ls")).length === 1);
    expect(await hub.muster("messages", "cancel", held.id)).toMatchObject({ state: "failed" });
    expect(await shut.muster("messages", "ls")).toEqual([]);
    expect(await hub.refusal("rm", "c")).toContain("muster fleet release");

    const { conversationId } = await shut.session("c");
    shut.write("bin/clerk", shut.file("bin/clerk").replace("\n", '\n[ "$1" = --version ] && exec echo 2.0\n'));
    await hub.muster("restart", "c", "--new");
    await until(async () => (await hub.muster("fleet", "machines", "shut"))[0].about.agents[0].version === "2.0");
    expect((await shut.session("c")).conversationId).not.toBe(conversationId);
    expect(await hub.refusal("rename", "c", "sh")).toContain("already exists");
    expect(await hub.refusal("rename", "c", " ")).toContain("must not be empty");
    expect(await hub.muster("rename", "c", "clerk two")).toMatchObject({ name: "clerk two", machine: "shut" });
    expect((await ownSessions(shut)).map(({ name }) => name)).toEqual(["private", "clerk two"]);
    await fleet.reaches("clerk two", { state: "running", epoch: 1 });

    expect(await hub.refusal("read", "private")).toContain("no session called");
    await shut.muster("fleet", "offer", "--share");
    await until(() => hub.screen("private"));
    expect(await hub.send("private", "touch x", "--wait")).toMatchObject({
      state: "failed",
      reason: expect.stringContaining("--typing"),
    });
    expect(await hub.muster("rename", "private", "shared")).toMatchObject({ name: "shared", machine: "shut" });
  });

  test("keeps a real agent's question on its machine until a person looks, and answers it", async () => {
    await using fleet = await TestFleet.start();
    const { hub } = fleet;
    const far = fleet.machine({ agents: true });
    await fleet.join("far", { world: far, offers: ["--agent", "claude", "--repo", far.repo] });
    const stream = hub.follow("events", "--follow");
    await hub.muster("new", "ask", "--on", "far", "--prompt", "[[run: touch made-remotely]]");
    await hub.reach("ask", "waiting");
    await until(() => stream.text.includes("isUnopened"));
    expect(stream.text).not.toContain("made-remotely");
    expect(stream.text).not.toContain(far.home);

    const entry = await hub.entry(/made-remotely/);
    expect(entry).toMatchObject({ kind: "dialog", session: "ask@far" });
    await hub.muster("approve", entry.id);
    const { dir } = await far.session("ask");
    await until(() => existsSync(`${dir}/made-remotely`));
    expect(await hub.refusal("approve", entry.id)).toMatch(/changed|answered|something else/);
    expect((await hub.muster("fleet", "machines", "far"))[0].about.agents[0].version).toMatch(/^\d/);

    await hub.reach("ask", "idle");
    const { stdout } = await hub.run(["fleet", "release", "ask"]);
    expect(stdout).toMatch(/Its worktree stays on far, on the branch ask: /);
    expect(existsSync(`${dir}/made-remotely`)).toBe(true);
  });

  test("keeps unpushed work, starts from a ref, gives back what cannot start, and drains", async () => {
    await using fleet = await TestFleet.start();
    const { hub } = fleet;
    const [a, b] = [await fleet.join("a", { more: ["--label", "GPU"] }), await fleet.join("b")];
    a.git("tag", "v1");
    a.git("commit", "-qm", "Later", "--allow-empty");
    await hub.muster(
      "new",
      "old",
      "--on",
      "any",
      "--label",
      "gpu",
      "--ref",
      "v1",
      "--prompt",
      `do: ${committing("f")}`,
    );
    await until(() => a.git("rev-parse", "old~1") === a.git("rev-parse", "v1"));
    const { kept } = await hub.muster("fleet", "release", "old");
    expect(kept).toMatchObject({ branch: "old", reason: "it has 1 unpushed commit" });
    expect((await hub.run(["fleet", "machines"])).stdout).toContain('Kept on a  "old"');
    expect(await hub.muster("fleet", "clear", "old")).toEqual([{ machine: "a", branch: "old", keptBecause: null }]);
    expect(a.git("show", "--stat", "old")).toContain("Change f");

    await fleet.request("lost", "--ref", "v9");
    await fleet.reaches("lost", {
      state: "waiting",
      reason: /a, b gave it back: repo has no branch, tag or commit "v9"/,
    });
    b.git("tag", "v9");
    await hub.muster("fleet", "move", "lost");
    await fleet.reaches("lost", { state: "running", machine: "b" });

    a.write("bin/clerk", "#!/bin/sh\necho Error: no licence\nexit 3\n", 0o755);
    await fleet.request("dies", "--on", "a", "--prompt", "hello");
    await fleet.reaches("dies", { reason: /a gave it back: exited with code 3: Error: no licence/ });
    expect(await ownSessions(a)).toEqual([]);

    await fleet.request("plain", "--on", "b");
    await fleet.reaches("plain", { state: "running" });
    await hub.muster("fleet", "offer", "--agent", "clerk", "--repo", hub.repo);
    hub.git("tag", "v9");
    await hub.muster("fleet", "drain", "b", "--yes");
    await fleet.reaches("lost", { state: "running", machine: "hub" });
    await fleet.reaches("plain", { state: "waiting", reason: "b is drained" });
    expect(await ownSessions(b)).toEqual([]);
    await b.muster("fleet", "leave", "--yes");
    expect(existsSync(b.path("muster/fleet"))).toBe(false);
  });

  test("gives a folder to one session at a time, and lets teammates message each other", async () => {
    await using fleet = await TestFleet.start();
    const { hub } = fleet;
    const a = fleet.machine();
    await fleet.join("a", { world: a, offers: ["--agent", "clerk", "--folder", folderIn(a, "notes")] });
    const b = await fleet.join("b");
    await hub.muster("new", "writer", "--on", "any", "--folder", "notes", "--team", "docs");
    expect(await hub.muster("new", "second", "--on", "a", "--folder", "notes")).toMatchObject({
      reason: "a has a session in notes",
    });
    await hub.muster("new", "reader", "--on", "b", "--team", "docs");
    await hub.muster("new", "loner", "--on", "b");

    await hub.deliver(
      "writer",
      "do: muster send reader 'draft is up' --wait > ~/told; muster send loner hi --wait >> ~/told",
    );
    await until(() => a.file("told")?.includes("failed"));
    expect(a.file("told")).toMatch(/is delivered.*\n.*failed: the team has nobody of that name, only writer, reader/);
    await until(() => heard(b).length > 0);
    expect(heard(b)).toEqual(['From your teammate "writer", an agent and not your user:\ndraft is up']);
    await hub.deliver("loner", "do: muster send reader hi 2> ~/told");
    await until(() => b.file("told")?.includes("Only the user may do that"));

    await hub.muster("fleet", "release", "writer");
    await fleet.reaches("second", { state: "running" });
  });
});
