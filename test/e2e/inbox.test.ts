import { expect, test } from "bun:test";
import { continuation } from "../../src/inbox/outages";
import { openOn } from "../support/terminal";
import { executable, matrix, projectRoot, until, World } from "../support/world";

test("an answer is bound to the dialog that was shown, even if the next one reads the same", async () => {
  await using world = new World({ agents: true });
  await world.muster("new", "a", "--prompt", "[[run: touch ran]]");
  const first = await world.entry(/Bash: touch ran/);
  expect(await world.run(["answer", first.id, "maybe"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("1 (Yes)"),
  });
  await world.muster("answer", first.id, "1", "--dry-run");
  await world.muster("reject", first.id);
  await world.deliver("a", "[[run: touch ran]]");
  const second = await world.entry(/Bash: touch ran/);
  expect(await world.run(["approve", first.id])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no longer"),
  });

  await world.shell("sh");
  await world.deliver("sh", `${executable} approve ${second.id}`);
  await world.shows("sh", "Only the user may do that");
  expect(world.file("repo/ran")).toBeUndefined();
  const codes = await Promise.all([1, 2].map(async () => (await world.run(["approve", second.id])).code));
  expect(codes.sort()).toEqual([0, 1]);
  await until(() => world.file("repo/ran") === "");
});

test("the TUI's inbox answers a shell's question, and cancels a message that is stuck behind a draft", async () => {
  await using world = new World();
  world.configure("held_message_minutes = 0.005");
  const tui = await openOn(world, ["a", "b"]);
  await world.deliver("b", `read -p 'Deploy? [y/N] ' said; echo $said > ../said`);
  await world.press("a", "forgotten");
  await world.shows("a", "forgotten");
  const { id } = await world.send("a", "echo stuck");
  await tui.shows("inbox (2)");
  tui.press("i", "j");
  await tui.shows(/a draft is typed[\s\S]*1 cancel/);
  tui.press("1");
  await tui.shows(/1 yes[\s\S]*2 no/);
  expect(await world.receipt(id)).toMatchObject({ state: "failed", reason: "cancelled" });
  await tui.until(() => tui.press("2") ?? world.file("said") === "n\n");
  await tui.shows("Nothing waits for you");
});

test("real claude's question about a repository's MCP server is in the inbox, and its first prompt waits", async () => {
  await using world = new World({ agents: true });
  world.write("repo/.mcp.json", JSON.stringify({ mcpServers: { tools: { command: "cat" } } }));
  await world.muster("new", "a", "--prompt", "[[say: Begun]]");
  const { id, detail } = await world.entry();
  expect([detail.includes("New MCP server"), (await world.session("a")).status]).toEqual([true, "waiting"]);
  expect(await world.muster("messages", "ls")).toMatchObject([{ state: "queued" }]);
  await world.muster("answer", id, "continue");
  await until(() => world.model.requests.some(({ prompts }) => prompts.join().includes("Begun")));
});

test("a failed login is one entry, holds the queues, and each session continues once when it works again", async () => {
  await using world = new World({ agents: true });
  world.model.failWith(401);
  for (const name of ["a", "b"])
    await world.muster("new", name, "--prompt", `task-${name}`, "--env", "CLAUDE_CODE_MAX_RETRIES=0");
  const held = await world.send("b", "the next task");
  await world.entry(/claude cannot log in.*2 sessions/);
  expect(await world.muster("inbox")).toHaveLength(1);

  world.model.failWith(0);
  await world.deliver("a", "logged in again");
  await until(async () => (await world.receipt(held.id)).state === "delivered");
  await world.reach("b", "idle");
  const prompts = world.model.requests.at(-1).history.join("\n");
  expect(prompts.split(continuation)).toHaveLength(2);
  expect(prompts).toMatch(/task-b[\s\S]*Please continue[\s\S]*the next task/);
  expect(await world.muster("inbox")).toEqual([]);
});

test("a limit shows its reset time, and the session continues then", async () => {
  await using world = new World({ agents: true });
  world.model.failWith(429, "Rate limit reached. Try again in 3 seconds");
  await world.muster("new", "a", "--prompt", "the task", "--env", "CLAUDE_CODE_MAX_RETRIES=0");
  await world.entry(/usage limit until/);
  world.model.failWith(0);
  await world.reach("a", "idle");
  expect(world.model.requests.filter(({ prompts }) => prompts.join().includes(continuation))).toHaveLength(1);
});

test.each(matrix(["codex"], ["claude"]))(
  "real %s tells an overload from a network failure, and continues on a retry",
  async (agent) => {
    await using world = new World({ agents: true });
    const flags = ["--agent", agent, "--prompt", "the task", "--env", "CLAUDE_CODE_MAX_RETRIES=0"];
    world.model.failWith(529, "Overloaded");
    await world.muster("new", "busy", ...flags);
    await until(async () => (await world.session("busy")).status === "error");
    const { id } = await world.entry(/overloaded/);
    world.model.failWith(0);
    await world.muster("answer", id, "retry");
    await world.reach("busy", "idle");
    expect(world.model.requests.at(-1).prompts.join()).toContain(continuation);

    await world.model.stop();
    await world.deliver("busy", "the next task");
    await world.entry(/cannot reach its service/);
    expect((await world.session("busy")).failure.kind).toBe("network");
  },
);

test.each([
  ["claude", "has not been set up", { ".claude.json": "{}" }, []],
  ["claude", "lets it run any command", {}, ["--auto-approve", "--env", "IS_SANDBOX=1"]],
  ["codex", "not logged in", { ".codex/config.toml": "" }, []],
])("real %s on a first-run screen says that it %s", async (agent, words, files, flags) => {
  await using world = new World({ agents: true });
  for (const [name, text] of Object.entries(files)) world.write(name, text);
  await world.muster("new", "a", "--agent", agent, ...flags);
  await until(
    async () => (await world.muster("inbox"))[0].text.includes(words),
    () => world.screen("a"),
  );
});

test("a dialog that is drawn a while after its signal is listed with its choices", async () => {
  await using world = new World();
  const draw = (scene) => `printf '\\033[H\\033[2J%s' "$(< ${projectRoot}/test/screens/claude/${scene}-120x40.ansi)"`;
  const state = JSON.stringify({ sessionId: crypto.randomUUID(), startedAt: Date.now() + 60_000, status: "waiting" });
  world.write(".claude/sessions/.keep", "");
  const script = `#!/bin/bash
[ "$1" = --plugin-dir ] || exit
${draw("streaming")}
echo '${state}' > ~/.claude/sessions/$$.json
sleep 1
${draw("permission")}
exec cat`;
  world.write("bin/claude", script, 0o755);
  await world.muster("new", "a");
  await world.muster("wait", "a", "--for", "waiting", "--timeout", "30");
  expect((await world.muster("inbox"))[0].choices).toContain("Yes");
});
