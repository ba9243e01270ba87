import { type Command, Option } from "commander";
import { connect } from "../client/connect";
import { timeInWords } from "../client/wording";
import { describeItem, type ItemDetail } from "../client/workday-wording";
import { MusterError } from "../common/errors";
import { harmless, oneLine, plural } from "../common/text";
import type { Api } from "../daemon/api-types";
import { write } from "../host/output";
import { wholeNumber } from "./input";
import { dryRunOption } from "./options";
import { print, table, wantsJson } from "./output";
import { requireConsent } from "./questions";
import { days } from "./trash-commands";

type Filter = Parameters<Api["ledger"]["list"]>[0];

const ledger = async () => (await connect()).api.ledger;
const exportPage = 1000;

const addFilters = (command: Command) =>
  command
    .argument("[words...]", "search their ids, titles and texts")
    .option("-k, --kind <kind>", "only those of this kind, such as review, pr or task")
    .option("-s, --state <state>", "only those in this state");

/** Other people's words must not become links, images or tags. */
const inert = (text: string) =>
  harmless(text).replace(/[!-/:-@[-`{-~]/g, (mark) => (/[,;?'"/%]/.test(mark) ? mark : `\\${mark}`));

const code = (id: string) => `\`${oneLine(id, 2000).replaceAll("`", "'")}\``;

function asMarkdown({ id, title, state, url, text, links, history }: ItemDetail): string {
  const address = url && /^https?:/.test(url) ? `<${url.replace(/[<>\s]/g, encodeURIComponent)}>` : undefined;
  const facts = [`${code(id)}, ${state}`, address, ...links.map(({ type, item }) => `${type} ${code(item)}`)];
  const past = history.map(
    ({ at, by, what, detail }) =>
      `${at} ${inert(by)}: ${what}${detail && `. ${inert(detail).replaceAll("\n", "\n  ")}`}`,
  );
  const list = (lines: (string | undefined)[]) => lines.flatMap((line) => (line ? `- ${line}` : [])).join("\n");
  return `${[`## ${inert(title)}`, list(facts), text && inert(text).replace(/^/gm, "> "), `History:\n\n${list(past)}`].filter(Boolean).join("\n\n")}\n\n`;
}

async function exportAll(
  words: string[],
  { format, open, ...filter }: Filter & { format: string; open?: boolean },
  command: Command,
) {
  const api = await ledger();
  const isJson = format === "json" || wantsJson(command);
  const page = (before?: string) =>
    api.export({ ...filter, all: !open, search: words.join(" "), limit: exportPage, before });
  let items = await page();
  write(isJson ? "[" : "# Ledger\n\n");
  for (let separator = ""; items.length > 0; separator = ",\n") {
    write(isJson ? separator + items.map((item) => JSON.stringify(item)).join(",\n") : items.map(asMarkdown).join(""));
    items = await page(items.at(-1)?.id);
  }
  if (isJson) write("]\n");
}

export function addLedgerCommands(program: Command): void {
  const group = program.command("ledger").description("your reviews, pull requests, mentions, tasks and tickets");

  addFilters(group.command("ls", { isDefault: true }).alias("search").description("list the open items, newest first"))
    .option("--all", "finished ones too")
    .option("--limit <count>", "at most this many (default: 50)", wholeNumber)
    .option("--before <id>", "the page after this item")
    .action(async (words: string[], filter: Filter, command: Command) => {
      const items = await (await ledger()).list({ ...filter, search: words.join(" ") });
      const rows = items.map(({ id, state, title, session, movedAt }) => [
        id,
        state,
        oneLine(title, 70),
        session ?? "",
        timeInWords(movedAt),
      ]);
      const more = items.length === (filter.limit ?? 50) ? `\n\nFor more, add --before '${items.at(-1)?.id}'.` : "";
      print(command, items, () =>
        rows.length > 0 ? table([["ID", "STATE", "TITLE", "HELD BY", "SINCE"], ...rows]) + more : "No items.",
      );
    });

  group
    .command("show")
    .description("print an item, with its links and history")
    .argument("<id>")
    .action(async (item: string, _options, command: Command) => {
      const shown = await (await ledger()).show({ item });
      print(command, shown, () => [shown.title, ...describeItem(shown)].join("\n"));
    });

  group
    .command("add")
    .description("add an item")
    .argument("<kind>", "such as task, outreach or workstream")
    .argument("<title>")
    .option("--text <text>", "more about it")
    .option("--url <address>")
    .option("--key <key>", "the end of its id; adding the same again only updates it")
    .option("--from <id>", "the item that it arose from")
    .action(async (kind: string, title: string, options, command: Command) => {
      const item = await (await ledger()).add({ ...options, kind, title });
      const others = item.siblings.map(({ id, state }) => `${id} (${state})`).join(", ");
      const hint = others && ` The same item also led to ${others}. If that is the same work, drop this one.`;
      print(command, item, () => `${item.id} is ${item.state}.${hint}`);
    });

  group
    .command("move")
    .description("put an item in another state")
    .argument("<id>")
    .argument("<state>")
    .option("--note <text>", "why, for its history")
    .option("--force", "finish it even though it is blocked")
    .option(...dryRunOption)
    .action(async (item: string, state: string, options, command: Command) => {
      const moved = await (await ledger()).move({ ...options, item, state });
      print(command, moved, () => `${moved.id} ${options.dryRun ? "would be" : "is"} ${moved.state}.`);
    });

  group
    .command("link")
    .description("link two items")
    .argument("<id>")
    .argument("<type>", "part-of, blocked-by, spawned-from, duplicate-of, tracks or relates-to")
    .argument("<other>")
    .option("--remove", "take the link away")
    .action(async (item: string, type: string, other: string, options, command: Command) => {
      const linked = await (await ledger()).link({ ...options, item, type, other });
      print(command, linked, () => `${linked.id} ${options.remove ? "is no longer" : "is"} linked: ${type} ${other}.`);
    });

  addFilters(group.command("export").description("print every item, with its history"))
    .option("--open", "only the open ones")
    .addOption(
      new Option("--format <format>", "markdown (the default) or json")
        .choices(["markdown", "md", "json"])
        .default("markdown"),
    )
    .action(exportAll);

  group
    .command("prune")
    .description("delete the items that were finished long ago, with their history")
    .option("--older-than <days>", "finished more than this many days ago (default: 30)", days)
    .option(...dryRunOption)
    .action(async ({ olderThan, dryRun }, command: Command) => {
      const api = await ledger();
      let pruned = await api.prune({ olderThan, dryRun: true });
      if (pruned.count > 0 && !dryRun) {
        await requireConsent(command, `Delete ${plural(pruned.count, "finished item")} for good?`);
        pruned = await api.prune({ olderThan });
      }
      print(command, pruned, () => `${dryRun ? "Would delete" : "Deleted"} ${plural(pruned.count, "item")}.`);
    });

  group
    .command("sync")
    .description("read every source now")
    .action(async (_options, command: Command) => {
      const sources = await (await ledger()).sync();
      print(
        command,
        sources,
        () =>
          table(sources.map(({ name, problem }) => [name, problem ?? "read"])) ||
          "There are no sources. Add a repository, or set a token.",
      );
      if (sources.some(({ problem }) => problem))
        throw new MusterError("Some sources could not be read. Nothing is lost: they go on from where they were.");
    });
}
