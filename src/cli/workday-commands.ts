import type { Command } from "commander";
import { connect } from "../client/connect";
import { dial } from "../client/connection";
import { describeToday } from "../client/workday-wording";
import { MusterError } from "../common/errors";
import { shellJoin } from "../common/text";
import { findPaths } from "../config/paths";
import { scheduledWake } from "../host/awake";
import { replaceFile } from "../host/files";
import { messageText } from "./input";
import { dryRunOption } from "./options";
import { print, quoted, table } from "./output";
import { requireConsent } from "./questions";

const workday = async () => (await connect()).api.workday;
const optionalText = (words: string | undefined) => (words === undefined ? undefined : messageText(words));

async function delegate(
  type: string,
  item: string,
  { note, update, ...options }: Record<string, string> & { dryRun?: boolean },
  command: Command,
) {
  const result = await (await workday()).delegate({
    ...options,
    type,
    item,
    note: await optionalText(note),
    update: await optionalText(update),
  });
  const { session, proposal, may } = result;
  const outcome = proposal
    ? `It waits for the user's consent, as ${proposal}.`
    : session
      ? `"${session}" has ${may ? result.item : "the addition"}.`
      : "Nothing was started.";
  print(command, result, () => `${outcome}${may ? ` It may: ${may.join(", ")}.` : ""}`);
}

async function wake({ run }: { run?: boolean }, command: Command): Promise<void> {
  const argv = await (await workday()).wakeLine();
  if (!run)
    return print(
      command,
      { argv },
      () => `This wakes the machine for the morning run. Run it yourself, or add --run:\n\n  ${shellJoin(argv)}`,
    );
  await requireConsent(command, `Run ${shellJoin(argv)}?`);
  if (!Bun.which(argv[0] ?? "") || (await Bun.spawn(argv, { stdio: ["inherit", "inherit", "inherit"] }).exited) !== 0)
    throw new MusterError(`That failed. Run it yourself to see why: ${shellJoin(argv)}`);
  replaceFile(findPaths().wakeRecord, JSON.stringify({ schedule: await scheduledWake() }));
  print(command, { argv }, () => "The machine will wake for the morning run.");
}

/** It never starts a daemon, since a dead one is what it looks for. */
async function watchdog({ dryRun }: { dryRun?: boolean }, command: Command): Promise<void> {
  const paths = findPaths();
  const connection = await dial(paths.socket).catch(() => null);
  const { watchDaemon } = await import("../daemon/watch");
  const outside = await watchDaemon(paths, connection ? "answering" : connection === null ? "silent" : "absent", {
    dryRun,
  });
  const { findings, failures } = connection ? await connection.api.workday.watchdog({ dryRun }) : outside;
  const allWell = connection ? "All is well." : "The daemon has been stopped, so there is nothing to watch.";
  print(
    command,
    { findings, failures },
    () => [...findings.map(({ text }) => text), ...failures].join("\n") || allWell,
  );
}

export function addWorkdayCommands(program: Command): void {
  program
    .command("status")
    .description("what needs you, what is in flight, what got done, and a stand-up draft")
    .argument("[workstream]", "only what is part of this one")
    .action(async (workstream: string | undefined, _options, command: Command) => {
      const today = await (await workday()).status({ workstream });
      print(command, today, () =>
        describeToday(today)
          .map(([heading, lines]) => [heading, ...lines].join("\n  "))
          .join("\n\n"),
      );
    });

  program
    .command("delegate")
    .description("give a ledger item to an agent, which is held to what that type of task may do")
    .argument("<type>", "review, fix-my-pr, investigate, new-work, or one of your own")
    .argument("<item>")
    .option("-r, --repo <name>", "for an item that is not a pull request")
    .option("-s, --session <name>", "this session, rather than a new one")
    .option("-a, --agent <agent>", "the agent of the new session")
    .option("--note <text>", "more for its brief")
    .option("--update <text>", "add to the brief of whoever holds it")
    .option(...dryRunOption)
    .action(delegate);

  program
    .command("report")
    .description("end a delegated task")
    .argument("<item>")
    .argument("<summary>", "one line")
    .option("--details <text>", "or - to read them from standard input")
    .option("--verdict <verdict>", "approve, changes or comment; makes the details a proposed review")
    .action(async (item: string, summary: string, { details, verdict }, command: Command) => {
      const result = await (await workday()).report({ item, summary, verdict, details: await optionalText(details) });
      print(
        command,
        result,
        () =>
          `Reported on ${result.item}.${result.proposal ? ` The review waits for the user, as ${result.proposal}.` : ""}`,
      );
    });

  program
    .command("morning")
    .description("do the morning run now")
    .option(...dryRunOption)
    .action(async (options, command: Command) => {
      if (!options.dryRun && process.stderr.isTTY) console.error("Waiting for the network, and running each step ...");
      const steps = await (await workday()).morning(options);
      print(command, steps, () =>
        table(steps.map(({ step, isOk, text }) => [isOk ? "" : "FAILED", step, text])).replace(/^ {2}(?=\S)/gm, ""),
      );
      if (steps.some(({ isOk }) => !isOk)) process.exitCode = 1;
    });

  program
    .command("wake")
    .description("show the privileged line that wakes this machine for the morning run")
    .option("--run", "and run it")
    .action(wake);

  program
    .command("chores")
    .description("have the orchestrator check in now")
    .option("--rehearse", "on a copy of the ledger, from which nothing goes out")
    .option("--rehearsed", "print what the rehearsal has done")
    .option(...dryRunOption)
    .action(async ({ rehearsed, ...options }, command: Command) => {
      const api = await workday();
      if (rehearsed) {
        const { changes, proposals } = await api.rehearsed();
        const lines = [
          ...changes.map(({ item, what }) => `${item}: ${what}`),
          ...proposals.map(({ headline, text }) => `Proposed: ${headline}\n${quoted(text)}`),
        ];
        return print(command, { changes, proposals }, () => lines.join("\n") || "It has done nothing yet.");
      }
      const sent = await api.chores(options);
      const next = options.rehearse ? " `muster chores --rehearsed` shows what it does." : "";
      print(command, sent, () =>
        options.dryRun ? `Would tell "${sent.session}":\n\n${sent.text}` : `"${sent.session}" has been told.${next}`,
      );
    });

  program
    .command("watchdog")
    .description("look for trouble now, and alert; also notices that the daemon has died")
    .option(...dryRunOption)
    .action(watchdog);
}
