import { type Command, Option } from "commander";
import { connect } from "../client/connect";
import { timeInWords } from "../client/wording";
import { MusterError } from "../common/errors";
import { oneLine, sentence } from "../common/text";
import type { Api } from "../daemon/api-types";
import { messageText } from "./input";
import { addLaunchOptions, dryRunOption, type LaunchOptions } from "./options";
import { print, table } from "./output";
import { repoWish } from "./repo-commands";

type Job = Awaited<ReturnType<Api["jobs"]["add"]>>;
type Options = LaunchOptions & {
  cron: string;
  tz?: string;
  gate?: string;
  overlap?: string;
  repo?: string;
  session?: string;
  agent?: string;
  dryRun?: boolean;
};

const jobs = async () => (await connect()).api.jobs;
const targetOf = ({ session, repo, agent }: Job) => (session ? `the session "${session}"` : `${agent} in ${repo}`);
const scheduleOf = ({ cron, zone }: Job) => (zone ? `${cron} (${zone})` : cron);
const nextOf = ({ next, zone }: Job) => next.map((at) => timeInWords(at, zone ?? undefined));

function printWithRuns(command: Command, done: string, job: Job): void {
  const heading = `${done} "${job.name}", for ${targetOf(job)}. ${job.isPaused ? "It is paused." : "Its next runs:"}`;
  print(command, job, () => [heading, ...nextOf(job)].join("\n  "));
}

async function add(
  name: string,
  words: string,
  { tz: zone, repo, session, option, ...options }: Options,
  command: Command,
) {
  const target = session === undefined ? { repo: repoWish(repo) } : { session };
  const job = await (await jobs()).add({
    ...options,
    name,
    prompt: await messageText(words),
    zone,
    target,
    options: option,
  });
  printWithRuns(command, options.dryRun ? "Would add" : "Added", job);
}

async function edit(
  job: string,
  { tz: zone, prompt: words, ...options }: Partial<Options> & { name?: string; prompt?: string },
  command: Command,
): Promise<void> {
  if ([zone, words, options.name, options.cron, options.gate, options.overlap].every((given) => given === undefined))
    throw new MusterError("Say what to change. `muster job edit --help` lists the options.", "usage");
  const edited = await (await jobs()).edit({ ...options, job, zone, prompt: words && (await messageText(words)) });
  printWithRuns(command, options.dryRun ? "Would change" : "Changed", edited);
}

async function show(name: string, _options: unknown, command: Command): Promise<void> {
  const job = await (await jobs()).show({ job: name });
  const facts = [
    ["Schedule", scheduleOf(job)],
    ["Next", nextOf(job).join("; ") || "paused"],
    ["Target", targetOf(job)],
    ["Gate", oneLine(job.gate ?? "none", 1000)],
    ["Overlap", job.overlap],
    ["Prompt", oneLine(job.prompt, 1000)],
  ];
  const runs = job.runs.map(({ at, outcome, detail }) => [timeInWords(at), outcome, detail]);
  print(command, job, () => `${table(facts)}\n\n${table(runs) || "It has not run yet."}`);
}

export function addJobCommands(program: Command): void {
  const group = program.command("job").description("run tasks, or send messages, on a schedule");
  const onJob = (name: string, description: string) => group.command(name).description(description).argument("<name>");

  group
    .command("ls", { isDefault: true })
    .description("list the jobs, with their next and last runs")
    .action(async (_options, command: Command) => {
      const all = await (await jobs()).list();
      const rows = all.map((job) => {
        const last = job.runs.at(-1);
        return [
          job.name,
          scheduleOf(job),
          targetOf(job),
          nextOf(job)[0] ?? "paused",
          last ? oneLine([last.outcome, last.detail].filter(Boolean).join(": "), 80) : "",
        ];
      });
      print(command, all, () =>
        rows.length > 0
          ? table([["NAME", "SCHEDULE", "TARGET", "NEXT", "LAST"], ...rows])
          : "No jobs yet. Add one with `muster job add`.",
      );
    });

  const adding = onJob("add", "add a job; each run is a task, unless --session is given")
    .argument("<prompt>", "or - to read it from standard input")
    .requiredOption("--cron <schedule>", 'five fields, such as "0 9 * * mon-fri", or @hourly, @daily, @weekly')
    .option("--tz <zone>", "such as Europe/Paris (default: this machine's)")
    .option("--gate <command>", "runs first: exit 0 to go ahead, 1 for no work")
    .option("--overlap <rule>", "if the last run is still there: skip (default), replace or allow")
    .option("-r, --repo <repo>", "its name or folder (default: here)")
    .option("-a, --agent <agent>", "the agent to run");
  addLaunchOptions(adding)
    .addOption(
      new Option("-s, --session <name>", "send the prompt to this session instead").conflicts([
        "repo",
        "agent",
        "model",
        "effort",
        "option",
        "env",
        "autoApprove",
      ]),
    )
    .option(...dryRunOption)
    .action(add);

  onJob("edit", "change it, and keep its past runs")
    .option("--name <name>", "its new name")
    .option("--prompt <prompt>", "or - to read it from standard input")
    .option("--cron <schedule>", "as for add")
    .option("--tz <zone>", 'or "" for this machine\'s')
    .option("--gate <command>", 'or "" for none')
    .option("--overlap <rule>", "skip, replace or allow")
    .option(...dryRunOption)
    .action(edit);

  onJob("show", "print a job and its last runs").action(show);

  onJob("run", "run it now; its gate and overlap rule still count")
    .option(...dryRunOption)
    .action(async (job: string, { dryRun }: Options, command: Command) => {
      const run = await (await jobs()).run({ job, dryRun });
      if (run.outcome === "failed") throw new MusterError(sentence(`"${run.name}" failed: ${run.detail}`));
      print(command, run, () =>
        dryRun ? `Would run "${run.name}".` : `"${run.name}": ${[run.outcome, run.detail].filter(Boolean).join(", ")}.`,
      );
    });

  for (const [verb, done, description] of [
    ["pause", "Paused", "keep it from running"],
    ["resume", "Resumed", "let it run again, from now on"],
    ["rm", "Removed", "remove it; sessions that it started stay"],
  ] as const) {
    onJob(verb, description)
      .option(...dryRunOption)
      .action(async (name: string, { dryRun }: Options, command: Command) => {
        const api = await jobs();
        const job = await (verb === "rm"
          ? api.remove({ job: name, dryRun })
          : api.pause({ job: name, isPaused: verb === "pause", dryRun }));
        print(command, job, () => `${dryRun ? `Would ${verb.replace("rm", "remove")}` : done} "${job.name}".`);
      });
  }
}
