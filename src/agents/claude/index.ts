import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { z } from "zod";
import { oneLine } from "../../common/text";
import { commandLineOf } from "../../host/processes";
import type { Environment } from "../../host/run";
import { chosenConversation, flag } from "../arguments";
import type { Agent, Launch, LaunchRequest, StateReport, Verdict } from "../definition";
import { classify, verdictOf } from "../failures";
import { commonHooks, hookReader, hookTimeoutSeconds, liveStates, toolReport } from "../hooks";
import { boxedComposer } from "../screen";
import { filesMatching } from "../transcripts";
import { guarded } from "./guard";
import { headless } from "./headless";
import { rules } from "./rules";
import { home, transcript } from "./transcript";

const conversationFlags = {
  bare: ["-c", "--continue", "--fork-session"],
  valued: ["-r", "--resume", "--session-id", "--from-pr", "--teleport"],
};

/** Hooks come as a plugin: of two --settings flags only the last counts, and the user may need theirs. */
function plugin(hookCommand: LaunchRequest["hookCommand"]): Record<string, string> {
  const events = Object.entries({ ...commonHooks, StopFailure: "lasting", PostToolUseFailure: "fleeting" } as const);
  const hooks = events.map(([event, kind]) => [
    event,
    [{ hooks: [{ type: "command", command: hookCommand(kind), timeout: hookTimeoutSeconds }] }],
  ]);
  return {
    ".claude-plugin/plugin.json": JSON.stringify({
      name: "muster",
      description: "Reports this session's status to Muster",
    }),
    "hooks/hooks.json": JSON.stringify({ hooks: Object.fromEntries(hooks) }),
  };
}

function launch(request: LaunchRequest): Launch {
  const { model, effort, autocompact, filesDir, hookCommand } = request;
  const guard = request.guard && guarded(request, request.guard);
  const ours = [
    "--plugin-dir",
    filesDir,
    ...(guard?.flags ?? []),
    ...flag("--model", model),
    ...flag("--effort", effort),
    ...flag("--autocompact", autocompact),
  ];
  return {
    ...chosenConversation(guard?.request ?? request, "claude", ours, conversationFlags),
    env: guard?.env,
    files: { ...plugin(hookCommand), ...guard?.files },
  };
}

async function holderOf(conversationId: string, env: Environment): Promise<number | undefined> {
  for (const file of filesMatching(join(home(env), "sessions"), "*.json")) {
    // An agent that is quitting removes its file.
    const state = await readFile(file, "utf8").catch(() => "");
    const pid = Number.parseInt(basename(file), 10);
    // A killed one leaves it behind, and its pid may have gone to another program.
    if (state.includes(`"${conversationId}"`) && /claude/i.test(commandLineOf(pid))) return pid;
  }
  return undefined;
}

const stateFile = z.object({
  sessionId: z.guid(),
  startedAt: z.number(),
  status: z.enum(["busy", "waiting", "idle", "shell"]),
  waitingFor: z.string().optional(),
});

function readStateFile(json: unknown): StateReport | undefined {
  const state = stateFile.safeParse(json).data;
  if (!state) return undefined;
  const verdicts: Record<typeof state.status, Verdict> = {
    busy: liveStates.working,
    waiting: { status: "waiting", reason: oneLine(state.waitingFor ?? "needs input") },
    idle: liveStates.idle,
    shell: { status: "idle", reason: "ready, with a background job" },
  };
  const { sessionId, startedAt, status } = state;
  return { verdict: verdicts[status], conversationId: sessionId, startedAt, hasBackgroundJobs: status === "shell" };
}

/** The quoted or listed words in the help text of one flag, as in `--effort <level> … (low, medium, high)`. */
function wordsInHelp(help: string, flag: string, pattern: RegExp): string[] {
  const entry = help.split(/\n(?=\s{1,6}-)/).find((text) => text.includes(`${flag} <`)) ?? "";
  return [...entry.matchAll(pattern)].flatMap(([, word]) => word ?? []);
}

export const claude: Agent = {
  name: "claude",
  installHint: "Install Claude Code with `npm install -g @anthropic-ai/claude-code`",
  options: ["model", "effort", "autocompact"],
  canBeGuarded: true,
  flags: {
    continue: ["--continue"],
    resume: ["--resume"],
    autoApprove: ["--dangerously-skip-permissions"],
    fork: (id) => ["--resume", id, "--fork-session"],
    remoteControl: (name) => [`--remote-control=${name}`],
  },
  launch,
  rules,
  findComposer: (screen) => boxedComposer(screen, { marker: /^❯(\s|$)/, placeholder: /^Try "[^\n]*["…]$/ }),
  // A leading space does not stop a slash command, and a few bare words quit.
  input: {
    kind: "composer",
    submitKey: "Enter",
    isSafeMidTurn: true,
    commandLike: /^\s*(\/|(exit|quit|:w?q!?)\s*$)/i,
    collapsed: /^\[Pasted text #\d+( \+\d+ lines?)?\]$/,
  },
  readHook: hookReader({
    PostToolUseFailure: (payload) => toolReport(payload, false),
    StopFailure: ({ error: code, last_assistant_message: message }) => ({
      verdict: verdictOf(classify({ code, message: message ?? code ?? "the turn failed" })),
    }),
  }),
  stateFiles: { dir: (env) => join(home(env), "sessions"), read: readStateFile },
  transcript,
  holderOf,
  skillsDir: (env) => join(home(env), "skills"),
  trust: (dir, env) => ({
    file: join(env.CLAUDE_CONFIG_DIR || (env.HOME ?? ""), ".claude.json"),
    path: ["projects", dir, "hasTrustDialogAccepted"],
    value: true,
  }),
  memoryFile: (env) => join(home(env), "CLAUDE.md"),
  headless,
  leftoverDir: (env) => join(home(env), "plugins/data/muster-inline"),
  checkLogin: { args: ["auth", "status", "--json"], loggedOut: /"loggedIn":\s*false/, remedy: "claude auth login" },
  async detect(ask) {
    const help = await ask("--help");
    return { models: wordsInHelp(help, "--model", /'(\w+)'/g), efforts: wordsInHelp(help, "--effort", /(\w+)[,)]/g) };
  },
};
