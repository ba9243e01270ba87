// Picks the command and loads only that: a hook runs on every tool call, so it skips the rest of the CLI.
const args = process.argv.slice(2);

// The executable starts with its compiler held back, since code that runs once never repays being compiled.
const startUpMs = 300;
setTimeout(() => Bun.unsafe.setJITPolicy(1), startUpMs).unref();

if (args[0] === "hook") {
  const { forwardHook } = await import("./cli/hook");
  await forwardHook(args.slice(1));
} else if (args[0] === "hook-guard") {
  const { guardHook } = await import("./cli/guard-hook");
  await guardHook(args.slice(1));
} else if (args[0] === "history-errand") {
  const { runErrand } = await import("./history/errand");
  await runErrand();
} else {
  const { runCli } = await import("./cli/program");
  await runCli(args);
}
