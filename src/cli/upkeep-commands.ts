import { resolve } from "node:path";
import type { Command } from "commander";
import { connect } from "../client/connect";
import { shortPath } from "../client/wording";
import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";
import { expandHome } from "../config/paths";
import { dryRunOption } from "./options";
import { print, table } from "./output";

type Options = { agent?: string; conversation?: string; undo?: boolean; unlessActive?: boolean; dryRun?: boolean };

const upkeep = async () => (await connect()).api.upkeep;
const nothingChanged = "\n\nThis was a dry run: nothing was changed.";

function printOutcomes(
  command: Command,
  outcomes: { name: string; action: string; reason: string }[],
  ifNone: string,
): void {
  const rows = outcomes.map(({ name, action, reason }) => [name, action, reason]);
  print(command, outcomes, () =>
    rows.length > 0
      ? table([["NAME", "ACTION", "WHY"], ...rows]) + (command.opts().dryRun ? nothingChanged : "")
      : ifNone,
  );
  if (outcomes.some(({ action }) => action === "failed")) process.exitCode = 1;
}

async function trust(folder: string | undefined, options: Options, command: Command): Promise<void> {
  if (!folder && (options.undo || folder === ""))
    throw new MusterError("Say which folder. `muster trust` lists them.", "usage");
  if (!folder) {
    const trusted = await (await upkeep()).trusted();
    const rows = trusted.map(({ dir, agent, file }) => [shortPath(dir), agent, shortPath(file)]);
    return print(command, trusted, () =>
      rows.length > 0 ? table([["FOLDER", "AGENT", "FILE"], ...rows]) : "No folder has been trusted through Muster.",
    );
  }
  const result = await (await upkeep()).trust({ ...options, dir: resolve(expandHome(folder)) });
  const [done, same] = options.undo
    ? ["taken back in", "left, as it has changed since, in"]
    : ["trusted in", "already trusted in"];
  const rows = result.agents.map(({ agent, file, changed }) => [agent, `${changed ? done : same} ${shortPath(file)}`]);
  const none = options.undo
    ? "Muster has not trusted that folder."
    : "No installed agent asks whether to trust a folder.";
  print(command, result, () => (rows.length > 0 ? table(rows) + (options.dryRun ? nothingChanged : "") : none));
}

export function addUpkeepCommands(program: Command): void {
  program
    .command("up")
    .description("start the sessions that the config declares")
    .option(...dryRunOption)
    .action(async (options: Options, command: Command) =>
      printOutcomes(
        command,
        await (await upkeep()).up(options),
        "The config declares no sessions. Add some under [[sessions]].",
      ),
    );

  program
    .command("refresh")
    .description("start what is missing, and restart long-idle agents whose version or settings have changed")
    .option("--unless-active", "do nothing if someone has typed into a session in the last 10 minutes")
    .option(...dryRunOption)
    .action(async (options: Options, command: Command) =>
      printOutcomes(command, await (await upkeep()).refresh(options), "There are no sessions."),
    );

  program
    .command("sleep")
    .description("end an idle agent's process, until it is typed into or sent a message")
    .argument("<name>")
    .option(...dryRunOption)
    .action(async (session: string, { dryRun }: Options, command: Command) => {
      const view = await (await upkeep()).sleep({ session, dryRun });
      print(command, view, () => `"${view.name}" ${dryRun ? "would go to sleep" : "is asleep"}.`);
    });

  program
    .command("adopt")
    .description("give rows to a repository's existing worktrees, each asleep in its latest conversation")
    .argument("[dir]", "the repository or folder", ".")
    .option("-a, --agent <agent>", "only this agent's conversations")
    .option("--conversation <id>", "just this conversation of the folder")
    .option(...dryRunOption)
    .action(async (dir: string, options: Options, command: Command) => {
      const adopted = await (await upkeep()).adopt({ ...options, dir: resolve(expandHome(dir)) });
      const rows = adopted.map(({ name, agent, dir, conversationId }) => [
        name,
        agent,
        oneLine(shortPath(dir)),
        conversationId ?? "(new)",
      ]);
      const end = options.dryRun ? nothingChanged : "\n\nEach wakes when you open it or send it a message.";
      print(command, adopted, () =>
        rows.length > 0
          ? table([["NAME", "AGENT", "WHERE", "CONVERSATION"], ...rows]) + end
          : "There is nothing to adopt here.",
      );
    });

  program
    .command("trust")
    .description("answer ahead the agents' question whether to trust a folder; with none, list those trusted")
    .argument("[dir]")
    .option("-a, --agent <agent>", "only for this agent")
    .option("--undo", "put the agents' files back as they were")
    .option(...dryRunOption)
    .action(trust);

  program
    .command("detect")
    .description("find each installed agent's version, models and effort levels, spending no tokens")
    .action(async (_options, command: Command) => {
      const found = await (await upkeep()).detect();
      const blocks = found.map(({ name, program, version, models, efforts }) =>
        [
          program ? `${name} ${version ?? "(version unknown)"} at ${shortPath(program)}` : `${name} is not installed`,
          ...Object.entries({ models, efforts }).flatMap(([label, words]) =>
            words.length > 0 ? `  ${label}: ${oneLine(words.join(", "), 300)}` : [],
          ),
        ].join("\n"),
      );
      print(command, found, () => blocks.join("\n"));
    });
}
