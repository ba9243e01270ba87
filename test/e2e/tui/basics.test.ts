import { expect, test } from "bun:test";
import { Terminal } from "../../support/terminal";
import { isAlive, repeatUntil, until, World } from "../../support/world";

test.each(["claude", "codex"])("typing reaches real %s, and the sidebar follows its status", async (agent) => {
  await using world = new World({ agents: true, env: { MUSTER_DEFAULT_AGENT: agent } });
  const tui = new Terminal(world);
  await tui.shows("Press n to start one");
  tui.press("n");
  await tui.shows(`◉ ${agent}`);
  tui.type("helper\r");
  await tui.shows(/○ helper +idle/);

  tui.press("Enter");
  await tui.shows("back to the list");
  const submit = async (text) => {
    tui.type(text);
    await until(
      async () => (await world.muster("explain", "helper")).draft === text,
      () => tui.screen,
    );
    // Codex takes an Enter that closely follows fast typing for part of a paste.
    await repeatUntil(
      async () => !(await world.muster("explain", "helper")).draft,
      () => tui.press("Enter"),
    );
  };
  await submit("typed by hand [[hold: turn]]");
  await tui.shows(/● helper +working/);
  await tui.shows("Step 2 of the work");
  expect(world.model.requests.at(-1).prompts.at(-1)).toStartWith("typed by hand");
  world.model.release("turn");
  await tui.shows(/○ helper +idle/);

  await submit("[[run: touch ../ran]]");
  await tui.shows(/◐ helper +waiting/);
  await tui.shows("1 needs you");
  await tui.shows("1. Yes");
  await repeatUntil(
    () => world.file("ran") === "",
    () => tui.press("Enter"),
  );
  await tui.shows(/○ helper +idle/);

  tui.press("C-q");
  await tui.shows("type into it");
  tui.press("q");
  await tui.shows("[ended 0]");
  expect((await world.session("helper")).status).toBe("idle");
});

test("keys go only to the focused session; viewing, switching and quitting send no bytes", async () => {
  await using world = new World();
  for (const name of ["one", "two"])
    await world.shell(name, "--", "sh", "-c", `stty raw -echo; echo screen-${name}; exec cat > ../${name}`);
  const tui = new Terminal(world, [], { hasMouse: true });
  await tui.shows("screen-one");
  // With no pause, so that the keys arrive before the switch is done.
  tui.type("j\rqd é日本\x03\x11k");
  await until(
    () => world.file("two") === "qd é日本\x03",
    () => JSON.stringify([world.file("one"), world.file("two")]),
  );
  await tui.shows("screen-one");

  tui.click(80, 10);
  await tui.shows("back to the list");
  tui.type("x");
  await until(() => world.file("one") === "x");
  tui.click(5, 4);
  await tui.shows("screen-two");
  tui.press("q");
  await tui.shows("[ended 0]");
  expect([world.file("one"), world.file("two")]).toEqual(["x", "qd é日本\x03"]);
  for (const name of ["one", "two"]) await world.reach(name, "working");
  expect(tui.tmux("display", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}")).toBe("0 0 1\n");
});

test("the new-session dialog shows an error without losing what was typed", async () => {
  await using world = new World();
  const tui = new Terminal(world);
  await tui.shows("Press n to start one");
  tui.press("n");
  await tui.shows("◉ claude");
  tui.type("my task\t\t\t\t\t \t\t\techo from-$((1 + 1))\r");
  await tui.shows('Cannot find the program "claude"');
  tui.press("Down", "Down", "Down", "Left");
  await tui.shows("◉ shell");
  tui.press("Enter");
  await tui.shows("from-2");
  expect(await world.muster("ls")).toMatchObject([{ name: "my task", agent: "shell", branch: "my-task" }]);
});

test("restart and kill ask first, an ended session shows its last screen, and two TUIs stay in step", async () => {
  await using world = new World();
  const { pid, dir } = await world.shell("first", "--worktree");
  const [left, right] = [new Terminal(world), new Terminal(world, [], { cols: 80, rows: 24 })];
  await world.shell("second");
  for (const tui of [left, right]) await tui.shows(/first +idle[\s\S]*second +idle/);

  left.type("R");
  await left.shows('Restart "first"?');
  left.press("Escape");
  await left.hides("Restart ");
  expect(isAlive(pid)).toBe(true);
  left.type("R\r");
  await until(async () => ![pid, null].includes((await world.session("first")).pid));

  await world.deliver("first", "touch work; echo bye-$((2 + 2)); exit");
  for (const tui of [left, right]) await tui.shows(/first +exited/).then(() => tui.shows("bye-4"));
  right.type("R");
  await left.shows(/first +idle/);

  left.type("d");
  await left.shows('Kill "first"?');
  left.press("x");
  await left.shows("uncommitted changes");
  await right.hides(/first +(idle|stopped|killing)/);
  expect(await Bun.file(`${dir}/work`).exists()).toBe(true);
  right.type("\recho still-$((3 + 3))\r");
  await left.shows("still-6");
});

test("the TUI outlasts the daemon and the tmux server", async () => {
  await using world = new World();
  const { pid } = await world.shell("a");
  const tui = new Terminal(world);
  await tui.shows(/a +idle/);
  tui.press("Enter");
  await world.muster("daemon", "stop");
  await tui.shows("The daemon has stopped");
  tui.type("echo alone-$((1 + 1))\r");
  await tui.shows("alone-2");
  await world.muster("daemon", "start");
  await tui.hides("The daemon has stopped");

  world.tmux("kill-server");
  await until(async () => ![pid, null].includes((await world.session("a")).pid));
  await world.deliver("a", "echo back-$((2 + 2))");
  await tui.shows("back-4");
  tui.type("echo typed-$((3 + 3))\r");
  await tui.shows("typed-6");
});

test("a message waits while a person is typing", async () => {
  await using world = new World();
  await world.shell("a", "--", "sh", "-c", "stty raw -echo; echo ready; exec cat > ../heard");
  const tui = new Terminal(world);
  await tui.shows("ready");
  tui.type("\rab");
  await until(() => world.file("heard") === "ab");
  const typing = setInterval(() => tui.type("."), 100);
  const held = await world.send("a", "message", "--timeout", "1").finally(() => clearInterval(typing));
  expect(held).toMatchObject({ state: "queued", reason: "someone is typing in the session" });
  await until(() => /^ab\.+message\r$/.test(world.file("heard")));
});

test("attach works inside the user's own tmux, and Ctrl+Q leaves", async () => {
  await using world = new World();
  const { pid } = await world.shell("a");
  const terminal = new Terminal(world, ["attach", "a"]);
  await terminal.shows("Ctrl+Q leave");
  terminal.type("echo nested-$((1 + 1))\r");
  await terminal.shows("nested-2");
  terminal.press("C-q");
  await terminal.shows("[ended 0]");
  expect(isAlive(pid)).toBe(true);
});
