import { expect, test } from "bun:test";
import { join } from "node:path";
import { projectRoot, World } from "../support/world";

test("explain reads a saved screen, from a file as any editor saves it or from standard input", async () => {
  await using world = new World();
  const screen = await Bun.file(join(projectRoot, "test/screens/claude/permission-120x40.ansi")).text();
  const expected = {
    status: "waiting",
    reason: "Do you want to proceed?",
    evidence: [{ source: "screen rule dialog", status: "waiting", decided: true }],
  };
  world.write("saved.txt", `\ufeff${screen.replaceAll("\n", "\r\n")}\r\n\r\n`);
  expect(await world.muster("explain", "--agent", "Claude", "--screen", "~/saved.txt")).toMatchObject(expected);
  const { stdout } = await world.run(["explain", "--agent", "claude", "--screen", "-", "--json"], { stdin: screen });
  expect(JSON.parse(stdout)).toMatchObject(expected);
});

test("explain takes the title into account, and says unknown without evidence", async () => {
  await using world = new World();
  const explain = (...args) =>
    world.muster("explain", "--agent", "codex", "--screen", world.write("screen", "something else\n"), ...args);
  expect((await explain()).status).toBe("unknown");
  expect((await explain("--title", "⠙ repo")).status).toBe("working");
});
