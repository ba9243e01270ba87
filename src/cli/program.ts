import { Command, CommanderError } from "commander";
import { build } from "../common/build";
import { MusterError, messageOf } from "../common/errors";
import { harmless } from "../common/text";
import { addDaemonCommands } from "./daemon-commands";
import { addInspectCommands } from "./inspect-commands";
import { addMessageCommands } from "./message-commands";
import { write } from "./output";
import { addSessionCommands } from "./session-commands";

function buildProgram(args: string[]): Command {
  const program = new Command("muster")
    .description("Runs AI coding agents in tmux, and shows who needs you. With no command, opens the terminal UI.")
    .version(build.version)
    .option("--json", "print JSON")
    .option("-y, --yes", "answer yes to any question")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => write(text),
      outputError: (text, print) => print(`muster: ${harmless(text.replace(/^error: /, ""))}`),
    })
    .showHelpAfterError("Add --help to see what the command takes.")
    .exitOverride();
  addSessionCommands(program, args);
  addMessageCommands(program);
  addInspectCommands(program);
  addDaemonCommands(program);
  return program;
}

function report(error: unknown, asJson: boolean): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const message = harmless(messageOf(error));
  write(asJson ? `${JSON.stringify({ error: message })}\n` : `muster: ${message}\n`, 2);
  return error instanceof MusterError && error.kind === "usage" ? 2 : 1;
}

export async function runCli(args: string[]): Promise<never> {
  const program = args.length > 0 ? buildProgram(args) : undefined;
  try {
    if (program) await program.parseAsync(args, { from: "user" });
    else await (await import("./open-tui")).openTui();
  } catch (error) {
    process.exitCode = report(error, program?.opts().json === true);
  }
  process.exit();
}
