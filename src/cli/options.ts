// Options that commands of several groups take.
import { type Command, InvalidArgumentError } from "commander";
import { collect } from "./input";

export type LaunchOptions = {
  model?: string;
  effort?: string;
  option?: string[];
  env?: Record<string, string>;
  autoApprove?: boolean;
};

export const dryRunOption = ["--dry-run", "say what would happen, and change nothing"] as const;

function addVariable(pair: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [name, value] = pair.split(/=(.*)/s, 2);
  if (!name || value === undefined) throw new InvalidArgumentError("Write it as NAME=value.");
  return { ...earlier, [name]: value };
}

export const addLaunchOptions = (command: Command): Command =>
  command
    .option("-m, --model <model>", "the model to use")
    .option("--effort <level>", "how hard the model thinks")
    .option("-o, --option <name>", "arguments named in the config; may be repeated", collect)
    .option("-e, --env <NAME=value>", "set a variable; may be repeated", addVariable)
    .option("--auto-approve", "let the agent act without asking for permission");
