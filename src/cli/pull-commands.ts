import type { Command } from "commander";
import { connect } from "../client/connect";
import { describePull, pullHeadline, pullState } from "../client/pull-wording";
import { oneLine } from "../common/text";
import { dryRunOption } from "./options";
import { print, table } from "./output";

type Options = { dryRun?: boolean; withoutChecks?: boolean; sha?: string };

const pulls = async () => (await connect()).api.pulls;
const target = (pull: string | undefined) => ({ pull, dir: process.cwd() });

export function addPullCommands(program: Command): void {
  const group = program.command("pr").description("follow, repair and merge pull requests");
  const onPull = (name: string, description: string) =>
    group
      .command(name)
      .description(description)
      .argument("[pr]", "a session's name, or a number (default: this session's or folder's)");

  group
    .command("ls", { isDefault: true })
    .description("list tasks and pull requests, and what each waits for")
    .option("--refresh", "ask the forge first")
    .action(async ({ refresh }: { refresh?: boolean }, command: Command) => {
      const all = await (await pulls()).list({ refresh });
      const rows = all.map((row) => [
        row.session ?? oneLine(row.title, 40),
        row.repo ?? "",
        row.number ? `#${row.number}` : "",
        pullState(row),
        oneLine(row.note, 160),
      ]);
      print(command, all, () =>
        rows.length > 0
          ? table([["NAME", "REPO", "PR", "STATE", "WHY"], ...rows])
          : 'No pull requests. Start one with `muster task "WHAT TO DO"`.',
      );
    });

  onPull("show", "print its checks, its reviews and what it waits for").action(
    async (pull: string | undefined, _options, command: Command) => {
      const shown = await (await pulls()).show(target(pull));
      print(command, shown, () => [pullHeadline(shown), ...describePull(shown)].join("\n"));
    },
  );

  onPull("ready", "declare the present commit finished; pushes it, and lifts the draft")
    .option(...dryRunOption)
    .action(async (pull: string | undefined, { dryRun }: Options, command: Command) => {
      const row = await (await pulls()).ready({ ...target(pull), dryRun });
      const where = row.url && !row.isDraft && !row.isStale ? `${row.url} is out of draft.` : `Now: ${row.note}`;
      print(command, row, () =>
        dryRun ? `Would declare ${row.branch} finished.` : `Declared ${row.branch} finished. ${where}`,
      );
    });

  onPull("merge", "merge it, if it is green and its workspace is done")
    .option("--without-checks", "even though no check has reported")
    .option("--sha <commit>", "only if its head is still this commit")
    .option(...dryRunOption)
    .action(async (pull: string | undefined, options: Options, command: Command) => {
      const row = await (await pulls()).merge({ ...target(pull), ...options });
      const done = row.state === "merged" ? "Merged" : "Asked the forge to merge";
      const rest = options.dryRun || row.note === "it is merged" || !row.note ? "" : ` Now ${row.note}.`;
      print(command, row, () => `${options.dryRun ? "Would merge" : done} #${row.number}.${rest}`);
    });

  for (const [control, done, description] of [
    ["pause", "Paused", "send it no more repairs"],
    ["resume", "Resumed", "repair it again, counting afresh; also for one that Muster did not open"],
    ["cancel", "Cancelled", "give up on repairing its present commit"],
  ] as const) {
    onPull(control, description)
      .option(...dryRunOption)
      .action(async (pull: string | undefined, { dryRun }: Options, command: Command) => {
        const row = await (await pulls()).repair({ ...target(pull), control, dryRun });
        print(command, row, () => `${dryRun ? `Would ${control}` : done} the repair of ${row.branch}.`);
      });
  }
}
