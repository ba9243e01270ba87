import { expect, test } from "bun:test";
import { openOn } from "../../support/terminal";
import { until, World } from "../../support/world";

test("keys move the selection, and the wheel scrolls the list without moving it", async () => {
  await using world = new World();
  const tui = await openOn(world, [..."abcdefg"], { hasMouse: true, rows: 11 });
  for (const [key, name] of [
    ["Down", "b"],
    ["j", "c"],
    ["Up", "b"],
    ["k", "a"],
    ["End", "g"],
    ["Home", "a"],
  ]) {
    tui.press(key);
    await tui.selects(name);
    await tui.shows(`${name}$`);
  }
  tui.wheel(2, 5, 3);
  await tui.lists(..."cdef");
  await tui.shows("a$");
  await tui.clickOn("○ e");
  await tui.shows("e$");
});

test("sections are made, filled, reordered, collapsed, renamed and deleted, in step across TUIs", async () => {
  await using world = new World();
  const tui = await openOn(world, ["a", "b", "c"]);
  const other = await openOn(world, []);
  other.press("End");
  await other.selects("c");
  const after = async (keys: string[], rows: string) => {
    tui.press(...keys);
    for (const each of [tui, other]) await each.lists(...rows.split(" "));
  };
  await after(["g", "One", "Enter"], "a b c One");
  await after(["g", "Two", "Enter"], "a b c One Two");
  await after(["J"], "b a c One Two");
  await after(["C-S-Down"], "b c a One Two");
  await after(["K", "C-S-Up"], "a b c One Two");
  await after(["2"], "b c One Two a");
  await after(["C-S-Left"], "b c One a Two");
  await after(["0"], "b c a One Two");
  await after(["C-S-Right"], "b c One a Two");
  tui.press("9");
  await tui.shows("There is no section 9");
  await after(["Home", "1"], "c One a b Two");

  await after(["Tab"], "c One Two");
  await tui.selects("One");
  await tui.shows("2 idle");
  await after(["J"], "c Two One");
  await after(["Enter"], "c Two One a b");
  await after(["r", "C-u", "Uno", "Enter"], "c Two Uno a b");
  await tui.shows("font: tiny");
  tui.press("f");
  await tui.shows("font: block");

  await world.killDaemon();
  await (await openOn(world, [])).lists("c", "Two", "Uno", "a", "b");
  expect(await world.muster("section", "ls")).toMatchObject([
    { name: "Two" },
    { name: "Uno", font: "block", sessions: ["a", "b"] },
  ]);
  await tui.hides("The daemon");
  tui.type("gTwo\r");
  await tui.shows("already exists");
  await tui.escape("New section");
  await after(["d", "Enter"], "c a b Two");
  tui.press("Home", "f");
  await until(() => world.file("muster/config.toml").includes('\nbanner_font = "block"'));
});

test("a session made on a section's header joins it, and its dashboard can be clicked", async () => {
  await using world = new World({ env: { MUSTER_DEFAULT_AGENT: "shell" } });
  await world.muster("section", "add", "日本");
  const tui = await openOn(world, [], { hasMouse: true });
  await tui.shows("Empty. Press n");
  tui.type("nin-it\r");
  await tui.selects("in-it");
  expect(await world.muster("ls")).toMatchObject([{ name: "in-it", section: "日本" }]);
  tui.press("Up");
  await tui.shows("1 idle");
  tui.click(...(await tui.find("in-it   idle")));
  await tui.selects("in-it");
  await tui.clickOn("▾");
  await tui.lists("日本");
});

test("tabs are added, cycled, clicked and killed; a busy one behind shows as a dot", async () => {
  await using world = new World({ env: { MUSTER_DEFAULT_AGENT: "shell" } });
  const tui = await openOn(world, ["a", "z"], { hasMouse: true });
  const other = await openOn(world, []);
  tui.press("C-t");
  await tui.shows("New tab in ~/repo");
  await tui.hides("Path");
  tui.type("b\r");
  await tui.shows("○ a [○ b]");
  await tui.clickOn("+ ─");
  await tui.shows("New tab in");
  tui.type("c\r");
  for (const each of [tui, other]) await each.shows("[○ c]");
  for (const [key, name] of [
    ["]", "a"],
    ["S-Right", "b"],
    ["[", "a"],
    ["S-Left", "c"],
  ]) {
    tui.press(key);
    for (const each of [tui, other]) await each.shows(`[○ ${name}]`);
  }
  await world.deliver("b", "sleep 60");
  await tui.shows(/c +\[3\]• idle/);
  await tui.clickOn("● b");
  await tui.shows("[● b]");
  tui.press("q");
  await (await openOn(world, [])).shows("[● b]");

  other.type("d\r");
  await other.shows("[○ a] ○ c");
  other.type("D");
  await other.shows('Kill "a" and its 1 other tab?');
  other.type("y");
  await other.lists("z");
});

test.each([
  ["beside the list", "Right"],
  ["full screen", "F"],
])("while typing %s, Shift and the arrows cycle tabs and running sessions", async (_, key) => {
  await using world = new World();
  const tui = await openOn(world, ["a", "dead", "c"]);
  await world.shell("a2", "--tab-of", "a", "--env", "NAME=a2");
  await world.muster("stop", "dead");
  await world.muster("section", "add", "S");
  await world.muster("move", "c", "--section", "S");
  await tui.lists("a", "dead", "S", "c");
  tui.press(key);
  await tui.shows("back to the list");
  await (key === "F" ? tui.hides("dead") : tui.shows("┏[○ a]"));
  for (const [index, [arrow, name]] of [
    ["S-Right", "a2"],
    ["S-Down", "c"],
    ["S-Down", "a2"],
    ["S-Left", "a"],
    ["S-Up", "c"],
  ].entries()) {
    tui.press(arrow, `echo $NAME-$((${index}))`, "Enter");
    await tui.shows(`${name}-${index}`);
  }
  tui.press("C-q");
  await tui.shows("┏ Muster");
  await tui.selects("c");
  tui.press("S-Up");
  await tui.selects("a");
});

test("s chooses whether Enter goes full screen, and the divider is dragged and saved", async () => {
  await using world = new World();
  const tui = await openOn(world, ["a"], { hasMouse: true });
  const width = () => world.tmux("list-panes", "-a", "-F", "#{pane_width}", "-f", "#{@muster-session}").split("\n")[0];
  await until(() => width() === "103");
  tui.drag([34, 10], [49, 12]);
  await until(() => width() === "88" && world.file("muster/config.toml").includes("\ndivider_x = 50"));
  tui.type("<<>");
  await until(() => width() === "90" && world.file("muster/config.toml").includes("\ndivider_x = 48"));
  tui.press("s");
  await tui.shows("Sessions open full screen");
  tui.press("Enter");
  await until(() => width() === "140");
  await tui.hides("Muster");
  expect(world.file("muster/config.toml")).toContain("\nsingle_window = false");
});

test("the grid shows four live sessions, or the marked ones, and one message goes to all that are marked", async () => {
  await using world = new World();
  const tui = await openOn(world, [..."abcde"], { hasMouse: true });
  tui.press("v");
  await tui.shows(/a\$.*b\$[\s\S]*c\$.*d\$/);
  await world.deliver("d", "echo live-$((1 + 1))");
  await tui.clickOn("live-2");
  await tui.shows("back to the list");
  tui.type("echo in-$NAME\r\x11");
  await tui.shows("in-d");

  tui.press("Space", "End", "Space");
  await tui.shows("message 2 marked");
  await tui.hides("a$");
  tui.type("becho $NAME >> ../got\x0aecho two\r");
  await tui.shows("Queued for 2 sessions");
  await until(() => world.file("got")?.split("\n").sort().join("") === "de");
  await tui.escape("marked");
  tui.press("v", "Home");
  await tui.shows("a$");
  await tui.hides("b$");
});

test("quick switch and the palette filter as you type", async () => {
  await using world = new World();
  const tui = await openOn(world, ["alpha", "beta", "betamax"], { hasMouse: true });
  tui.type("/zzz");
  await tui.shows("Nothing matches");
  await tui.escape("Switch to");
  tui.press("/", "bta", "Down", "Down", "Up", "Down", "Enter", "echo in-$NAME", "Enter", "C-q");
  await tui.shows("in-betamax");
  tui.type(":new sect\rS\r");
  await tui.lists("alpha", "beta", "betamax", "S");
  tui.type("\x10to a section\r");
  await tui.shows("Move to section");
  tui.press("Enter");
  await tui.lists("alpha", "beta", "S", "betamax");
  tui.press("/");
  await tui.clickOn("alpha  shell");
  await tui.selects("alpha");
});

test("it is usable at 80×24, and below that the list and the session take turns", async () => {
  await using world = new World();
  const tui = await openOn(world, ["a"], { cols: 80, rows: 24 });
  tui.type("n\t\t\t\t\t ");
  await tui.shows(/New session[\s\S]*Branch[\s\S]*Esc cancel/);
  await tui.escape("New session");
  tui.resize(3, 2);
  await tui.shows(/^┏.┓/);
  tui.resize(40, 12);
  await tui.shows(/^┏.{38}┓$/m);
  await tui.hides("a$");
  tui.type("\r");
  // A shell that is resized draws its prompt again, over whatever it has just printed.
  await tui.until(() => /^40$/m.test(world.tmux("list-panes", "-a", "-F", "#{pane_width}")));
  tui.type("echo small-$((1 + 1))\r");
  await tui.shows("small-2");
  tui.type("\x11\x03");
  await tui.shows("[ended 0]");
});
