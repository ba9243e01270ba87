import { writeFileSync } from "node:fs";
import { World } from "./world";

export async function startDemo(prepare?: (world: World) => Promise<unknown>): Promise<World> {
  const world = new World({ agents: true });
  world.write("repo/src/login.js", 'export const afterLogin = (user) => (user.isNew ? "/welcome" : "/");\n');
  world.write("repo/test.sh", "#!/bin/sh\necho '3 passed, 0 failed'\n", 0o755);
  world.git("add", ".");
  world.git("commit", "-qm", "Add the login redirect");

  const start = (name, agent, ...args) => world.muster("new", name, "--agent", agent, ...args);
  try {
    await prepare?.(world);
    const { dir } = await start(
      "fix-login",
      "claude",
      "--worktree",
      "--prompt",
      "Fix the login redirect, then run the tests. [[run: ./test.sh]]",
    );
    const search = await start(
      "add-search",
      "codex",
      "--worktree",
      "--prompt",
      "Add search to the docs. Press Esc to stop me. [[hold: demo]]",
    );
    await start("try-me", "claude", "--prompt", "What can I try here?");
    await start("terminal", "shell", "--tab-of", "fix-login");
    await start("scratch", "shell");
    writeFileSync(
      `${dir}/src/login.js`,
      'export function afterLogin(user, wanted = "/") {\n  return user.isNew ? "/welcome" : wanted;\n}\n',
    );
    writeFileSync(`${search.dir}/README.md`, "# Shop\n\nPress / to search these pages.\n");
    for (const [section, ...members] of [
      ["Shop", "fix-login", "add-search"],
      ["Playground", "try-me", "scratch"],
    ]) {
      await world.muster("section", "add", section);
      for (const name of members) await world.muster("move", name, "--section", section);
    }
  } catch (error) {
    await world[Symbol.asyncDispose]();
    throw error;
  }
  return world;
}
