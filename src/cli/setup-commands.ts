import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { connect } from "../client/connect";
import { shortPath } from "../client/wording";
import { MusterError } from "../common/errors";
import { harmless } from "../common/text";
import { expandHome, findPaths } from "../config/paths";
import { write } from "../host/output";
import type { Step } from "../install/steps";
import type { Advice, Answers } from "../install/survey";
import { printChecks } from "./checks";
import { dryRunOption } from "./options";
import { print, table, wantsJson } from "./output";
import { answered, canAsk, requireConsent } from "./questions";

const file = (path: string) => resolve(expandHome(path));
const requireUser = async (what: string) => (await import("../install/hold")).requireUser(findPaths(), what);
const listed = (heading: string, lines: string[]) => (lines.length > 0 ? [`${heading}\n  ${lines.join("\n  ")}`] : []);

type Showing = {
  dryRun?: boolean;
  isAgreed?: boolean;
  before?: string[];
  after?: string[];
  result?: object;
  question?: string;
};

/** Shows every change, asks, and makes each group only if the one before went through. */
async function carryOut(
  command: Command,
  groups: Step[][],
  { dryRun, isAgreed, before = [], after = [], result, question = "Go on?" }: Showing,
) {
  const changes = groups.flat().map(({ what }) => what);
  const plan = [
    ...before,
    ...(changes.length > 0 ? listed(`This ${dryRun ? "would" : "will"}:`, changes) : ["There is nothing to change."]),
    ...after,
  ].join("\n\n");
  if (dryRun || changes.length === 0) return print(command, { ...result, changes, failures: [] }, () => plan);
  if (!wantsJson(command)) write(`${harmless(plan)}\n\n`);
  if (!isAgreed) await requireConsent(command, question);
  const { makeSteps } = await import("../install/steps");
  const failures: string[] = [];
  for (const steps of groups) if (failures.length === 0) failures.push(...(await makeSteps(steps)));
  print(command, { ...result, changes, failures }, () =>
    failures.length > 0 ? [...failures, "Put that right, then run this again."].join("\n") : "Done.",
  );
  if (failures.length > 0) process.exitCode = 1;
}

async function interview(advice: Advice, agents: string[]): Promise<Partial<Answers>> {
  const { confirm, multiselect, select, text } = await import("@clack/prompts");
  const asking = (key: keyof Answers, question: string) => harmless(`${question}\n   ${advice[key].why}`);
  const whether = (key: "trust" | "workday" | "skills" | "service", question: string) =>
    answered(confirm({ message: asking(key, question), initialValue: advice[key].value }));
  const typed = (key: "days" | "start" | "end", question: string) =>
    answered(text({ message: asking(key, question), initialValue: advice[key].value }));
  const choices = [...new Set([advice.default_agent.value, ...agents])].map((value) => ({ value }));
  const default_agent = await answered(
    select({ message: asking("default_agent", "Which agent should a new session run?"), options: choices }),
  );
  const options = advice.repos.value.map((value) => ({ value, label: harmless(shortPath(value)) }));
  const repos =
    options.length > 0
      ? await answered(
          multiselect({
            message: asking("repos", "Which repositories should Muster follow?"),
            options,
            initialValues: advice.repos.value,
            required: false,
          }),
        )
      : [];
  const trust = repos.length > 0 && (await whether("trust", "Should all your agents trust them?"));
  const workday = await whether("workday", "Switch on the workday: the morning run, the ledger and check-ins?");
  const hours = workday && {
    days: await typed("days", "On which days?"),
    start: await typed("start", "From when?"),
    end: await typed("end", "Until when?"),
  };
  const skills = advice.skills.value && (await whether("skills", "Install Muster's skills?"));
  return {
    default_agent,
    repos,
    trust,
    workday,
    ...hours,
    skills,
    service: advice.service.value && (await whether("service", "Install the service?")),
  };
}

type InitOptions = { recommended?: boolean; printAnswers?: boolean; answers?: string; dryRun?: boolean };

async function init(
  { recommended, printAnswers, answers: given, dryRun }: InitOptions,
  command: Command,
): Promise<void> {
  const paths = findPaths();
  await requireUser("set Muster up");
  const [{ survey }, { answersIn, initSteps }] = await Promise.all([
    import("../install/survey"),
    import("../install/init"),
  ]);
  const { advice, agents } = await survey(paths);
  const advised = Object.fromEntries(Object.entries(advice).map(([key, { value }]) => [key, value])) as Answers;
  if (printAnswers) return write(`${JSON.stringify(advised, null, 2)}\n`);
  const isAgreed = recommended || command.optsWithGlobals().yes;
  const isAsked = !given && !isAgreed && !dryRun && canAsk(command);
  const answers = { ...advised, ...(given ? answersIn(given) : isAsked ? await interview(advice, agents) : {}) };
  const inWords = (value: unknown) =>
    typeof value === "boolean"
      ? value
        ? "yes"
        : "no"
      : [value]
          .flat()
          .map((one) => shortPath(String(one)))
          .join(", ") || "none";
  const reasons = Object.entries(advice).map(([key, { value, why }]) => {
    const chosen = answers[key as keyof Answers];
    return [key, `${inWords(chosen)}. ${Bun.deepEquals(chosen, value) ? why : "It is your answer."}`];
  });
  // With nobody to ask, it only shows.
  const isShownOnly = dryRun || (!isAgreed && !given && !isAsked);
  const after =
    isShownOnly && !dryRun ? ["Run `muster init` in a terminal to choose, or add --recommended to take this."] : [];
  await carryOut(command, [await initSteps(paths, answers)], {
    dryRun: isShownOnly,
    isAgreed,
    before: isAsked ? [] : [table(reasons)],
    after,
    result: { answers },
  });
}

async function uninstall({ dryRun, purge }: Record<string, boolean>, command: Command): Promise<void> {
  await requireUser("uninstall Muster");
  const { first, last, stays, isProgramKept } = await (await import("../install/uninstall")).planUninstall(
    findPaths(),
    { purge },
  );
  const after = [
    ...listed("It keeps:", stays),
    `Your repositories, branches and conversations are not touched.${isProgramKept ? " Nor is the program, which is a checkout, npm's, or in use for another state folder." : ""}`,
  ];
  const question = purge ? "Uninstall Muster, and delete its store, backups and config for good?" : "Uninstall Muster?";
  await carryOut(command, [first, last], { dryRun, after, result: { stays }, question });
}

export function addSetupCommands(program: Command): void {
  program
    .command("preflight")
    .description("list all that Muster needs and this machine lacks; changes nothing")
    .action(async (_options, command: Command) =>
      printChecks(command, await (await import("../install/preflight")).preflight(findPaths())),
    );

  program
    .command("doctor")
    .description("check the machine, the daemon, the service, the store, logins, trust, tokens and the last update")
    .action(async (_options, command: Command) =>
      printChecks(command, await (await import("../install/doctor")).doctor(findPaths())),
    );

  program
    .command("init")
    .description("recommend a setup from what this machine shows, and make it")
    .option("--recommended", "take the recommendations, without a question")
    .addOption(
      new Option("--print-answers", "print them as a file for --answers").conflicts(["recommended", "answers"]),
    )
    .option("--answers <file>", "take these answers, and the recommendations for the rest", file)
    .option(...dryRunOption)
    .action(init);

  program
    .command("import")
    .description("bring over the settings of bosun and trierarch")
    .argument("[paths...]", "their files or folders (default: the usual places)")
    .option(...dryRunOption)
    .action(async (given: string[], { dryRun }, command: Command) => {
      await requireUser("import settings");
      const { sources, steps, unmapped } = await (await import("../install/import")).planImport(
        findPaths(),
        given.map(file),
      );
      await carryOut(command, [steps], {
        dryRun,
        before: listed("From:", sources),
        after: listed("Not brought over:", unmapped),
        result: { sources, unmapped },
      });
    });

  program
    .command("uninstall")
    .description("stop every session, take back what Muster changed, and delete the program; data and worktrees stay")
    .option("--purge", "delete the store, the backups and the config too; worktrees and the trash's files still stay")
    .option(...dryRunOption)
    .action(uninstall);

  program
    .command("bug-report")
    .description("write a report for you to read and then share; nothing is sent")
    .argument("[comment]", "what happened")
    .action(async (comment: string | undefined, _options, command: Command) => {
      const { api } = await connect().catch((error) => {
        throw new MusterError(`${error.message} Without a daemon, report what \`muster doctor\` prints.`);
      });
      const report = await api.support.bugReport({ comment });
      print(command, report, () => `Wrote ${report.file}\nRead it before you share it. Nothing has been sent.`);
    });
}
