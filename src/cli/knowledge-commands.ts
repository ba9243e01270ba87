import type { Command } from "commander";
import { connect } from "../client/connect";
import { MusterError } from "../common/errors";
import { dayOf } from "../common/periods";
import { harmless, plural } from "../common/text";
import { findPaths } from "../config/paths";
import type { Api } from "../daemon/api-types";
import { write } from "../host/output";
import { collect } from "./input";
import { dryRunOption } from "./options";
import { print, table, wantsJson } from "./output";
import { answered, canAsk, requireConsent } from "./questions";

type Fact = Awaited<ReturnType<Api["knowledge"]["search"]>>[number];

const knowledge = async () => (await connect()).api.knowledge;
const asOfOption = ["--as-of <date>", "what was true on that day, such as 2027-01-31"] as const;
const day = (at: string) => dayOf(Date.parse(at));

const factTable = (facts: Fact[]) =>
  table([
    ["ID", "FACT", "TRUE", "SOURCE"],
    ...facts.map(({ id, subject, predicate, value, state, since, until, authority, source }) => [
      id,
      `${subject} ${predicate}: ${value}`,
      state === "confirmed" ? `from ${day(since)}${until ? ` to ${day(until)}` : ""}` : state,
      `${authority}: ${source}`,
    ]),
  ]);

async function review(given: { confirm?: string[]; reject?: string[] }, command: Command): Promise<void> {
  const api = await knowledge();
  if (given.confirm || given.reject) {
    const facts = await api.review(given);
    return print(command, facts, () => factTable(facts));
  }
  const pending = await api.pending();
  if (pending.length === 0 || !canAsk(command))
    return print(command, pending, () =>
      pending.length > 0
        ? `${factTable(pending)}\n\nAnswer with --confirm ID and --reject ID.`
        : "No fact waits for review.",
    );
  const { select } = await import("@clack/prompts");
  for (const { id, subject, predicate, value, source, by } of pending) {
    const options = ["later", "confirm", "reject"].map((value) => ({ value }));
    const verdict = await answered(
      select({ message: harmless(`${subject} ${predicate}: ${value}\n   From ${source}, added by ${by}`), options }),
    );
    if (verdict !== "later") await api.review({ [verdict]: [id] });
  }
}

async function forget(
  person: string,
  { alias = [], dryRun }: { alias?: string[]; dryRun?: boolean },
  command: Command,
): Promise<void> {
  const [paths, hold] = [findPaths(), await import("../install/hold")];
  await hold.requireUser(paths, "forget someone");
  const known = await (await knowledge()).show({ entity: person, history: true }).catch((error) => {
    if (!error.message.startsWith("Nothing is known")) throw error;
  });
  if (known && !known.entity.startsWith("person/"))
    throw new MusterError(`${known.entity} is not a person. End a fact with \`muster kg review --reject\`.`);
  const wanted = [...(known?.aliases ?? [person.replace(/^person\//i, "")]), ...alias];
  const short = wanted.find((name) => (name.match(/[\p{L}\p{N}]/gu) ?? []).length < 2);
  if (short !== undefined)
    throw new MusterError(`"${short}" is too short to be told from other words. Give a whole name.`, "usage");
  const { foresee, forget: erase } = await import("../install/forget");
  const { own: names, shared, facts } = foresee(paths, known?.entity, wanted);
  const kept = shared.map(({ name, entity }) => `"${name}" stays, as it also names ${entity}.`);
  if (names.length === 0) throw new MusterError(`${kept.join(" ")} Give a name that is theirs alone, with --alias.`);
  const plan = [
    `This deletes ${plural(facts, "fact")}, and erases ${names.map((name) => `"${name}"`).join(", ")} from the event log, the ledger, messages, the search index, learnt notes, the logs, the backups and the store's free pages.`,
    ...kept,
    "A part of a name, such as a surname, is erased only if you add it with --alias. A backup that is damaged is deleted.",
    "It cannot be undone, and Muster will not learn those names again. The agents' own transcripts are not touched.",
  ].join("\n");
  if (dryRun) return print(command, { names, plan }, () => plan);
  if (!wantsJson(command)) write(`${harmless(plan)}\n\n`);
  await requireConsent(command, "Forget them?");
  hold.lockUpkeep(paths);
  const tally = await hold.withDaemonHeld(paths, () => erase(paths, names));
  await connect(paths);
  const left = Object.entries(tally.left).map(([place, count]) => `  ${place} (${count})`);
  const rest =
    left.length > 0
      ? `\nThe name still stands in paths, branches, settings or files that are in use. Change those, and run this again:\n${left.join("\n")}`
      : "";
  print(
    command,
    tally,
    () =>
      `Erased it in ${plural(
        Object.values(tally.erased).reduce((sum, count) => sum + count, 0),
        "place",
      )}.${rest}`,
  );
}

export function addKnowledgeCommands(program: Command): void {
  const group = program.command("kg").description("keep facts about people, teams and systems, for agents' briefs");

  group
    .command("add")
    .description("add a fact, or only an entity and its aliases")
    .argument("<entity>", "TYPE/NAME, such as service/billing; or an alias")
    .argument("[predicate]", "such as owner or depends-on")
    .argument("[value]", "text, or another entity")
    .option("--alias <name>", "another name for the entity; may be repeated", collect)
    .option("--source <text>", "where it comes from")
    .option("--authority <who>", "user or observed; or stakeholder or inferred, which wait for review")
    .option("--since <date>", "when it became true (default: now)")
    .option("--supersedes <id>", "the fact that it ends")
    .action(
      async (
        entity: string,
        predicate: string | undefined,
        value: string | undefined,
        { alias, ...options },
        command: Command,
      ) => {
        const added = await (await knowledge()).add({ ...options, entity, predicate, value, aliases: alias });
        print(command, added, () =>
          added.fact
            ? `${added.fact.id} is ${added.fact.state === "pending" ? "waiting for review" : added.fact.state}.`
            : `${added.entity} is known as ${added.aliases.join(", ")}.`,
        );
      },
    );

  group
    .command("show")
    .description("what is known of an entity")
    .argument("<entity>")
    .option(...asOfOption)
    .option("--history", "also what has ended, waits or was rejected")
    .action(async (entity: string, options, command: Command) => {
      const found = await (await knowledge()).show({ ...options, entity });
      print(
        command,
        found,
        () =>
          `${found.entity} (${found.aliases.join(", ")})\n\n${found.facts.length > 0 ? factTable(found.facts) : "Nothing is confirmed."}`,
      );
    });

  group
    .command("search")
    .description("find confirmed facts; without words, the newest")
    .argument("[words...]")
    .option(...asOfOption)
    .action(async (words: string[], { asOf }, command: Command) => {
      const facts = await (await knowledge()).search({ words: words.join(" "), asOf });
      print(command, facts, () => (facts.length > 0 ? factTable(facts) : "No confirmed fact has that."));
    });

  group
    .command("review")
    .description("confirm or reject the facts that wait")
    .option("--confirm <id>", "may be repeated", collect)
    .option("--reject <id>", "may be repeated; a confirmed fact ends now", collect)
    .action(review);

  group
    .command("lint")
    .description("find contradictions, clashing aliases, orphans and stale facts")
    .action(async (_options, command: Command) => {
      const problems = await (await knowledge()).lint();
      print(command, problems, () => table(problems.map(({ kind, text }) => [kind, text])) || "Nothing is amiss.");
    });

  group
    .command("forget")
    .description("erase a person from all that Muster stores, for good")
    .argument("<person>", "an entity, an alias, or any name")
    .option("--alias <name>", "another name or handle to erase; may be repeated", collect)
    .option(...dryRunOption)
    .action(forget);
}
