// An isolated Muster with a sample repository and the real agents on the scripted model. It needs no account.
import { startDemo } from "./support/demo-world";

if (!process.stdin.isTTY) {
  console.error("The demo opens the terminal UI, so it needs a terminal.");
  process.exit(2);
}

// Ctrl+C during set-up, or a closed terminal, still ends in the clean-up below.
for (const signal of ["SIGINT", "SIGHUP", "SIGTERM"]) process.on(signal, () => {});

console.log("Starting the demo in a temporary home ...");
{
  await using world = await startDemo();
  const { TERM, COLORTERM } = process.env;
  await Bun.spawn([world.program], {
    cwd: world.repo,
    env: { ...world.env, TERM, COLORTERM },
    stdio: ["inherit", "inherit", "inherit"],
  }).exited;
}
console.log("The demo's sessions and files are gone.");
