import { join } from "node:path";
import { z } from "zod";
import { oneLine } from "../../common/text";
import type { Environment } from "../../host/run";
import { flag, without } from "../arguments";
import type { Agent, Launch, LaunchRequest, StateReport, Verdict } from "../definition";
import { commonHooks, hookReader, hookTimeoutSeconds, toolReport } from "../hooks";
import { boxedComposer } from "../screen";
import { firstFileMatching } from "../transcripts";
import { rules } from "./rules";
import { readRecord } from "./transcript";

const home = (env: Environment) => env.CLAUDE_CONFIG_DIR || join(env.HOME ?? "", ".claude");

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

function launch({ configured, args, model, effort, conversation, hookCommand, filesDir }: LaunchRequest): Launch {
  const ours = ["--plugin-dir", filesDir, ...flag("--model", model), ...flag("--effort", effort)];
  const command = configured.command ?? "claude";
  const [fromConfig, fromSession] = [without(configured.args, conversationFlags), without(args, conversationFlags)];
  const files = plugin(hookCommand);
  const userChooses = fromConfig.length < configured.args.length || fromSession.length < args.length;
  if (userChooses && !conversation) return { argv: [command, ...configured.args, ...ours, ...args], files };

  const conversationId = conversation?.id ?? crypto.randomUUID();
  const choice = [conversation?.exists ? "--resume" : "--session-id", conversationId];
  return { argv: [command, ...fromConfig, ...ours, ...choice, ...fromSession], conversationId, files };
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
    busy: { status: "working", reason: "in a turn" },
    waiting: { status: "waiting", reason: oneLine(state.waitingFor ?? "needs input") },
    idle: { status: "idle", reason: "ready" },
    shell: { status: "idle", reason: "ready, with a background job" },
  };
  const { sessionId, startedAt, status } = state;
  return { verdict: verdicts[status], conversationId: sessionId, startedAt, hasBackgroundJobs: status === "shell" };
}

export const claude: Agent = {
  name: "claude",
  installHint: "Install Claude Code with `npm install -g @anthropic-ai/claude-code`",
  options: ["model", "effort"],
  flags: { continue: ["--continue"], resume: ["--resume"], autoApprove: ["--dangerously-skip-permissions"] },
  launch,
  rules,
  findComposer: (screen) => boxedComposer(screen, { marker: /^❯(\s|$)/, placeholder: /^Try "[^\n]*["…]$/ }),
  // A leading space does not stop a slash command, and a few bare words quit.
  input: {
    kind: "composer",
    submitKey: "Enter",
    commandLike: /^\s*(\/|(exit|quit|:w?q!?)\s*$)/i,
    collapsed: /^\[Pasted text #\d+( \+\d+ lines?)?\]$/,
  },
  readHook: hookReader({
    PostToolUseFailure: (payload) => toolReport(payload, false),
    StopFailure: ({ error, last_assistant_message: message }) => ({
      verdict: {
        status: error === "rate_limit" ? "limited" : "error",
        reason: oneLine(message ?? error ?? "the turn failed"),
      },
    }),
  }),
  stateFiles: { dir: (env) => join(home(env), "sessions"), read: readStateFile },
  transcript: { find: (id, env) => firstFileMatching(join(home(env), "projects"), `*/${id}.jsonl`), read: readRecord },
};
