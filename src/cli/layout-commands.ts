import { type Command, Option } from "commander";
import { connect } from "../client/connect";
import { bannerFonts } from "../common/choices";
import { MusterError } from "../common/errors";
import type { Api } from "../daemon/api-types";
import { wholeNumber } from "./input";
import { dryRunOption } from "./options";
import { print, table } from "./output";

async function changeSection(command: Command, change: Parameters<Api["layout"]["changeSection"]>[0], done: string) {
  const { workspaces: _, ...section } = await (await connect()).api.layout.changeSection(change);
  print(command, section, () => `${done} "${section.name}".`);
}

async function listSections(_options: unknown, command: Command): Promise<void> {
  const { api } = await connect();
  const [{ sections }, sessions] = await Promise.all([api.layout.get(), api.sessions.list()]);
  const members = Map.groupBy(sessions, ({ section }) => section);
  const listed = sections.slice(1).map(({ workspaces: _, ...section }) => ({
    ...section,
    sessions: (members.get(section.name) ?? []).map(({ name }) => name),
  }));
  const rows = listed.map(({ name, isCollapsed, sessions }, index) => [
    `${index + 1}`,
    name,
    isCollapsed ? "collapsed" : "",
    sessions.join(", "),
  ]);
  print(command, listed, () =>
    rows.length > 0
      ? table([["#", "NAME", "", "SESSIONS"], ...rows])
      : "No sections yet. Add one with `muster section add NAME`.",
  );
}

export function addLayoutCommands(program: Command): void {
  program
    .command("move")
    .description("move a session's row to a section, or to another place in its own")
    .argument("<name>")
    .option("-s, --section <section>", "the section to put it in")
    .option("--no-section", "take it out of its section")
    .option("--position <place>", "its place there, from 1", wholeNumber)
    .action(async (session: string, options: { section?: string | false; position?: number }, command: Command) => {
      if ((options.section ?? options.position) === undefined)
        throw new MusterError("Say where to move it, with --section, --no-section or --position.", "usage");
      const section = options.section === false ? null : options.section;
      const moved = await (await connect()).api.layout.move({ session, section, position: options.position });
      print(
        command,
        moved,
        () => `Moved to place ${moved.position} ${moved.section ? `in "${moved.section}"` : "of those in no section"}.`,
      );
    });

  const group = program.command("section").description("group the list's rows into sections");
  const onSection = (name: string, description: string) =>
    group.command(name).description(description).argument("<section>");

  group.command("ls", { isDefault: true }).description("list the sections and their sessions").action(listSections);

  onSection("add", "add a section, last").action(async (name: string, _options, command: Command) => {
    const { workspaces: _, ...section } = await (await connect()).api.layout.addSection({ name });
    print(command, section, () => `Added "${section.name}".`);
  });

  onSection("rename", "rename a section")
    .argument("<new-name>")
    .action((section: string, name: string, _options, command: Command) =>
      changeSection(command, { section, name }, "Renamed to"),
    );

  onSection("move", "give a section another place")
    .argument("<place>", "counted from 1", wholeNumber)
    .action((section: string, position: number, _options, command: Command) =>
      changeSection(command, { section, position }, "Moved"),
    );

  for (const [verb, done, description] of [
    ["collapse", "Collapsed", "hide a section's rows"],
    ["expand", "Expanded", "show a section's rows"],
  ] as const) {
    onSection(verb, description).action((section: string, _options, command: Command) =>
      changeSection(command, { section, isCollapsed: verb === "collapse" }, done),
    );
  }

  onSection("font", "set a section's banner font")
    .addOption(new Option("--to <font>", "without this, it follows the config").choices(bannerFonts))
    .action((section: string, { to }: { to?: (typeof bannerFonts)[number] }, command: Command) =>
      changeSection(command, { section, font: to ?? null }, "Set the font of"),
    );

  onSection("rm", "remove a section; its sessions stay")
    .option(...dryRunOption)
    .action(async (section: string, { dryRun }: { dryRun?: boolean }, command: Command) => {
      const { id, name } = await (await connect()).api.layout.removeSection({ section, dryRun });
      print(command, { id, name }, () => `${dryRun ? "Would remove" : "Removed"} "${name}". Its sessions stay.`);
    });
}
