// The commands that have a target, among 100 sessions.
import { join } from "node:path";
import { projectRoot, type World } from "../test/support/world";
import { removeAgents, withApi } from "./crew";
import { median, repeat, timed } from "./measure";
import { prompt } from "./peers";
import { row } from "./report";
import { hookCall } from "./status-delay";

export async function measureCommands(world: World): Promise<void> {
  const empty = world.path("empty");
  await Bun.build({
    entrypoints: [world.write("empty.ts", "")],
    bytecode: true,
    compile: { outfile: empty, autoloadBunfig: false, autoloadDotenv: false },
  });
  const hook = await hookCall(world, "quiet-2");
  const command =
    (...argv: string[]) =>
    () =>
      Bun.spawnSync(argv, { env: world.env });
  const tasks = [
    command(empty),
    command(world.program, "ls", "--json"),
    command(join(projectRoot, "bin/muster"), "ls", "--json"),
    () => hook("Stop"),
    command(world.program, "--version"),
  ];
  // In turn, so that the machine's noise falls on each alike.
  const samples = await repeat(60 * tasks.length, (at) => timed(tasks[at % tasks.length]));
  const [bare, list, launched, hooked, version] = tasks.map((_, which) =>
    median(samples.filter((_, at) => at % tasks.length === which)),
  );
  row("`muster ls --json`", list, " ms", bare * 4, "4× an empty Bun executable");
  row("The same through `bin/muster`", launched, " ms");
  row("`muster --version`, which only parses its arguments", version, " ms");
  row("A hook call", hooked, " ms", bare * 4, "the same");

  const starts = await withApi(world, (api) =>
    repeat(15, (round) =>
      timed(async () => {
        await world.spawn(["new", `new-${round}`, "--agent", "shell"]).exited;
        while (!(await api.sessions.screen({ session: `new-${round}` })).includes(prompt));
      }),
    ),
  );
  row("`muster new` until the shell shows", median(starts), " ms", 60);
  await removeAgents(world, "new");
}
