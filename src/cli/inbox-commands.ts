import type { Command } from "commander";
import { connect } from "../client/connect";
import type { Api } from "../daemon/api-types";
import { dryRunOption } from "./options";
import { print, quoted } from "./output";

function describeAnswer(
  { kind, session, text, choice }: Awaited<ReturnType<Api["inbox"]["answer"]>>,
  dryRun = false,
): string {
  if (kind === "dialog") return `${dryRun ? "Would answer" : "Answered"} "${session}": ${choice}`;
  // An approval returns only once its action has succeeded.
  if (choice === "approve") return `${dryRun ? "Would approve" : "Approved and done"}: ${text}`;
  if (choice === "reject") return `${dryRun ? "Would reject" : "Rejected"}: ${text}`;
  return `${dryRun ? "Would choose" : "Chose"} "${choice}" for ${session}: ${text}`;
}

async function answer(id: string, choice: string, { dryRun }: { dryRun?: boolean }, command: Command): Promise<void> {
  const answered = await (await connect()).api.inbox.answer({ id: id.toLowerCase(), choice, dryRun });
  print(command, answered, () => describeAnswer(answered, dryRun));
}

export function addInboxCommands(program: Command): void {
  program
    .command("inbox")
    .description("list what waits for you: dialogs, outages, held messages and pull requests")
    .action(async (_options, command: Command) => {
      const entries = await (await connect()).api.inbox.list();
      const blocks = entries.map(({ id, kind, session, text, detail, choices }) =>
        [
          `${id}  ${session}: ${text}`,
          ...(kind === "proposal" && detail ? [quoted(detail.trimEnd())] : []),
          ...choices.map((choice, index) => `  ${index + 1}. ${choice}`),
        ].join("\n"),
      );
      print(command, entries, () =>
        entries.length > 0
          ? `${blocks.join("\n\n")}\n\nAnswer with \`muster answer ID CHOICE\`.`
          : "Nothing waits for you.",
      );
    });

  program
    .command("answer")
    .description("answer an inbox entry; refused if the session now asks something else")
    .argument("<id>")
    .argument("<choice>", "its number or label, or yes or no")
    .option(...dryRunOption)
    .action(answer);

  for (const [verb, choice] of [
    ["approve", "yes"],
    ["reject", "no"],
  ] as const) {
    program
      .command(verb)
      .description(`answer an inbox entry with ${choice}`)
      .argument("<id>")
      .option(...dryRunOption)
      .action((id: string, options, command: Command) => answer(id, choice, options, command));
  }
}
