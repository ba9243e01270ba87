import { type Command, Option } from "commander";
import { connect } from "../client/connect";
import {
  groupingNames,
  impactCells,
  impactColumns,
  impactFacts,
  paceFacts,
  scanHistory,
} from "../client/impact-wording";
import { shortPath, timeInWords } from "../client/wording";
import { MusterError } from "../common/errors";
import { type Grouping, groupings } from "../common/periods";
import { oneLine, plural } from "../common/text";
import { write } from "../host/output";
import { wholeNumber } from "./input";
import { dryRunOption } from "./options";
import { print, quoted, table, warn } from "./output";
import { canAsk } from "./questions";

async function upToDate() {
  const { api } = await connect();
  const show = (line: string) => process.stderr.isTTY && write(`\r\x1b[K${line}`, 2);
  const unread = await scanHistory(api, show).finally(() => show(""));
  if (unread.length > 0) warn(`${plural(unread.length, "transcript")} could not be read, such as ${unread[0]}.`);
  return api.history;
}

async function search(
  words: string[],
  { limit, open }: { limit?: number; open?: string },
  command: Command,
): Promise<void> {
  if (!open && words.length === 0) throw new MusterError("Give some words to search for.", "usage");
  const history = await upToDate();
  // The shell has taken the quotes off a phrase.
  const query = words.map((word) => (/\s/.test(word) && !word.includes('"') ? `"${word}"` : word)).join(" ");
  const hits = words.length > 0 ? await history.search({ words: query, limit }) : [];
  if (open) {
    const conversation = /^\d{1,3}$/.test(open) ? hits[Number(open) - 1]?.conversation : open;
    if (!conversation)
      throw new MusterError(`There is no hit ${open}. Give the same words, and a number from the list.`);
    const session = await history.open({ conversation });
    if (!canAsk(command)) return print(command, session, () => `It is in the session "${session.name}".`);
    return (await import("./open-tui")).openTui(session.id);
  }
  const blocks = hits.map(({ at, agent, session, dir, by, before, match, after }, index) => {
    const where = [session && `"${session}"`, agent, dir && shortPath(dir), timeInWords(at)]
      .filter(Boolean)
      .join(" · ");
    return `${index + 1}. ${where}\n${quoted(oneLine(`${by}: ${before}«${match}»${after}`, 400))}`;
  });
  print(command, hits, () =>
    hits.length > 0
      ? `${blocks.join("\n\n")}\n\nAdd --open NUMBER to go to one, or resume it.`
      : "No conversation has that.",
  );
}

async function impact(
  { days, by, csv }: { days?: number; by: Grouping; csv?: boolean },
  command: Command,
): Promise<void> {
  const history = await upToDate();
  if (csv) return write(await history.csv({ days, by }));
  const [found, pace] = await Promise.all([history.impact({ days }), history.pace({ days })]);
  const rows = found.by[by].map((row) => [oneLine(row.name, 50), ...impactCells(row)]);
  const heading = [groupingNames[by], ...impactColumns].map((title) => title.toUpperCase());
  print(command, { ...found, pace }, () =>
    [
      `Since ${timeInWords(found.since).slice(0, -6)}`,
      table([...impactFacts(found), ...(pace ? paceFacts(pace) : [])]),
      rows.length > 0
        ? table([heading, ...rows])
        : by === "pr"
          ? "None of it was for a merged pull request."
          : "Nothing was spent.",
    ].join("\n\n"),
  );
}

function addLearning(program: Command): void {
  const group = program.command("learn").description("find what went wrong today, and propose one line against each");
  const learning = async () => (await connect()).api.learning;

  group
    .command("run", { isDefault: true })
    .description("make one call of a model, under the cost cap (the default)")
    .option("--hours <count>", "how far back to look (default: 24)", wholeNumber)
    .option("--dry-run", "print all that the model would be sent, and send nothing")
    .action(async ({ hours, dryRun }, command: Command) => {
      const api = await learning();
      const digest = dryRun && (await api.digest({ hours }));
      if (digest) return print(command, { digest }, () => digest);
      const run = await api.run({ hours });
      print(command, run, () =>
        [
          run.cost === null && run.proposed.length === 0
            ? "Muster's sessions did nothing in that time to learn from."
            : `${plural(run.proposed.length, "proposal")}${run.proposed.length > 0 ? ", in `muster inbox`" : ""}${run.cost === null ? "" : `, for $${run.cost.toFixed(2)}`}.`,
          ...run.dropped.map((why) => `Dropped ${why}.`),
          ...run.applied.map(({ title, result }) => `Applied earlier, "${title}": ${result}.`),
        ].join("\n"),
      );
    });

  group
    .command("ls")
    .description("list the findings, and whether those that were applied have helped")
    .action(async (_options, command: Command) => {
      const all = await (await learning()).list();
      const blocks = all.findings.map(
        ({ id, state, title, file, text, result }) =>
          `${id}  ${state}: ${title}${result ? ` (${result})` : ""}\n${quoted(`${shortPath(file)}: ${text}`)}`,
      );
      print(
        command,
        all,
        () => blocks.join("\n\n") || "Nothing has been found yet. `muster learn` looks at the last day.",
      );
    });

  group
    .command("undo")
    .description("take an applied finding's line out again")
    .argument("<id>")
    .option(...dryRunOption)
    .action(async (id: string, { dryRun }, command: Command) => {
      const lesson = await (await learning()).undo({ id, dryRun });
      print(command, lesson, () => `${dryRun ? "Would take" : "Took"} its line out of ${shortPath(lesson.file)}.`);
    });
}

export function addHistoryCommands(program: Command): void {
  program
    .command("search")
    .description("search every agent's conversations, also those from outside Muster")
    .argument("[words...]", "all must be in one message; quote a phrase, and end a word with * to match its start")
    .option("--limit <count>", "how many conversations (default: 20)", wholeNumber)
    .option("--open <hit>", "go to that one's session, which is made if need be; a number, or a conversation's id")
    .action(search);

  program
    .command("impact")
    .description("what the agents cost, how long they worked and waited, and how quickly work merges")
    .option("--days <count>", "today and the days before (default: 30)", wholeNumber)
    .addOption(
      new Option("--by <grouping>", `what each row is: ${groupings.join(", ")}`).choices(groupings).default("day"),
    )
    .option("--csv", "print the rows as CSV")
    .action(impact);

  addLearning(program);
}
