import { expect, test } from "bun:test";
import { openOn, type Terminal } from "../../support/terminal";
import { until, World } from "../../support/world";

const bells = (tui: Terminal) => tui.tmux("display", "-p", "#{window_bell_flag}") === "1\n";

test("an unseen session that needs you is counted, announced and one key away", async () => {
  await using world = new World();
  world.write("notifier/notify-send", '#!/bin/sh\necho "$*" >> ~/notified\n', 0o755);
  world.write("notifier/osascript", world.file("notifier/notify-send"), 0o755);
  const tui = await openOn(world, ["a", "b", "c"], { env: { PATH: `${world.path("notifier")}:${world.env.PATH}` } });
  await tui.shows("a$");
  await world.deliver("a", "read -p 'Seen? [y/n] '");
  await tui.shows("1 needs you");
  expect([bells(tui), world.file("notified")]).toEqual([false, undefined]);

  await world.deliver("b", "sleep 0.5");
  await tui.shows(/b +✱ idle/);
  await world.muster("section", "add", "S");
  await world.muster("move", "c", "--section", "S");
  await world.muster("section", "collapse", "S");
  await world.deliver("c", "read -p 'Deploy it? [y/n] '");
  await tui.shows("2 need you");
  await until(() => bells(tui) && /c needs you.*Deploy it/.test(world.file("notified") ?? tui.output));
  expect(tui.tmux("display", "-p", "#{pane_title}")).toBe("(2) Muster · a\n");

  tui.press("a");
  await tui.selects("c");
  await tui.shows(/c +waiting.*\n.▌ {2}Deploy it\? \[y\/n\]/);
  tui.type("\ry\r\x11");
  await world.reach("c", "idle");
  tui.type("a\ry\r\x11");
  await world.reach("a", "idle");
  await tui.hides(/needs? you/);
  await world.killDaemon();
  await until(async () => (await world.session("b")).unread);
  await tui.hides("The daemon");
  tui.press("a");
  await tui.selects("b");
  await tui.hides("✱");
  tui.press("u");
  await tui.shows(/b +✱ idle/);
  tui.press("a");
  await tui.shows("Nobody needs you");
});

test("a mark made by hand outlasts a resize, until the session is turned to again", async () => {
  await using world = new World();
  const tui = await openOn(world, ["a", "b"]);
  await tui.shows("a$");
  tui.press("u");
  await tui.shows(/a +✱ idle/);
  const size = () => world.tmux("list-panes", "-a", "-F", "#{pane_height}");
  tui.resize(140, 30);
  await until(() => size().includes("27"), size);
  expect((await world.session("a")).unread).toBe(true);
  tui.press("Enter");
  await tui.hides("✱");
  tui.type("\x11u");
  await tui.shows(/a +✱ idle/);
  tui.press("j");
  await tui.shows("b$");
  expect((await world.session("a")).unread).toBe(true);
  tui.press("k");
  await tui.hides("✱");
});

test("a shell with a slow rc file is starting until its prompt, which is no news", async () => {
  await using world = new World();
  world.write(".bashrc", `sleep 0.6\n${world.file(".bashrc")}`);
  await world.shell("a");
  expect((await world.session("a")).unread).toBe(false);
});

test("a session on the screen counts as unseen while the terminal has lost focus", async () => {
  await using world = new World();
  const tui = await openOn(world, ["a"]);
  await tui.shows("a$");
  tui.type("\x1b[O");
  await world.deliver("a", "sleep 0.5");
  await tui.shows("✱");
  tui.type("\x1b[I");
  await tui.hides("✱");
});

test("remove_dead_sessions drops a session that quits, and not one that is stopped", async () => {
  await using world = new World();
  const tui = await openOn(world, ["a", "b", "c"], { env: { MUSTER_REMOVE_DEAD_SESSIONS: "yes" } });
  await world.muster("stop", "b");
  tui.type("\rexit\r");
  await tui.lists("b", "c");
  // The keyboard stays away from the list until the user says so.
  tui.type("d\r\x11j");
  await tui.selects("c");
  await tui.lists("b", "c");
});
