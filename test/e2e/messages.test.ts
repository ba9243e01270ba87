import { expect, test } from "bun:test";
import { until, World } from "../support/world";

test("a message to a shell waits for a running command, a question and a draft", async () => {
  await using world = new World();
  await world.shell("a");
  await world.deliver("a", "head -n 1 > /dev/null; read -p 'Delete it all? [y/N] ' answer; echo \"answer=$answer.\"");
  await until(async () => (await world.session("a")).reason === "running head");
  const { id, reason } = await world.send("a", "echo y-$((1 + 1))");
  expect(reason).toBe("the session is working");

  await world.deliver("a", "for head", "--now");
  await world.reach("a", "waiting");
  expect((await world.receipt(id)).reason).toBe("a dialog is open: Delete it all? [y/N]");

  await world.press("a", "n", "Enter", "draft");
  await until(
    async () => (await world.receipt(id)).state !== "queued" || (await world.receipt(id)).reason.includes("draft"),
  );
  await world.press("a", "C-u");
  await world.shows("a", "y-2");
  expect(await world.screen("a")).toContain("answer=n.");
});

test("messages wait for a stopped session, can be cancelled, and outlast its removal", async () => {
  await using world = new World();
  await world.shell("a", "--", "sh", "-c", "cat >> ../heard");
  await world.muster("stop", "a");
  const sent = [];
  for (const text of ["one", "two", "three"]) sent.push(await world.send("a", text));
  expect((await world.muster("messages", "ls")).map(({ text, reason }) => [text, reason])).toEqual([
    ["one", "the session is not running. Restart it"],
    ["two", "behind another message; the session is not running. Restart it"],
    ["three", "behind another message; the session is not running. Restart it"],
  ]);
  expect(await world.muster("messages", "cancel", sent[1].id)).toMatchObject({ state: "failed", reason: "cancelled" });
  await world.muster("restart", "a");
  await until(() => world.file("heard") === "one\nthree\n");
  await until(async () => (await world.receipt(sent[2].id)).state === "delivered");
  expect((await world.run(["messages", "cancel", sent[2].id])).stderr).toContain("already delivered");

  await world.muster("stop", "a");
  const { id } = await world.send("a", "never\narrives");
  expect((await world.run(["rm", "a"])).stdout).toContain(`muster messages show ${id}`);
  expect(await world.muster("messages", "show", id)).toMatchObject({
    state: "failed",
    reason: "the session was removed",
    text: "never\narrives",
  });
});

test("killing the daemon again and again neither loses, doubles nor reorders messages", async () => {
  await using world = new World();
  await world.shell("a", "--", "sh", "-c", "cat >> ../heard");
  await world.muster("stop", "a");
  const lines = Array.from({ length: 60 }, (_, number) => `message ${number}`);
  for (const line of lines) await world.send("a", line);
  await world.muster("restart", "a");
  for (let kills = 1; kills <= 8; kills++) {
    await until(() => world.file("heard").split("\n").length > kills * 5);
    await world.killDaemon();
    await world.muster("daemon", "start");
  }
  await until(async () => (await world.muster("messages", "ls")).length === 0);
  await until(() => world.file("heard").includes("message 59\n"));
  expect(world.file("heard")).toBe(`${lines.join("\n")}\n`);
  expect(new Set((await world.muster("messages", "ls", "--all")).map(({ state }) => state))).toEqual(
    new Set(["delivered"]),
  );
});

test("send --wait outlasts a crash of the daemon", async () => {
  await using world = new World();
  await world.shell("a");
  await world.muster("stop", "a");
  const waiting = world.send("a", "echo hello", "--wait");
  await until(async () => (await world.muster("messages", "ls")).length === 1);
  await world.killDaemon();
  await world.muster("restart", "a");
  expect((await waiting).state).toBe("delivered");
});

test("text that cannot arrive whole is refused or reported, and control characters do not act", async () => {
  await using world = new World();
  await world.shell("a", "--", "sh", "-c", "cat >> ../heard");
  expect(await world.send("a", "x".repeat(5000), "--wait")).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("cuts a line"),
  });
  expect(await world.run(["send", "a", "-"], { stdin: "x".repeat(1024 * 1024 + 1) })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("at most 1 MB"),
  });
  expect(await world.run(["send", "a", "-"], { stdin: new Uint8Array([0x63, 0x61, 0x66, 0xe9]) })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not UTF-8"),
  });
  await world.deliver("a", "\ufeffa\x03b\x04c\x1b[2J\r\nd\r\n");
  await until(
    () => world.file("heard") === "a␃b␄c␛[2J\nd\n",
    () => world.file("heard"),
  );
});

test("a script that prints, or asks, is not taken for the prompt", async () => {
  await using world = new World();
  world.write(
    "x.sh",
    'printf "Downloading... "; until [ -e ../go ]; do :; done; echo; read -p "Cluster to delete: " a; echo "got $a"',
  );
  await world.shell("a");
  await world.deliver("a", "bash ../x.sh");
  await world.shows("a", "Downloading...");
  const { id } = await world.send("a", "echo next");
  expect((await world.muster("explain", "a")).status).toBe("working");
  world.write("go", "");
  await world.reach("a", "waiting");
  expect(await world.receipt(id)).toMatchObject({ state: "queued", reason: "a dialog is open: Cluster to delete:" });
});

test("text that looks like one of Muster's own options is still text, or an error", async () => {
  await using world = new World();
  await world.shell("a", "--prompt", "-Verify it", "--", "cat");
  await world.shows("a", "-Verify it");
  expect(await world.run(["send", "a", "-Very"])).toMatchObject({ code: 2, stderr: expect.stringContaining("Put --") });
});
