import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { guardTimeoutSeconds } from "../../guard/hook-command";
import type { Environment } from "../../host/run";
import { flag, without } from "../arguments";
import type { Agent, Launch, LaunchRequest, Verdict } from "../definition";
import { commonHooks, hookReader, hookTimeoutSeconds, liveStates } from "../hooks";
import { findComposer } from "./composer";
import { guardSettings, tools } from "./guard";
import { rules } from "./rules";
import { home, transcript } from "./transcript";

const conversationWords = { bare: ["--last", "--all"], valued: ["resume", "fork"] };

// A JSON string is also a TOML string.
const setting = (key: string, toml: string) => ["-c", `${key}=${toml}`];

/** Codex runs a hook only if its hash is trusted. These flags trust Muster's own hooks, for this launch alone. */
function hookFlags(hookCommand: LaunchRequest["hookCommand"], guard: LaunchRequest["guard"]): string[] {
  const events = Object.entries(commonHooks).map(([event, kind]) => {
    const name = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    const isGuarded = guard && (event === "PreToolUse" || event === tools.allowsIn);
    const hooks = [
      { command: hookCommand(kind), timeout: hookTimeoutSeconds },
      ...(isGuarded ? [{ command: guard.command(tools), timeout: guardTimeoutSeconds }] : []),
    ];
    const groups = hooks.map(
      ({ command, timeout }) => `{hooks=[{type="command",command=${JSON.stringify(command)},timeout=${timeout}}]}`,
    );
    const trust = hooks.map((hook, at) => {
      const identity = { event_name: name, hooks: [{ async: false, ...hook, type: "command" }] };
      const hash = Bun.SHA256.hash(JSON.stringify(identity), "hex");
      return `"/<session-flags>/config.toml:${name}:${at}:0"={${guard ? "enabled=true," : ""}trusted_hash="sha256:${hash}"}`;
    });
    return { flags: setting(`hooks.${event}`, `[${groups.join(",")}]`), trust };
  });
  return [
    ...events.flatMap(({ flags }) => flags),
    ...setting("hooks.state", `{${events.flatMap(({ trust }) => trust).join(",")}}`),
  ];
}

const sandboxConfig = z.object({
  writable_roots: z.array(z.string()).default([]),
  network_access: z.boolean().optional(),
});

/** In its sandbox it must commit, push and reach Muster's socket. What the user's own config says there stands. */
function sandboxFlags(gitDirs: string[], env: Environment): string[] {
  let own: z.output<typeof sandboxConfig> | undefined;
  try {
    const table = Bun.TOML.parse(readFileSync(join(home(env), "config.toml"), "utf8")) as Record<string, unknown>;
    own = sandboxConfig.safeParse(table.sandbox_workspace_write).data;
  } catch {
    // There is no such file, or Codex will say what is wrong with it.
  }
  return [
    ...(own?.network_access === undefined ? setting("sandbox_workspace_write.network_access", "true") : []),
    ...(gitDirs.length > 0
      ? setting("sandbox_workspace_write.writable_roots", JSON.stringify([...(own?.writable_roots ?? []), ...gitDirs]))
      : []),
  ];
}

function launch({
  configured,
  args,
  model,
  effort,
  autocompact,
  gitDirs,
  env,
  conversation,
  hookCommand,
  guard,
}: LaunchRequest): Launch {
  const ours = [
    // A shared server would run turns outside the pane, with another pane's environment.
    "--no-daemon",
    ...hookFlags(hookCommand, guard),
    ...(guard ? guardSettings(guard, [...configured.args, ...args]).flatMap(([key, toml]) => setting(key, toml)) : []),
    // No hook fires between /clear and the next prompt, so the title carries the conversation.
    ...setting("tui.terminal_title", '["activity","run-state","session-id"]'),
    ...sandboxFlags(gitDirs, env),
    ...(/^\d+$/.test(autocompact ?? "") ? setting("model_auto_compact_token_limit", String(autocompact)) : []),
    ...flag("--model", model),
    ...(effort === undefined ? [] : setting("model_reasoning_effort", JSON.stringify(effort))),
  ];
  // Codex refuses a flag given twice.
  const theirs = (words: string[]) =>
    (conversation ? without(words, conversationWords) : words).filter((word) => word !== "--no-daemon");
  const argv = [configured.command ?? "codex", ...theirs(configured.args), ...ours, ...theirs(args)];
  return conversation?.exists
    ? { argv: [...argv, "resume", conversation.id], conversationId: conversation.id }
    : { argv };
}

const statusCodes = new Map<string | undefined, Verdict>([
  ["idle", liveStates.idle],
  ["done", liveStates.idle],
  ["working", liveStates.working],
  ["blocked", { status: "waiting", reason: "a dialog is open" }],
  ["error", { status: "error", reason: "the turn failed" }],
]);

/** The title cuts the id short. The lock that Codex holds on the conversation is named for all of it. */
function conversationInTitle(title: string, env: Environment): string | undefined {
  const start = /\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]+/.exec(title)?.[0];
  const locks = join(home(env), "thread-writer-locks");
  if (!start || !existsSync(locks)) return undefined;
  return readdirSync(locks)
    .find((name) => name.startsWith(start))
    ?.replace(/\.lock$/, "");
}

const catalogue = z.object({
  models: z.array(
    z.object({ slug: z.string(), supported_reasoning_levels: z.array(z.object({ effort: z.string() })).default([]) }),
  ),
});

export const codex: Agent = {
  name: "codex",
  installHint: "Install Codex with `npm install -g @openai/codex`",
  options: ["model", "effort", "autocompact"],
  isSandboxed: true,
  canBeGuarded: true,
  flags: {
    continue: ["resume", "--last"],
    resume: ["resume"],
    autoApprove: ["--yolo"],
    fork: (id, dir) => ["--cd", dir, "fork", id],
  },
  launch,
  rules,
  findComposer,
  // Tab submits as Enter does, but unlike Enter it cannot approve a dialog.
  input: {
    kind: "composer",
    submitKey: "Tab",
    isSafeMidTurn: true,
    commandLike: /^\s*\//,
    collapsed: /^\[Pasted Content [\d,]+ chars\]( #\d+)?$/,
  },
  readHook: hookReader({}),
  readStatusCode: ({ app, state }) => (app === "codex" ? statusCodes.get(state) : undefined),
  conversationInTitle,
  transcript,
  memoryFile: (env) => join(home(env), "AGENTS.md"),
  skillsDir: (env) => join(home(env), "skills"),
  trust: (dir, env) => ({
    file: join(home(env), "config.toml"),
    path: ["projects", dir, "trust_level"],
    value: "trusted",
  }),
  checkLogin: { args: ["login", "status"], loggedOut: /^Not logged in/m, remedy: "codex login" },
  async detect(ask) {
    const { models } = catalogue.parse(JSON.parse(await ask("debug", "models")));
    const efforts = models.flatMap(({ supported_reasoning_levels: levels }) => levels.map(({ effort }) => effort));
    return { models: models.map(({ slug }) => slug), efforts: [...new Set(efforts)] };
  },
};
