import { describe, expect, test } from "bun:test";
import { readdirSync, rmSync } from "node:fs";
import { isAlive, matrix, repeatUntil, until, World } from "../support/world";

const deliveries = (world, text) =>
  world.model.requests.filter(({ prompts }) => prompts.some((prompt) => prompt.includes(text)));
/** How often the model's latest request holds this text, which counts a doubled message twice. */
const timesInHistory = (world, text) => world.model.requests.at(-1).history.join("\n").split(text).length - 1;

async function started(agent, ...args) {
  const world = new World({ agents: true });
  await world.muster("new", "a", "--agent", agent, ...args);
  return world;
}

describe.each(["claude", "codex"])("real %s", (agent) => {
  test("works, waits on a permission and goes idle, and a message sent during the dialog arrives once afterwards", async () => {
    await using world = await started(agent, "--prompt", "Begin [[hold: first]]");
    await world.reach("a", "working");
    await world.shows("a", "Step 2 of the work");
    expect((await world.session("a")).status).toBe("working");
    world.model.release("first");
    await world.reach("a", "idle");

    await world.deliver("a", `Now [[run: touch ${world.path("ran")}]]`);
    await until(async () => (await world.reach("a", "waiting")).reason === `Bash: touch ${world.path("ran")}`);
    const held = await world.send("a", "y 1 yes, sent during the dialog", "--timeout", "2");
    expect(held).toMatchObject({ state: "queued", reason: expect.stringContaining("a dialog is open") });
    expect(world.file("ran")).toBeUndefined();
    expect(await world.screen("a")).not.toContain("during the dialog");

    await world.press("a", "Enter");
    await until(async () => (await world.receipt(held.id)).state === "delivered");
    await world.reach("a", "idle");
    expect(world.file("ran")).toBe("");
    expect(timesInHistory(world, "sent during the dialog")).toBe(1);
  });

  test("leaves a half-typed draft alone, and delivers a 20 KB message whole once it is gone", async () => {
    await using world = await started(agent);
    await world.reach("a", "idle");
    await world.press("a", "-l", "my half-typed dra");
    await world.shows("a", "my half-typed dra");

    const long = Array.from(
      { length: 400 },
      (_, line) => `line ${line}: 'naïve' "日本語" $HOME #{pid} \`id\` \\n; end`,
    ).join("\n");
    expect(Buffer.byteLength(long)).toBeGreaterThan(20_000);
    const held = await world.send("a", long, "--timeout", "2");
    expect(held).toMatchObject({ state: "queued", reason: "a draft is typed in the session" });
    expect((await world.muster("explain", "a")).draft).toBe("my half-typed dra");

    await world.press("a", "C-u");
    await until(async () => (await world.receipt(held.id)).state === "delivered");
    await world.reach("a", "idle");
    expect(timesInHistory(world, long)).toBe(1);
    expect(deliveries(world, "half-typed")).toEqual([]);
  });

  test("takes every message as text, in order", async () => {
    await using world = await started(agent);
    const image = world.write(
      "shot.png",
      Buffer.from(
        "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
        "base64",
      ),
    );
    const touch = `touch ${world.path("ran")}`;
    const cases = [
      [`!${touch}`],
      [`\n  !${touch} 2`, `!${touch} 2`],
      [`\u200b!${touch} 3`, `!${touch} 3`],
      [`!${touch} 4\n${"a long paste\n".repeat(200)}end`],
      ["/clear"],
      [" /help me", "/help me"],
      ["exit"],
      ["?"],
      ["ends with a backslash \\"],
      ["look at @READ"],
      ["use $"],
      [image],
      ["first\r\nsecond", "first\nsecond"],
      [`out\x1b[201~\r!${touch}\x03`, `out␛[201~\n!${touch}␃`],
      ["family 👨‍👩‍👧 ❤️ שלום **bold** `code`"],
      ["👍"],
      [Array.from({ length: 80 }, (_, line) => `n${line}`).join("\n")],
      ["the same again"],
      ["the same again"],
    ];
    const receipts = [];
    for (const [text] of cases) receipts.push(await world.send("a", text));
    await until(
      async () => (await world.muster("messages", "ls")).length === 0,
      async () => JSON.stringify((await world.muster("messages", "ls"))[0]) + (await world.screen("a")),
      60_000,
    );
    await world.reach("a", "idle");

    expect((await world.muster("messages", "ls", "--all")).map(({ state }) => state)).toEqual(
      cases.map(() => "delivered"),
    );
    const heard = world.model.requests.map(({ prompts }) => prompts.join("\n"));
    expect(heard).toEqual(cases.map(([text, asHeard = text]) => expect.stringContaining(asHeard)));
    expect(world.file("ran")).toBeUndefined();
  }, 120_000);

  test("takes a message of the full 1 MB", async () => {
    await using world = await started(agent);
    const text = "0123456789 abcdefghijklmnopqrst\n".repeat(32 * 1024).trimEnd();
    await world.deliver("a", text);
    await until(() => deliveries(world, text).length > 0);
    expect((await world.run(["send", "a", "-"], { stdin: `${text}ab` })).stderr).toContain("at most 1 MB");
  });

  test("has the right status after Esc, a denied permission, a quoted dialog and API errors", async () => {
    await using world = await started(agent, "--prompt", "[[hold: forever]]");
    await world.shows("a", "Step 2 of the work");
    await world.press("a", "Escape");
    await world.reach("a", "idle");

    await world.deliver("a", `[[run: touch ${world.path("ran")}]]`);
    await world.reach("a", "waiting");
    await world.shows("a", /1\. Yes/);
    await world.press("a", "Escape");
    await world.reach("a", "idle");
    expect(world.file("ran")).toBeUndefined();

    await world.deliver("a", "[[quote]]");
    await world.shows("a", "Tab to amend");
    await world.reach("a", "idle");
    expect((await world.muster("explain", "a")).evidence.map(({ status }) => status)).not.toContain("waiting");

    await world.deliver("a", "[[fail: 401]]");
    await until(async () => (await world.reach("a", "error")).reason.includes("401"));
    await until(async () => !/retrying|Reconnecting/.test(await world.screen("a")));
    await world.deliver("a", "[[fail: 429]]", "--now");
    await world.reach("a", "limited");
    const held = await world.send("a", "[[say: Recovered]]", "--timeout", "5");
    expect(held).toMatchObject({ state: "queued", reason: expect.stringContaining("limited") });

    await world.deliver("a", "try again", "--now");
    await world.shows("a", "Recovered");
    expect((await world.reach("a", "idle")).status).toBe("idle");
  });

  test("waits on a start-up dialog, and keeps the first prompt until that is answered", async () => {
    await using world = new World({ agents: true });
    world.write("elsewhere/file", "");
    world.git("init", "-q", world.path("elsewhere"));
    await world.muster("new", "a", "--agent", agent, "--dir", world.path("elsewhere"), "--prompt", "after the dialog");
    await world.reach("a", "waiting");
    await until(async () => (await world.session("a")).reason === "Trust this folder?");
    expect(await world.muster("messages", "ls")).toMatchObject([{ state: "queued" }]);

    // The choices wrap around, so a second Down before the first is drawn would come back to No.
    if (agent === "claude")
      await repeatUntil(
        async () => /❯ Yes/.test(await world.screen("a")),
        () => world.press("a", "Down"),
        1500,
      );
    await repeatUntil(
      async () => !(await world.screen("a")).includes("Trust this folder"),
      () => world.press("a", "Enter"),
    );
    await until(() => deliveries(world, "after the dialog").length === 1);
  });

  test("is undisturbed by kill -9 on the daemon mid-turn, which neither loses nor doubles a message", async () => {
    await using world = await started(agent, "--prompt", "[[hold: turn]]");
    await world.shows("a", "Step 2 of the work");
    const { pid } = await world.session("a");
    for (const number of [1, 2, 3, 4, 5, 6]) await world.send("a", `numbered-${number}`);
    await world.killDaemon();
    expect(isAlive(pid)).toBe(true);
    expect(await world.reach("a", "working")).toMatchObject({ pid });

    // Kills that land at different points of the deliveries that follow.
    world.model.release("turn");
    for (let round = 0; (await world.muster("messages", "ls")).length > 0 && round < 25; round++) {
      await Bun.sleep(20 + ((round * 67) % 300));
      await world.killDaemon();
    }
    await world.reach("a", "idle");
    await until(() => deliveries(world, "numbered-6").length > 0);
    const heard = world.model.requests.at(-1).history.flatMap((text) => text.match(/numbered-\d/g) ?? []);
    expect(heard).toEqual([1, 2, 3, 4, 5, 6].map((number) => `numbered-${number}`));
    expect((await world.muster("messages", "ls", "--all")).map(({ state }) => state)).toEqual(
      Array(7).fill("delivered"),
    );
    expect((await world.session("a")).pid).toBe(pid);
  }, 120_000);

  test("comes back from a killed tmux server in its conversation, across /clear, with its model, flags and environment", async () => {
    const [model, flags] = {
      claude: ["claude-haiku-4-5", ["--allowedTools", "Bash"]],
      codex: ["scripted-large", ["--no-alt-screen"]],
    }[agent];
    await using world = await started(
      agent,
      "--model",
      model,
      "--effort",
      "high",
      "--env",
      "MARK=a b$c",
      "--prompt",
      "before the clear",
      "--",
      ...flags,
    );
    const first = await world.reach("a", "idle");

    await world.deliver("a", "/clear", "--command");
    await until(async () => (await world.session("a")).conversationId !== first.conversationId);
    await world.muster("restart", "a");
    await world.deliver("a", "after the clear");
    const before = await world.reach("a", "idle");
    expect(timesInHistory(world, "before the clear")).toBe(0);

    world.tmux("kill-server");
    await until(async () => ![before.pid, null].includes((await world.session("a")).pid));
    await world.deliver("a", "after the crash");
    const after = await world.reach("a", "idle");
    expect(after.conversationId).toBe(before.conversationId);
    expect([timesInHistory(world, "after the clear"), timesInHistory(world, "before the clear")]).toEqual([1, 0]);
    expect(world.model.requests.at(-1).model).toStartWith(model);
    const commandLine = Bun.spawnSync(["ps", "-ww", "-o", "args=", "-p", String(after.pid)]).stdout.toString();
    expect(commandLine).toContain(flags.join(" "));
    expect(commandLine).toMatch(/effort[ =]"?high/);
    expect(world.tmux("show-environment", "-t", `=${after.id}`, "MARK")).toBe("MARK=a b$c\n");
  });

  test("keeps its conversation's id, and says so, when that cannot be resumed", async () => {
    await using world = await started(agent, "--prompt", "remember me");
    const { conversationId } = await world.reach("a", "idle");
    await world.muster("stop", "a");
    for (const dir of [".claude/projects", ".codex/sessions"])
      rmSync(world.path(dir), { recursive: true, force: true });
    await world.muster("restart", "a");
    expect(await world.reach("a", "exited")).toMatchObject({
      conversationId,
      reason: expect.stringContaining("restart --new"),
    });
    expect(await world.screen("a")).toMatch(/No conversation found|No saved session found|Failed to resume/);
  });

  test("leaves the user's own agent config as it was", async () => {
    await using world = new World({ agents: true });
    const before = [world.file(".claude/settings.json"), world.file(".codex/config.toml")];
    await world.muster("new", "a", "--agent", agent, "--prompt", "hello");
    await world.reach("a", "idle");
    expect((await world.muster("explain", "a")).evidence.map(({ source }) => source)).toContain("hook");
    expect(world.file(".claude/settings.json")).toBe(before[0]);
    // Codex appends notes of its own, about the tips that it has shown.
    expect(world.file(".codex/config.toml").split("\n[tui")[0]).toBe(before[1]);
    expect(world.file(".codex/config.toml")).not.toMatch(/hooks|terminal_title/);
    expect(world.file(".codex/hooks.json")).toBeUndefined();
  });
});

test("Claude Code behind a wrapper script is read from its state file, and a background job is not a turn", async () => {
  await using world = new World({ agents: true });
  const wrapper = world.write("wrapper", '#!/bin/sh\nclaude "$@"\necho done\n', 0o755);
  world.configure(`${world.file("muster/config.toml")}\n[agents.claude]\ncommand = "${wrapper}"\n`);
  await world.muster("new", "a", "--prompt", "[[background: sleep 300]]");
  await until(async () => (await world.session("a")).background);
  await world.reach("a", "idle");
  expect((await world.muster("explain", "a")).evidence[0]).toMatchObject({ source: "state file", decided: true });
});

test("a message that real claude took mid-turn is unconfirmed if it ends before the turn does", async () => {
  await using world = new World({ agents: true });
  await world.muster("new", "a", "--agent", "claude", "--prompt", "[[hold: turn]]");
  await world.shows("a", "Step 2");
  const { id, state } = await world.send("a", "and this", "--now", "--wait");
  expect(state).toBe("delivered");
  await world.killDaemon();
  await world.muster("stop", "a");
  expect((await world.receipt(id)).state).toBe("unconfirmed");

  await world.muster("restart", "a", "--new");
  await world.deliver("a", "afresh");
});

test("what a person pastes while real codex holds a mid-turn message stays their draft", async () => {
  await using world = await started("codex", "--prompt", "[[hold: turn]]");
  await world.shows("a", "Step 2");
  const { id } = await world.send("a", "and this", "--now", "--timeout", "0");
  await until(async () => /submitted/.test((await world.receipt(id)).reason));
  const pane = `=${(await world.session("a")).id}:`;
  world.tmux("set-buffer", "a long log ".repeat(200), ";", "paste-buffer", "-dp", "-t", pane);
  await world.shows("a", "[Pasted Content");
  await world.killDaemon();
  await world.muster("daemon", "start");
  // Past the moment at which the submit key is pressed again.
  await Bun.sleep(1500);
  world.model.release("turn");
  await until(async () => (await world.receipt(id)).state === "delivered");
  await world.reach("a", "idle");
  expect([await world.screen("a"), deliveries(world, "a long log")]).toEqual([
    expect.stringContaining("[Pasted Content"),
    [],
  ]);
});

test("a turn that real claude ends while no daemon runs leaves its session unread", async () => {
  await using world = new World({ agents: true });
  await world.muster("new", "a", "--agent", "claude", "--prompt", "[[hold: turn]]");
  await world.shows("a", "Step 2");
  expect((await world.session("a")).unread).toBe(false);
  await world.killDaemon();
  world.model.release("turn");
  const missed = world.path("muster/run/missed-hooks");
  await until(() => readdirSync(missed).some((name) => name.endsWith(".json")));
  expect((await world.reach("a", "idle")).unread).toBe(true);
});

test("a slash command that real codex does not know fails, and holds up nothing", async () => {
  await using world = new World({ agents: true });
  await world.muster("new", "a", "--agent", "codex");
  // While it is still starting, Codex takes any command, and refuses it only later.
  await world.deliver("a", "first");
  await until(() => world.model.requests[0]);
  await world.reach("a", "idle");
  expect((await world.send("a", "/nosuch", "--command", "--wait")).state).toBe("failed");
  await world.deliver("a", "next");
  expect((await until(() => world.model.requests[1])).prompts.at(-1)).toBe("next");
});

test.each(["claude", "codex"])("--continue reopens the folder's last conversation in real %s", async (agent) => {
  await using world = new World({ agents: true });
  await world.muster("new", "a", "--agent", agent, "--prompt", "[[shout: earlier]]");
  await world.shows("a", "EARLIER");
  const { conversationId } = await world.reach("a", "idle");
  await world.muster("rm", "a");
  await world.muster("new", "b", "--agent", agent, "--continue", ...(agent === "codex" ? ["--auto-approve"] : []));
  await world.deliver("b", "later");
  expect((await world.session("b")).conversationId).toBe(conversationId);
  await world.muster("new", "c", "--agent", agent, "--resume");
  await world.reach("c", "waiting");
});

test.each(matrix(["claude"], ["codex"]))(
  "a message that overflows the composer of real %s in a small pane arrives",
  async (agent) => {
    await using world = new World({ agents: true });
    const { id } = await world.muster("new", "a", "--agent", agent);
    world.tmux("resize-window", "-t", `=${id}:`, "-x", "46", "-y", "14");
    const text = Array.from({ length: 90 }, (_, index) => `word${index}`).join(" ");
    await world.deliver("a", text);
    await until(() => world.model.requests.at(-1).prompts.at(-1) === text);
  },
);
