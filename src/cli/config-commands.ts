import type { Command } from "commander";
import { connect } from "../client/connect";
import { MusterError } from "../common/errors";
import { shellJoin } from "../common/text";
import { print, table } from "./output";

async function check(_options: unknown, command: Command): Promise<void> {
  const { config } = (await connect()).api;
  const { problems, keys, ...report } = await config.check({ dir: process.cwd() });
  const { resolveBindings } = await import("../tui/keys/bindings");
  problems.push(...resolveBindings(keys, report.file).problems);
  if (problems.length > 0) throw new MusterError(`${problems.join("\n")}\nThe rest of the config is in use.`);

  const pinnedBy = new Map(Object.entries(report.pinnedBy));
  const settings = Object.entries(report.settings).map(([key, value]) => [
    key,
    String(value),
    pinnedBy.has(key) ? `(from ${pinnedBy.get(key)})` : "",
  ]);
  const tables = (await config.effective()).filter(({ key }) => key.includes("."));
  const rows = [...settings, ...tables.map(({ key, value }) => [key, value])];
  const agents = report.agents.map(({ name, argv, variables, problem }) =>
    [`${name}:`, shellJoin(argv), variables.length > 0 && `with ${variables.join(", ")} set`, problem]
      .filter(Boolean)
      .join("\n  "),
  );
  print(command, { ...report, tables }, () => [`${report.file} is valid.`, table(rows), ...agents].join("\n\n"));
}

async function set(key: string, value: string | undefined, command: Command): Promise<void> {
  const { file, settings } = await (await connect()).api.config.set({ key, value });
  print(command, settings, () => `${value === undefined ? "Cleared" : "Saved"} ${key} in ${file}.`);
}

export function addConfigCommands(program: Command): void {
  const config = program.command("config").description("work with the config file");

  config
    .command("check")
    .description("test the config, themes and keys, and print the command that each agent would launch")
    .action(check);

  config
    .command("set")
    .description("change one setting, keeping the file's comments")
    .argument("<key>")
    .argument("[value]", "without this, it goes back to its default")
    .action((key: string, value: string | undefined, _options, command: Command) => set(key, value, command));

  program
    .command("editor")
    .description("print or set the editor that the UI opens folders in")
    .argument("[command...]", 'such as code or nvim; "" clears it')
    .allowUnknownOption()
    .action(async (words: string[], _options, command: Command) => {
      if (words.length > 0)
        return set("editor", (words.length > 1 ? shellJoin(words) : words[0]) || undefined, command);
      const { editor = null } = (await (await connect()).api.config.get()).settings;
      print(
        command,
        { editor },
        () => editor ?? "No editor is set, so $VISUAL or $EDITOR is used. Set one with `muster editor COMMAND`.",
      );
    });
}
