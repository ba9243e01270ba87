import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { connect } from "../client/connect";
import { describeWorktreeFate, shortPath } from "../client/wording";
import { MusterError } from "../common/errors";
import { type Grant, grants } from "../common/guard";
import { shellJoin } from "../common/text";
import { expandHome } from "../config/paths";
import { addPlacingOptions, placingOptions, type RequestOptions, requestSession } from "./fleet-request";
import { messageText } from "./input";
import { addLaunchOptions, dryRunOption, type LaunchOptions } from "./options";
import { print, warn } from "./output";

type NewOptions = LaunchOptions &
  RequestOptions & {
    agent?: string;
    dir?: string;
    worktree?: boolean;
    branch?: string;
    tabOf?: string;
    prompt?: string;
    autocompact?: string;
    keepAlive?: boolean;
    may?: Grant[];
    continue?: boolean;
    resume?: boolean;
    dryRun?: boolean;
  };

function readGrants(list: string): Grant[] {
  const words = list.split(",").map((word) => word.trim());
  if (!words.every((word) => ["read", ...grants].includes(word)))
    throw new InvalidArgumentError(`Choose from read, ${grants.join(", ")}, with commas between.`);
  return grants.filter((grant) => words.includes(grant));
}

async function create(name: string, args: string[], options: NewOptions, command: Command): Promise<void> {
  const {
    dir = ".",
    worktree = false,
    branch,
    tabOf,
    prompt,
    dryRun,
    continue: continues,
    resume,
    option,
    ...spec
  } = options;
  if (!dir) throw new MusterError("--dir is empty. Give a folder, or leave it out to use this one.", "usage");
  const start = continues ? "continue" : resume ? "resume" : "new";
  const place =
    tabOf === undefined
      ? { dir: resolve(expandHome(dir)), worktree: worktree || branch !== undefined, branch }
      : { tabOf };
  const request = {
    ...spec,
    name,
    args,
    options: option,
    place,
    start,
    prompt: prompt === undefined ? undefined : await messageText(prompt),
  } as const;
  const { api } = await connect();
  const where = (at: { dir: string; branch: string | null }) =>
    `in ${shortPath(at.dir)}${at.branch ? `, on the branch ${at.branch}` : ""}`;
  if (dryRun) {
    const plan = await api.sessions.plan(request);
    return print(command, plan, () => `Would start "${plan.name}" ${where(plan)}, running:\n${shellJoin(plan.argv)}`);
  }
  const { session, warning } = await api.sessions.create(request);
  if (warning) warn(`${warning} The last good config was used.`);
  const queued = session.reason.startsWith("queued") ? ` It is ${session.reason}.` : "";
  print(
    command,
    session,
    () => `${queued ? "Added" : "Started"} "${session.name}" (${session.agent}) ${where(session)}.${queued}`,
  );
}

const onlyHere = ["dir", "branch", "tabOf", "env", "autoApprove", "autocompact", "may", "continue", "resume"] as const;
const flagFor = (option: string) => `--${option.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`)}`;

function checkPlacing(args: string[], options: NewOptions): void {
  const isHere = options.on === undefined;
  const stray = (isHere ? placingOptions : onlyHere).find((option) => options[option] !== undefined);
  if (isHere && stray)
    throw new MusterError(`${flagFor(stray)} is for a session in the fleet. Add --on MACHINE, or --on any.`, "usage");
  if (isHere || (!stray && args.length === 0)) return;
  throw new MusterError(
    `A request cannot carry ${stray ? flagFor(stray) : "arguments"}. Name what the machine offers, with --repo, --folder or --option.`,
    "usage",
  );
}

export function addSessionCommands(program: Command, rawArgs: string[]): void {
  const starting = addLaunchOptions(program.command("new"))
    .description("start a session")
    .usage("<name> [options] [-- args...]")
    .argument("<name>")
    .argument("[args...]", "after --: more arguments for the agent, or for a shell the command to run")
    .option("-a, --agent <agent>", "the agent to run; `muster config check` lists them")
    .option("-d, --dir <dir>", "where it works (default: here)")
    .option("-w, --worktree", "work in a new git worktree, on a new branch")
    .option("-b, --branch <branch>", "the new branch's name; implies --worktree")
    .addOption(
      new Option("--tab-of <session>", "share that session's workspace").conflicts(["dir", "worktree", "branch"]),
    )
    .option("-p, --prompt <text>", "the first message, or - to read it from standard input")
    .option("--autocompact <tokens>", "the context size at which the agent compacts it")
    .option("--continue", "reopen the folder's last conversation")
    .addOption(new Option("--resume", "open the agent's own list of conversations").conflicts("continue"))
    .option("--may <list>", "hold it to these, without credentials: read, or such as edit,run", readGrants)
    .option("--keep-alive", "restart the agent whenever it quits")
    .option(...dryRunOption)
    .action((name: string, args: string[], options: NewOptions, command: Command) => {
      // A stray word would become the agent's prompt, again at every restart.
      const afterDashes = rawArgs.includes("--") ? rawArgs.length - rawArgs.indexOf("--") - 1 : 0;
      if (args.length > afterDashes) {
        throw new MusterError(
          `Unexpected "${args[0]}". Quote a name that has spaces, and put the agent's arguments after --.`,
          "usage",
        );
      }
      checkPlacing(args, options);
      return options.on === undefined
        ? create(name, args, options, command)
        : requestSession(name, options, command, { waits: true });
    });
  addPlacingOptions(starting);

  program
    .command("fork")
    .description("start a session whose conversation begins as a copy of another's")
    .argument("<name>")
    .argument("<new-name>")
    .option("-w, --worktree", "in a new worktree at the same commit, rather than as a tab")
    .option("-b, --branch <branch>", "the new branch's name; implies --worktree")
    .option("-p, --prompt <text>", "the first message")
    .option(...dryRunOption)
    .action(async (session: string, name: string, options: NewOptions, command: Command) => {
      const worktree = options.worktree || options.branch !== undefined;
      const fork = await (await connect()).api.sessions.fork({ ...options, session, name, worktree });
      print(
        command,
        fork,
        () => `${options.dryRun ? "Would fork" : "Forked"} into "${fork.name}", in ${shortPath(fork.dir)}.`,
      );
    });

  program
    .command("attach")
    .description("work in a session, full screen; Ctrl+Q leaves")
    .argument("<name>")
    .action(async (name: string) => (await import("./open-tui")).openTui(name));

  program
    .command("rename")
    .description("rename a session")
    .argument("<name>")
    .argument("<new-name>")
    .action(async (session: string, name: string, _options, command: Command) => {
      const view = await (await connect()).api.sessions.rename({ session, name });
      print(command, view, () => `Renamed to "${view.name}".`);
    });

  program
    .command("stop")
    .description("end a session's process, and keep its row")
    .argument("<name>")
    .option(...dryRunOption)
    .action(async (session: string, { dryRun }: { dryRun?: boolean }, command: Command) => {
      const view = await (await connect()).api.sessions.stop({ session, dryRun });
      print(command, view, () => `${dryRun ? "Would stop" : "Stopped"} "${view.name}".`);
    });

  program
    .command("restart")
    .description("start a session again, in its conversation")
    .argument("<name>")
    .option("--new", "in a new conversation instead")
    .option(...dryRunOption)
    .action(async (session: string, { dryRun, new: isAfresh }: Record<string, boolean>, command: Command) => {
      const { sessions } = (await connect()).api;
      if (isAfresh && !dryRun) await sessions.modify({ session, start: "new" });
      const view = await sessions.restart({ session, dryRun });
      print(command, view, () => `${dryRun ? "Would restart" : "Restarted"} "${view.name}".`);
    });

  program
    .command("rm")
    .description("end and remove a session, and its worktree if that holds no work")
    .argument("<name>")
    .option("--all-tabs", "and every other tab of its workspace")
    .option("--merge", "first merge the worktree's branch into the one it was made from; a conflict stops everything")
    .addOption(new Option("--keep-worktree", "leave the worktree, even if it is clean").conflicts("merge"))
    .option(...dryRunOption)
    .action(
      async (session: string, { dryRun, allTabs, merge, keepWorktree }: Record<string, boolean>, command: Command) => {
        const { api } = await connect();
        const queued = await api.messages.list({});
        const worktree = merge ? "merge" : keepWorktree ? "keep" : "remove";
        const { sessionIds, ...removal } = await api.sessions.remove({
          session,
          dryRun,
          tabs: allTabs ? "all" : [],
          worktree,
        });
        const undelivered = queued.filter(({ sessionId }) => sessionIds.includes(sessionId)).map(({ id }) => id);
        const lines = [
          `${dryRun ? "Would remove" : "Removed"} "${removal.name}". ${describeWorktreeFate(removal, !dryRun)}`.trimEnd(),
          ...undelivered.map((id) => `Message ${id} was not delivered. \`muster messages show ${id}\` has its text.`),
        ];
        print(command, { ...removal, undelivered }, () => lines.join("\n"));
      },
    );
}
