import { expect, test } from "bun:test";
import { openOn } from "../../support/terminal";
import { isAlive, until, World } from "../../support/world";

const modes = String.raw`\033[?2004h\033[?1002h\033[?1006h\033[>4;2m`;

async function listening(world: World, options = {}) {
  await world.shell("a", "--", "sh", "-c", `stty raw -echo; printf '${modes}ready'; exec cat > ../heard`);
  const tui = await openOn(world, [], options);
  await tui.shows("ready");
  tui.press("Enter");
  await tui.shows("back to the list");
  let expected = "";
  const hears = (bytes: string) => {
    expected += bytes;
    return until(
      () => world.file("heard") === expected,
      () => JSON.stringify([world.file("heard"), expected]),
      10_000,
    );
  };
  return { tui, hears };
}

test("Shift+Enter, Esc, pastes and the mouse reach the pane byte for byte, also when split across reads", async () => {
  await using world = new World();
  const { tui, hears } = await listening(world);
  // tmux 3.5 changed its way of writing a modified key.
  const shiftEnter = world.tmux("-V") >= "tmux 3.5" ? "\x1b[27;2;13~" : "\x1b[13;2u";
  const paste = "\x1b[200~one\rtwo\ttab 日本 👩‍💻\x1b[201~";
  for (const [typed, heard = typed] of [
    ["\x1b[13;2u", shiftEnter],
    ["\x1b[27;2;13~", shiftEnter],
    ["\r"],
    ["\x1b"],
    ["\x1b[27u", "\x1b"],
    ["\x1b[A\x7f\t"],
    ["日本語 é 🎉 👩‍💻 🇯🇵 aZ?"],
    [paste],
    ["\x1b[<0;41;6M\x1b[<32;43;7M\x1b[<0;43;7m", "\x1b[<0;5;5M\x1b[<32;7;6M\x1b[<0;7;6m"],
    ["\x1b[<64;41;6M", "\x1b[<64;5;5M"],
  ]) {
    tui.type(typed);
    await hears(heard);
  }
  // The first byte of a sequence is not cut off, since alone it is the Esc key.
  for (const [typed, firstCut, heard = typed] of [
    ["語", 1],
    ["\x1b[<64;41;6M", 2, "\x1b[<64;5;5M"],
  ]) {
    const bytes = [...Buffer.from(typed)].map((byte) => byte.toString(16));
    for (let cut = firstCut; cut < bytes.length; cut++) {
      tui.press("-H", ...bytes.slice(0, cut));
      tui.press("-H", ...bytes.slice(cut));
      await hears(heard);
    }
  }
  const long = "line of a long paste\r".repeat(5000);
  tui.tmux("load-buffer", world.write("paste", long), ";", "paste-buffer", "-p");
  await hears(`\x1b[200~${long}\x1b[201~`);
});

test("keys that are rebound are the session's again", async () => {
  await using world = new World();
  world.configure('[keys]\nleave = "F12"\nnext-tab = ["]", "alt+right"]\n');
  const { tui, hears } = await listening(world);
  tui.type("\x1b[1;2C\x1b[1;3C]\x11");
  await hears(`\x1b[1;2C]${world.tmux("-V") >= "tmux 3.5" ? "\x1b[27;5;113~" : "\x11"}`);
  await tui.shows("F12 back to the list");
  tui.press("F12");
  await tui.shows("type into it");
});

test("the list's keys work as a terminal with the Kitty protocol sends them", async () => {
  await using world = new World();
  const tui = await openOn(world, ["a"]);
  for (const [bytes, text] of [
    ["\x1b[47:63;2u", "┏ Help"],
    ["\x1b[114:82;2u", 'Restart "a"'],
    ["\x1b[59:58;2u", "Commands"],
    ["\x1b[116;5u", "New tab"],
  ]) {
    tui.type(bytes);
    await tui.shows(text);
    tui.type("\x1b[27u");
    await tui.hides(text);
  }
});

test("only the viewer that drives a session sets its size, and a reflow marks nothing unread", async () => {
  await using world = new World();
  const big = await openOn(world, ["a", "b"]);
  const size = async (name) =>
    world.tmux("display", "-p", "-t", `=${(await world.session(name)).id}:`, "#{pane_width}x#{pane_height}").trim();
  await until(async () => (await size("a")) === "103x37");
  const small = await openOn(world, [], { cols: 80, rows: 24 });
  await small.shows("a$");
  small.press("j");
  await small.shows("b$");
  expect([await size("a"), await size("b")]).toEqual(["103x37", "120x40"]);

  big.press("Enter");
  await big.shows("back to the list");
  small.press("Enter");
  await until(async () => (await size("b")) === "48x21");
  small.press("C-q", "k");
  await small.shows("a$");
  expect(await size("a")).toBe("103x37");
  small.press("Enter");
  await until(async () => (await size("a")) === "48x21");
  big.type("x");
  await until(async () => (await size("a")) === "103x37");
  expect((await world.muster("ls")).map(({ unread }) => unread)).toEqual([false, false]);
});

test.each(["SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGKILL", "SIGSEGV"])(
  "the terminal is restored after %s",
  async (signal) => {
    await using world = new World();
    const tui = await openOn(world, ["a"]);
    tui.press("Enter");
    await tui.shows("back to the list");
    process.kill(tui.pid, signal);
    await tui.until(() => tui.tmux("display", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}") === "0 0 1\n");
    const tty = tui.tmux("display", "-p", "#{pane_tty}").trim();
    await tui.until(() =>
      / icanon .* echo /s.test(
        Bun.spawnSync(["sh", "-c", 'stty -a < "$0"', tty]).stdout.toString().replaceAll(/\s/g, " "),
      ),
    );
    await world.deliver("a", "echo alive-$((1 + 1))");
    await world.shows("a", "alive-2");
  },
);

test("the TUI ends when its terminal is closed", async () => {
  await using world = new World();
  const tui = await openOn(world, ["a"]);
  const { pid } = tui;
  tui.tmux("kill-server");
  await until(() => !isAlive(pid));
});
