import type { Command } from "commander";
import { connect } from "../client/connect";
import { shortPath } from "../client/wording";
import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";
import { collect, messageText } from "./input";
import { addLaunchOptions, dryRunOption, type LaunchOptions } from "./options";
import { print, table, warn } from "./output";
import { canAsk } from "./questions";
import { repoWish } from "./repo-commands";

type Options = LaunchOptions & {
  repo?: string[];
  agent?: string[];
  issue?: string;
  pick?: boolean;
  pr?: string;
  name?: string;
  branch?: string;
  dryRun?: boolean;
};

const searchIssues = async (repo: string | undefined, words: string) =>
  (await connect()).api.tasks.issues({ repo: repoWish(repo), words });

async function pickIssue(repo: string | undefined, words: string, command: Command): Promise<string> {
  if (!canAsk(command))
    throw new MusterError("--pick needs a terminal. Find one with `muster issues`, and give it with --issue.", "usage");
  const issues = await searchIssues(repo, words);
  if (issues.length === 0) throw new MusterError("No open issue matches. Try other words.");
  const { autocomplete } = await import("@clack/prompts");
  const options = issues.map(({ key, title }) => ({ value: key, label: oneLine(`${key} ${title}`, 100) }));
  const key = await autocomplete({ message: "Which issue?", options, maxItems: 12 });
  if (typeof key !== "string") throw new MusterError("No task was started.");
  return key;
}

async function start(
  words: string[],
  { repo, agent, option, pick, ...options }: Options,
  command: Command,
): Promise<void> {
  const text = await messageText(words.join(" "));
  const subject = pick ? { issue: await pickIssue(repo?.[0], text, command) } : { prompt: text };
  const repos = (repo ?? [undefined]).map(repoWish);
  const { started, failures, warnings } = await (await connect()).api.tasks.start({
    ...options,
    ...subject,
    repos,
    agents: agent,
    options: option,
  });
  const lines = started.map(
    ({ name, agent, dir, branch }) =>
      `${options.dryRun ? "Would start" : "Started"} "${name}" (${agent}) in ${shortPath(dir)}, on the branch ${branch}.`,
  );
  const opening = options.pr ? "" : " and opens a draft pull request";
  const promise = warnings.length > 0 ? [] : [`Once it has a commit, Muster pushes that branch${opening}.`];
  if (started.length > 0) print(command, started, () => [...lines, ...promise].join("\n"));
  for (const warning of warnings) warn(warning);
  if (failures.length > 0) throw new MusterError(failures.join("\n"));
}

export function addTaskCommands(program: Command): void {
  const task = program
    .command("task")
    .description("start an agent in a new worktree, and see its branch through to a merged pull request")
    .argument("[words...]", "what to do, or - to read it from standard input")
    .option("-r, --repo <repo>", "its name or folder (default: here); may be repeated", collect)
    .option("-a, --agent <agent>", "may be repeated, for one session each", collect)
    .option("-i, --issue <issue>", "work on this issue: 12, ENG-12 or its address")
    .option("--pick", "choose the issue from those that match the words")
    .option("--pr <pr>", "go on with this open pull request, on its branch: 12 or its address")
    .option("-n, --name <name>", "the session's name")
    .option("-b, --branch <branch>", "the new branch's name");
  addLaunchOptions(task)
    .option(...dryRunOption)
    .action(start);

  program
    .command("issues")
    .description("search a repository's open issues")
    .argument("[words...]")
    .option("-r, --repo <repo>", "its name or folder (default: here)")
    .action(async (words: string[], { repo }: { repo?: string }, command: Command) => {
      const issues = await searchIssues(repo, words.join(" "));
      const rows = issues.map(({ key, title }) => [key, oneLine(title, 100)]);
      print(command, issues, () =>
        rows.length > 0 ? `${table(rows)}\n\nStart on one with \`muster task --issue KEY\`.` : "No open issue matches.",
      );
    });

  const skills = program.command("skills").description("the skills that teach agents to work under Muster");
  for (const [verb, description] of [
    ["ls", "list them, for each installed agent"],
    ["install", "put them in the agents' own folders, and keep them up to date"],
    ["remove", "take them out again, but for any that you have edited"],
  ] as const) {
    const subcommand = skills.command(verb, { isDefault: verb === "ls" }).description(description);
    if (verb !== "ls") subcommand.option(...dryRunOption);
    subcommand.action(async ({ dryRun }: Options, command: Command) => {
      const { api } = await connect();
      const all = await (verb === "ls"
        ? api.skills.list()
        : api.skills.choose({ isWanted: verb === "install", dryRun }));
      const rows = all.map(({ agent, state, file }) => [agent, shortPath(file), state]);
      print(command, all, () =>
        rows.length > 0 ? table(rows) + (dryRun ? `\n\nWould ${verb} these.` : "") : "No installed agent takes skills.",
      );
    });
  }
}
