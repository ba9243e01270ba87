import { resolve } from "node:path";
import type { Command } from "commander";
import { connect } from "../client/connect";
import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";
import { expandHome } from "../config/paths";
import type { Api } from "../daemon/api-types";
import { messageText, wholeNumber } from "./input";
import { dryRunOption } from "./options";
import { print, quoted, table } from "./output";

type Proposal = Awaited<ReturnType<Api["proposals"]["show"]>>;
type Wish = Parameters<Api["proposals"]["propose"]>[0];

const proposals = async () => (await connect()).api.proposals;

const describe = ({ id, state, headline, detail, outcome }: Proposal) =>
  [`${id} is ${state === "pending" ? "waiting for the user" : state}: ${headline}`, quoted(detail), outcome?.trim()]
    .filter(Boolean)
    .join("\n");

function addProposing(program: Command): void {
  const group = program
    .command("propose")
    .description("ask the user's consent to an exact action, which Muster then performs");
  const proposing = (type: Wish["type"], description: string) =>
    group
      .command(type)
      .description(description)
      .option("--reason <text>", "why, for the user")
      .action(async (...args) => {
        const command: Command = args.at(-1);
        const { dir = ".", ...options } = command.opts();
        const [to = "", text] = type === "command" ? [resolve(expandHome(dir)), ...command.args] : command.args;
        const proposal = await (await proposals()).propose({
          ...options,
          type,
          to,
          text: text && (await messageText(text)),
        });
        print(command, proposal, () => describe(proposal));
      });
  const pull = ["<pr>", "its item's id, or its address"] as const;
  const text = ["<text>", "or - to read it from standard input"] as const;
  const item = ["--item <id>", "the item that it is for"] as const;

  proposing("slack", "post a message")
    .argument("<to>", "an item, to answer in its thread; or a channel")
    .argument(...text)
    .option("--thread <ts>")
    .option(...item);
  proposing("comment", "comment on a pull request")
    .argument(...pull)
    .argument(...text);
  proposing("review", "review a pull request's present commit")
    .argument(...pull)
    .argument(...text)
    .option("--verdict <verdict>", "approve, changes or comment (default)");
  proposing("merge", "merge a pull request's present commit").argument(...pull);
  proposing("ticket", "move a ticket, or comment on it")
    .argument("<key>")
    .argument("[comment]")
    .option("--state <state>", "todo, in-progress, in-review, done or cancelled");
  proposing("command", "run a shell command as the user")
    .argument(...text)
    .option("--dir <dir>", "where (default: here)")
    .option(...item);
}

function addRules(program: Command): void {
  const group = program.command("rule").description("standing rules: consent, given ahead, to one text in one place");
  const inWords = ({ id, type, place, text, perDay }: Awaited<ReturnType<Api["proposals"]["addRule"]>>) => [
    id,
    type,
    place,
    text === null ? "Muster's own reminders" : `"${oneLine(text, 80)}"`,
    `${perDay} a day`,
  ];

  group
    .command("ls", { isDefault: true })
    .description("list them")
    .action(async (_options, command: Command) => {
      const rules = await (await proposals()).rules();
      print(
        command,
        rules,
        () => table(rules.map(inWords)) || "There are no standing rules, so every proposal waits for you.",
      );
    });

  group
    .command("add")
    .description("let one text be posted in one channel, or on your own pull requests in one repository")
    .argument("<type>", "slack or comment")
    .argument("<place>", "a channel, or a repository's name")
    .option("--text <text>", "exactly this text")
    .option("--reminders", "Muster's own reminders instead")
    .option("--per-day <count>", "at most this often (default: 3)", wholeNumber)
    .option(...dryRunOption)
    .action(
      async (
        type: "slack" | "comment",
        place: string,
        { text = null, reminders = false, ...options },
        command: Command,
      ) => {
        if (reminders === (text !== null)) throw new MusterError("Give either --text or --reminders.", "usage");
        const rule = await (await proposals()).addRule({ ...options, type, place, text });
        print(command, rule, () => `${options.dryRun ? "Would add" : "Added"} ${inWords(rule).join(", ")}.`);
      },
    );

  group
    .command("rm")
    .description("remove one")
    .argument("<id>")
    .option(...dryRunOption)
    .action(async (id: string, { dryRun }, command: Command) => {
      print(
        command,
        await (await proposals()).removeRule({ id, dryRun }),
        () => `${dryRun ? "Would remove" : "Removed"} ${id}.`,
      );
    });
}

export function addProposalCommands(program: Command): void {
  addProposing(program);
  const group = program
    .command("proposal")
    .description("see and edit proposals; `muster approve` and `muster reject` answer them");

  group
    .command("ls", { isDefault: true })
    .description("list those that wait")
    .option("--all", "the last 200 in any state, with who approved each")
    .action(async (options, command: Command) => {
      const all = await (await proposals()).list(options);
      const rows = all.map(({ id, state, by, approvedBy, headline }) => [id, state, by, approvedBy ?? "", headline]);
      print(command, all, () =>
        rows.length > 0 ? table([["ID", "STATE", "FROM", "APPROVED BY", "ACTION"], ...rows]) : "No proposals.",
      );
    });

  group
    .command("show")
    .description("print one whole, with what came of it")
    .argument("<id>")
    .action(async (id: string, _options, command: Command) => {
      const proposal = await (await proposals()).show({ id });
      print(command, proposal, () => describe(proposal));
    });

  group
    .command("edit")
    .description("change its text or verdict; it gets a new id, and waits again")
    .argument("<id>")
    .argument("[text]", "or - to read it from standard input")
    .option("--verdict <verdict>", "approve, changes or comment")
    .action(async (id: string, words: string | undefined, { verdict }, command: Command) => {
      if (words === undefined && !verdict) throw new MusterError("Give the new text, or --verdict.", "usage");
      const proposal = await (await proposals()).edit({ id, verdict, text: words && (await messageText(words)) });
      print(command, proposal, () => describe(proposal));
    });
  addRules(program);
}
