import { expect, test } from "bun:test";
import { createORPCClient } from "@orpc/client";
import { RPCLink } from "@orpc/client/websocket";
import { builtInThemes, themeSlots } from "../../../src/common/theme";
import { pairByHand } from "../../support/browser";
import { openOn } from "../../support/terminal";
import { until, World } from "../../support/world";

const truecolor = { COLORTERM: "truecolor" };
const theme = (accent: string) =>
  `${themeSlots.map((slot) => `${slot} = "${slot === "accent" ? accent : "#445566"}"\n`).join("")}`;

test("the theme picker previews, reverts and saves", async () => {
  await using world = new World();
  const tui = await openOn(world, ["a"], { hasMouse: true, env: truecolor });
  const wears = (background: string) => tui.until(() => tui.styled.includes(`48;2;${background}m`), background);
  await wears("10;10;10");
  tui.press("t", "Down");
  await wears("26;27;38");
  await tui.escape("Theme");
  await wears("10;10;10");
  expect(world.file("muster/config.toml")).not.toContain("\ntheme");
  tui.press("t", "End", "Home", "j", "j", "j", "k", "Up");
  await tui.shows("▌tokyonight");
  tui.wheel(1, 70, 15);
  tui.press("Enter");
  await tui.hides("Theme");
  await wears("40;42;54");
  expect(world.file("muster/config.toml")).toContain('\ntheme = "dracula"');
});

test("a broken theme or key names its file and key, and the rest still loads", async () => {
  await using world = new World();
  world.write("muster/themes/Mine.toml", `\ufeffName = "Nord"\r\n${theme("#F00").replaceAll("\n", "\r\n")}`);
  world.write("muster/themes/bad.toml", theme("red"));
  world.configure('theme = "nord"\n[keys]\nnew = "ctrl+nope"\nnew_section = "Alt+G"\nfly = "z"\n');
  const tui = await openOn(world, [], { env: truecolor });
  await tui.shows(/bad\.toml is not a valid theme: accent must be a colour/);
  await tui.shows(/config\.toml: keys\.new: "ctrl\+nope" is not a key[\s\S]*keys\.fly: there is no such command/);
  expect(tui.styled).toContain("38;2;255;0;0m");
  tui.press("g", "M-g");
  await tui.shows("New section");
  await tui.escape("New section");
  tui.press("n");
  await tui.shows("New session");
  expect(await world.run(["config", "check"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/bad\.toml[\s\S]*keys\.new/),
  });
});

test("settings are saved with the file's comments, and one that a variable pins is only shown", async () => {
  await using world = new World();
  const written = '# Mine\r\nDefault_Agent = "claude" # for now\r\n\r\n# Mine too\r\n[env]\r\nA = "1"\r\n';
  world.configure(written);
  const tui = await openOn(world, ["a"], { hasMouse: true, env: { MUSTER_THEME: "nord" } });
  await world.muster("section", "add", "S");
  await world.muster("move", "a", "--section", "S");
  tui.press(",", "Right");
  await tui.shows(/Theme +nord {2}env[\s\S]*Set by MUSTER_THEME/);
  tui.press("Down", "j", "Space", "Right", "Left", "j", "j", "j", "j", "k", "Up", "Down");
  await tui.clickOn("Section in tab titles");
  await tui.shows("○ S/a");
  await tui.escape("Settings");
  expect(world.file("muster/config.toml")).toBe(`show_group_in_title = true\r\n${written.replace("claude", "codex")}`);
  await until(() => tui.tmux("display", "-p", "#{pane_title}") === "Muster · S/a\n");
});

test("help lists the keys as they are bound, scrolls, and closes five ways", async () => {
  await using world = new World();
  world.configure('[keys]\nleave = "ctrl+g"\n');
  const tui = await openOn(world, [], { cols: 80, rows: 24 });
  tui.press("?");
  await tui.shows(/Ctrl\+G\* +Go back to the list +leave/);
  const steps = { Down: 22, j: 23, Up: 22, k: 21, NPage: 41, PPage: 21, End: "(\\d+)/\\1", Home: 21 };
  for (const [key, row] of Object.entries(steps)) {
    tui.press(key);
    await tui.shows(new RegExp(` ${row}\\b`));
  }
  for (const key of ["Escape", "Enter", "?", "h", "q"]) {
    tui.press(key);
    await tui.shows("No sessions yet");
    tui.press("h");
    await tui.shows("┏ Help");
  }
});

test("NO_COLOR leaves no colour, and the terminal theme leaves the terminal's own", async () => {
  await using world = new World();
  await world.shell("a", "--", "sh", "-c", String.raw`printf 'plain \033[31mred\033[0m\n'; exec cat`);
  const bare = await openOn(world, [], { env: { ...truecolor, NO_COLOR: "1" } });
  await bare.shows(/▌● a +working[\s\S]*/);
  await bare.shows("plain red");
  expect(bare.styled).not.toMatch(/[[;]([349][0-8]|10[0-7])[;m]/);
  bare.press("q");
  await bare.shows("[ended 0]");

  const own = await openOn(world, [], { env: { ...truecolor, MUSTER_THEME: "terminal" } });
  await own.shows("plain red");
  expect(own.styled).not.toMatch(/[34]8;2;/);
  expect(own.styled).toMatch(/(38;5;1|31)mred/);
});

test("a program that asks for the colours is answered from launch, with nobody attached", async () => {
  await using world = new World();
  // The answer to the last question ends the wait.
  const script = String.raw`stty raw -echo; printf '\033]10;?\033\\\033]11;?\033\\\033[5n'; read -rd n reply; echo "$reply" > ../$0`;
  async function coloursTold(name: string) {
    await world.shell(name, "--", "bash", "-c", script, name);
    const reply = await until(() => world.file(name));
    return [...reply.matchAll(/rgb:(\w\w)\w*\/(\w\w)\w*\/(\w\w)/g)].map((parts) => `#${parts.slice(1).join("")}`);
  }
  world.configure('theme = "github-light"\n');
  expect(await coloursTold("a")).toEqual([
    builtInThemes.find(({ name }) => name === "github-light").colours.text,
    "#ffffff",
  ]);

  // As a UI in a light terminal reports, and then closes.
  await world.muster("config", "set", "theme", "terminal");
  const websocket = await (await pairByHand(world)).open("/api");
  const colours = { text: "#112233", bg: "#fdf6e3" };
  await createORPCClient(new RPCLink({ websocket })).viewers.look({
    panes: [],
    driving: null,
    isAttentive: true,
    colours,
  });
  await world.killDaemon();
  expect(await coloursTold("b")).toEqual([colours.text, colours.bg]);
});

test("escape sequences in paths, titles and reasons never reach the outer terminal", async () => {
  await using world = new World();
  const evil = "\x1b]0;owned\x07\x9b31m";
  world.write(`dir${evil}/x`, "");
  await world.shell("a", "--dir", world.path(`dir${evil}`));
  await world.deliver("a", String.raw`printf '\033]2;owned\007\033]52;c;b3duZWQ=\007'`);
  expect((await world.run(["rename", "a", evil])).code).toBe(2);
  const tui = await openOn(world, []);
  await tui.shows("␛]0;owned␇");
  await world.deliver("a", String.raw`printf '\033]52;c;b3duZWQ=\007'; echo sent-$((1 + 1))`);
  await tui.shows("sent-2");
  for (const [key, title] of [
    ["m", "Modify"],
    ["/", "Switch to"],
    ["C-t", "New tab"],
  ]) {
    tui.press(key);
    await tui.shows(title);
    await tui.escape(title);
  }
  for (const sequence of ["\x1b]0;owned", "\x1b]2;owned", "\x9b", "\x1b]52;"])
    expect(tui.output).not.toContain(sequence);
});
