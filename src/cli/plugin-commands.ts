import { resolve } from "node:path";
import type { Command } from "commander";
import { connect } from "../client/connect";
import { shortPath } from "../client/wording";
import { harmless, shellJoin } from "../common/text";
import { expandHome } from "../config/paths";
import { write } from "../host/output";
import { dryRunOption } from "./options";
import { print, table, wantsJson } from "./output";
import { requireConsent } from "./questions";

async function add(path: string, { dryRun }: { dryRun?: boolean }, command: Command): Promise<void> {
  const { plugins } = (await connect()).api;
  const found = await plugins.inspect({ dir: resolve(expandHome(path)) });
  const { name, description, rights, command: kept, issues, notify } = found.manifest;
  const rows = [
    ["Plugin", `${name}${description && `: ${description}`}`],
    ["Rights", rights.join(", ") || "none"],
    ...Object.entries({ "Keeps running": kept, "For issues": issues, "For alerts": notify }).flatMap(([label, argv]) =>
      argv ? [[label, shellJoin(argv)]] : [],
    ),
    ...(found.agents.length > 0 ? [["Agents", found.agents.join(", ")]] : []),
  ];
  const shown = `${table(rows)}\n\nIt runs as you. Its rights limit what it can ask of Muster, and nothing else.`;
  if (dryRun) return print(command, found, () => shown);
  if (!wantsJson(command)) write(`${harmless(shown)}\n\n`);
  await requireConsent(command, `Add ${name}?`);
  print(command, await plugins.add(found), () => `Added ${name}.`);
}

export function addPluginCommands(program: Command): void {
  const group = program.command("plugin").description("extend Muster with programs of your own");

  group
    .command("ls", { isDefault: true })
    .description("list the plugins, and how each stands")
    .action(async (_options, command: Command) => {
      const all = await (await connect()).api.plugins.list();
      const rows = all.map(({ name, state, rights, reason, description }) => [
        name,
        state,
        rights.join(" "),
        reason ?? description,
      ]);
      print(command, all, () =>
        all.length > 0
          ? table([["NAME", "STATE", "RIGHTS", ""], ...rows])
          : "No plugins. Add one with `muster plugin add DIR`.",
      );
    });

  group
    .command("add")
    .description("copy a plugin's folder and start it, or replace it with a newer copy")
    .argument("<dir>")
    .option(...dryRunOption)
    .action(add);

  group
    .command("rm")
    .description("stop and remove a plugin; its data stays")
    .argument("<plugin>")
    .option(...dryRunOption)
    .action(async (name: string, { dryRun }, command: Command) => {
      const removed = await (await connect()).api.plugins.remove({ name, dryRun });
      print(
        command,
        removed,
        () => `${dryRun ? "Would remove" : "Removed"} ${removed.name}. Its data stays in ${shortPath(removed.data)}.`,
      );
    });

  group
    .command("openapi")
    .description("print the OpenAPI description of what a plugin can call")
    .action(async () => write(`${JSON.stringify(await (await connect()).api.operations.openapi(), null, 1)}\n`));
}
