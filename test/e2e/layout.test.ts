import { expect, test } from "bun:test";
import { lstatSync, symlinkSync } from "node:fs";
import { World } from "../support/world";

test("sections and order are scriptable, ls follows them, and a restored row is back in its section", async () => {
  await using world = new World();
  for (const name of "abc") await world.shell(name, "--", "cat");
  const after = async (...args) => {
    await world.muster(...args);
    return (await world.muster("ls")).map(({ name, section }) => `${section ?? ""}${name}`).join(" ");
  };
  for (const name of "XY") await world.muster("section", "add", name);
  expect(await after("move", "a", "--section", "Y")).toBe("b c Ya");
  expect(await after("move", "b", "--section", "X")).toBe("c Xb Ya");
  expect(await after("section", "move", "Y", "1")).toBe("c Ya Xb");
  expect(await after("move", "c", "--section", "Y", "--position", "1")).toBe("Yc Ya Xb");
  expect(await after("move", "c", "--position", "99")).toBe("Ya Yc Xb");
  expect(await after("archive", "b")).toBe("Ya Yc");
  expect(await after("section", "rename", "Y", "W")).toBe("Wa Wc");
  expect(await after("restore", "b")).toBe("Wa Wc Xb");
  expect(await after("section", "rename", "W", "Z")).toBe("Za Zc Xb");
  expect(await after("move", "b", "--no-section")).toBe("b Za Zc");
  expect(await after("section", "rm", "Z", "--dry-run")).toBe("b Za Zc");
  expect(await after("section", "rm", "Z")).toBe("b a c");

  for (const [args, code, words] of [
    [["move", "a", "--section", "nope"], 1, "no section called"],
    [["move", "a"], 2, "Say where"],
    [["move", "a", "--position", "0"], 2, "whole number, from 1"],
    [["section", "add", "X"], 1, "already exists"],
    [["section", "add", " "], 2, "must not be empty"],
    [["section", "font", "X", "--to", "comic"], 2, "tiny"],
    [["config", "set", "max_fps", "fast"], 2, "whole number"],
    [["config", "set", "env", "x"], 2, "not a setting"],
    [["config", "set", "theme", "nope"], 2, "nord"],
    [["move", "--json"], 2, `{"error":"missing required argument 'name'. Add --help`],
    [["move", "--bogus", "--", "--json"], 2, "muster: unknown option"],
  ]) {
    expect(await world.run(args)).toMatchObject({ code, stderr: expect.stringContaining(words) });
  }
});

test("config set writes through a link, and leaves a broken file alone", async () => {
  await using world = new World();
  world.write("muster/.keep", "");
  symlinkSync(world.write("dotfiles/muster.toml", "bell = true # mine\n"), world.path("muster/config.toml"));
  await world.muster("config", "set", "bell", "off");
  expect(world.file("dotfiles/muster.toml")).toBe("bell = false # mine\n");
  expect(lstatSync(world.path("muster/config.toml")).isSymbolicLink()).toBe(true);
  world.configure("bell = \n");
  expect((await world.run(["config", "set", "bell", "on"])).code).toBe(1);
  expect(world.file("dotfiles/muster.toml")).toBe("bell = \n");
});
