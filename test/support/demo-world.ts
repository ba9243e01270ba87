import { World } from "./world";

export async function startDemo(): Promise<World> {
  const world = new World({ agents: true });
  world.write("repo/src/login.js", 'export const afterLogin = (user) => (user.isNew ? "/welcome" : "/");\n');
  world.write("repo/test.sh", "#!/bin/sh\necho '3 passed, 0 failed'\n", 0o755);
  world.git("add", ".");
  world.git("commit", "-qm", "Add the login redirect");

  const start = (name, agent, ...args) => world.muster("new", name, "--agent", agent, ...args);
  try {
    await start(
      "fix-login",
      "claude",
      "--worktree",
      "--prompt",
      "Fix the login redirect, then run the tests. [[run: ./test.sh]]",
    );
    await start(
      "add-search",
      "codex",
      "--worktree",
      "--prompt",
      "Add search to the docs. Press Esc to stop me. [[hold: demo]]",
    );
    await start("try-me", "claude", "--prompt", "What can I try here?");
    await start("terminal", "shell");
  } catch (error) {
    await world[Symbol.asyncDispose]();
    throw error;
  }
  return world;
}
