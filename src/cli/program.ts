import { Command, CommanderError } from "commander";
import { build } from "../common/build";
import { MusterError, messageOf } from "../common/errors";
import { harmless, sentence } from "../common/text";
import { write } from "../host/output";
import { print, wantsJson, warn } from "./output";

type Group = () => Promise<(program: Command, args: string[]) => void>;

const inspectGroup = async () => (await import("./inspect-commands")).addInspectCommands;
const daemonGroup = async () => (await import("./daemon-commands")).addDaemonCommands;
/** For the commands whose start matters most. */
const shortcuts = new Map<string | undefined, Group[]>([
  ["ls", [inspectGroup]],
  ["daemon", [daemonGroup]],
  ["--version", []],
]);
const groups: Group[] = [
  async () => (await import("./session-commands")).addSessionCommands,
  async () => (await import("./message-commands")).addMessageCommands,
  inspectGroup,
  async () => (await import("./inbox-commands")).addInboxCommands,
  async () => (await import("./task-commands")).addTaskCommands,
  async () => (await import("./pull-commands")).addPullCommands,
  async () => (await import("./repo-commands")).addRepoCommands,
  async () => (await import("./trash-commands")).addTrashCommands,
  async () => (await import("./job-commands")).addJobCommands,
  async () => (await import("./workday-commands")).addWorkdayCommands,
  async () => (await import("./ledger-commands")).addLedgerCommands,
  async () => (await import("./proposal-commands")).addProposalCommands,
  async () => (await import("./upkeep-commands")).addUpkeepCommands,
  async () => (await import("./layout-commands")).addLayoutCommands,
  async () => (await import("./config-commands")).addConfigCommands,
  daemonGroup,
  async () => (await import("./service-commands")).addServiceCommands,
  async () => (await import("./web-commands")).addWebCommands,
  async () => (await import("./fleet-commands")).addFleetCommands,
  async () => (await import("./history-commands")).addHistoryCommands,
  async () => (await import("./knowledge-commands")).addKnowledgeCommands,
  async () => (await import("./plugin-commands")).addPluginCommands,
  async () => (await import("./setup-commands")).addSetupCommands,
  async () => (await import("./update-commands")).addUpdateCommands,
  async () => (await import("./completions")).addCompletionCommands,
];

function showError(text: string, asJson: boolean): void {
  if (asJson) write(`${JSON.stringify({ error: harmless(text) })}\n`, 2);
  else warn(text);
}

function addCommonOptions(command: Command): void {
  command.option("--json", "print JSON").option("-y, --yes", "answer yes to any question");
  for (const subcommand of command.commands) addCommonOptions(subcommand);
}

export async function buildProgram(args: string[]): Promise<Command> {
  const usageHint = "Add --help to see what the command takes. Put -- before text that starts with a dash.";
  // A command line that cannot be parsed has no options to ask.
  const asJson = args.find((arg) => arg === "--json" || arg === "--") === "--json";
  const program = new Command("muster")
    .description("Runs AI coding agents in tmux, and shows who needs you. With no command, opens the terminal UI.")
    .version(build.version)
    // Otherwise a prompt such as "-Verify it" would be read as this program's own -V.
    .enablePositionalOptions()
    .configureOutput({
      writeOut: (text) => write(text),
      outputError: (text) => {
        const cause = text.replace(/^error: /, "").trimEnd();
        showError(asJson ? `${sentence(cause)} ${usageHint}` : `${cause}\n${usageHint}`, asJson);
      },
    })
    .exitOverride();
  // Loading takes most of a short command's time, so it stops at the group that has the one asked for.
  const wanted = args.find((arg) => !["--json", "--yes", "-y"].includes(arg));
  for (const load of shortcuts.get(wanted) ?? groups) {
    (await load())(program, args);
    if (program.commands.some((command) => command.name() === wanted)) break;
  }
  program
    .command("mcp")
    .description("serve the operations that the caller may use as MCP tools, on standard input and output")
    .action(async () => (await import("./mcp")).serveMcp());
  program
    .command("release-notes")
    .description("print what is new in this version")
    .action(async (_options, command: Command) => {
      const { default: changelog } = await import("../../CHANGELOG.md", { with: { type: "text" } });
      const notes =
        changelog.split(/^(?=## )/m).find((entry) => entry.startsWith(`## ${build.version}\n`)) ?? changelog;
      print(command, { version: build.version, notes }, () => notes.trimEnd());
    });
  addCommonOptions(program);
  return program;
}

function report(error: unknown, asJson: boolean): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  showError(messageOf(error), asJson);
  return error instanceof MusterError && error.kind === "usage" ? 2 : 1;
}

export async function runCli(args: string[]): Promise<never> {
  const program = args.length > 0 ? await buildProgram(args) : undefined;
  let asJson = false;
  program?.hook("preAction", (_program, command) => {
    asJson = wantsJson(command);
  });
  try {
    if (program) await program.parseAsync(args, { from: "user" });
    else await (await import("./open-tui")).openTui();
  } catch (error) {
    process.exitCode = report(error, asJson);
  } finally {
    // Also if the error cannot be written, as when the terminal has gone.
    process.exit();
  }
}
