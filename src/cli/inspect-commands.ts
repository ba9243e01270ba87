import { type Command, InvalidArgumentError } from "commander";
import { acrossRestarts, connect } from "../client/connect";
import { shortPath } from "../client/wording";
import { MusterError } from "../common/errors";
import { limits } from "../common/limits";
import { type Status, statuses } from "../common/status";
import { oneLine, sentence } from "../common/text";
import { write } from "../host/output";
import { readText, seconds } from "./input";
import { print, table, wantsJson } from "./output";

function statusList(list: string): Status[] {
  return list.split(",").map((word) => {
    const status = statuses.find((known) => known === word.trim().toLowerCase());
    if (!status) throw new InvalidArgumentError(`Choose from: ${statuses.join(", ")}.`);
    return status;
  });
}

function cursor(value: string): number {
  if (!/^\d{1,15}$/.test(value)) throw new InvalidArgumentError("Give an event's seq.");
  return Number(value);
}

async function explanation(
  session: string | undefined,
  { agent, screen, title }: { agent?: string; screen?: string; title?: string },
) {
  if (session !== undefined && (agent ?? screen ?? title) === undefined)
    return (await connect()).api.sessions.explain({ session });
  if (session !== undefined || agent === undefined || screen === undefined) {
    throw new MusterError("Give either a session's name, or both --agent and --screen.", "usage");
  }
  const text = await readText(
    screen,
    limits.screenFileBytes,
    `${screen} is over 4 MB. Give the output of \`tmux capture-pane -p -e\`.`,
  );
  return (await connect()).api.sessions.explainScreen({ agent, text, title });
}

async function printEvents({ follow, after = 0 }: { follow?: boolean; after?: number }): Promise<void> {
  let seen = after;
  const show = (events: { seq?: number }[]) => {
    write(events.map((event) => `${JSON.stringify(event)}\n`).join(""));
    seen = events.at(-1)?.seq ?? seen;
    return events.length;
  };
  await acrossRestarts(undefined, async (api) => {
    while (show(await api.events.list({ after: seen })) > 0);
    if (follow) for await (const event of await api.events.follow({ after: seen })) show([event]);
  });
}

export function addInspectCommands(program: Command): void {
  program
    .command("ls")
    .description("list the sessions")
    .action(async (_options, command: Command) => {
      const sessions = await (await connect()).api.sessions.list();
      print(command, sessions, () => {
        if (sessions.length === 0) return "No sessions yet. Start one with `muster new NAME`.";
        const hasMachines = sessions.some(({ remote }) => remote);
        const rows = sessions.map(({ name, machine, agent, status, branch, dir, reason, pull, conflictsWith }) => [
          name,
          ...(hasMachines ? [machine] : []),
          agent,
          status,
          (branch ?? oneLine(shortPath(dir))) + (pull ? ` #${pull.number}` : ""),
          oneLine(reason, 100) +
            oneLine(
              conflictsWith.map(({ name, files }) => `; conflicts with "${name}" in ${files.join(", ")}`).join(""),
              100,
            ),
        ]);
        return table([["NAME", ...(hasMachines ? ["MACHINE"] : []), "AGENT", "STATUS", "WHERE", "WHY"], ...rows]);
      });
    });

  program
    .command("wait")
    .description("wait until a session has one of these statuses")
    .argument("<name>")
    .requiredOption("--for <statuses>", `separated by commas: ${statuses.join(", ")}`, statusList)
    .option("--timeout <seconds>", "exit 1 after this long", seconds)
    .action(async (name: string, options: { for: Status[]; timeout?: number }, command: Command) => {
      const { reached, session } = await acrossRestarts(options.timeout, (api, timeoutSeconds) =>
        api.sessions.wait({ session: name, statuses: options.for, timeoutSeconds }),
      );
      const state = sentence(`"${session.name}" is ${session.status}: ${session.reason}`);
      if (!reached)
        throw new MusterError(
          `Timed out waiting for ${options.for.join(" or ")}. ${state} \`muster read\` shows its screen.`,
        );
      print(command, session, () => state);
    });

  program
    .command("read")
    .description("print a session's screen, or its last one")
    .argument("<name>")
    .option("--history", "all that can be scrolled back to: a shell's scrollback, or an agent's conversation")
    .action(async (session: string, { history }: { history?: boolean }, command: Command) => {
      const { sessions } = (await connect()).api;
      const screen = Bun.stripANSI(await sessions[history ? "history" : "screen"]({ session })).trimEnd();
      print(command, { screen }, () => screen);
    });

  program
    .command("explain")
    .description("say why a session, or a saved screen, has its status")
    .argument("[name]")
    .option("--agent <agent>", "whose screen it is")
    .option("--screen <file>", "the output of `tmux capture-pane -p -e`, or - for standard input")
    .option("--title <title>", "the pane's title")
    .action(async (session: string | undefined, options, command: Command) => {
      const result = await explanation(session, options);
      const rows = result.evidence.map(({ decided, source, status, reason }) => [
        decided ? "*" : "",
        source,
        status,
        reason,
      ]);
      const draft = result.draft ? `\n\nTyped in its input box: ${oneLine(result.draft)}` : "";
      print(
        command,
        result,
        () => `${result.status}: ${result.reason}\n\nEvidence (* decided):\n${table(rows)}${draft}`,
      );
    });

  program
    .command("events")
    .description("print the event log, one JSON object a line")
    .option("-f, --follow", "keep printing, changes of status included")
    .option("--after <seq>", "start after this event", cursor)
    .action(printEvents);

  program
    .command("logs")
    .description("print the daemon's log")
    .option("-f, --follow", "keep printing")
    .action(async ({ follow }: { follow?: boolean }, command: Command) => {
      const { printLogs } = await import("./logs");
      await printLogs({ follow, asJson: wantsJson(command) });
    });
}
