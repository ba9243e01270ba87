import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { MusterError } from "../../common/errors";
import { flag, without } from "../arguments";
import type { Agent, Launch, LaunchRequest } from "../definition";
import { classify, verdictOf } from "../failures";
import { hookReader, liveStates } from "../hooks";
import { pluginSource } from "./plugin";
import { findComposer, findMenu, rules } from "./screen";
import { transcript } from "./transcript";

const conversationFlags = { bare: ["-c", "--continue", "--fork"], valued: ["-s", "--session"] };

function inlineConfig(text: string | undefined): { plugin?: string[] } {
  try {
    return Bun.JSONC.parse(text || "{}") as { plugin?: string[] };
  } catch {
    throw new MusterError("OPENCODE_CONFIG_CONTENT is not valid JSON. Fix or unset it.");
  }
}

function launch({ configured, args, model, env, conversation, hookCommand, filesDir }: LaunchRequest): Launch {
  const theirs = (words: string[]) => (conversation ? without(words, conversationFlags) : words);
  const resumed = conversation?.exists ? conversation.id : undefined;
  const config = inlineConfig(env.OPENCODE_CONFIG_CONTENT);
  const plugin = [...(config.plugin ?? []), pathToFileURL(join(filesDir, "muster.js")).href];
  return {
    argv: [
      configured.command ?? "opencode",
      ...theirs(configured.args),
      ...flag("--model", model),
      ...flag("--session", resumed),
      ...theirs(args),
    ],
    conversationId: resumed,
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, plugin }),
      ...(theirs(args).includes("--fork") && { MUSTER_FORKING: "1" }),
    },
    files: { "muster.js": pluginSource({ lasting: hookCommand("lasting"), fleeting: hookCommand("fleeting") }) },
  };
}

export const opencode: Agent = {
  name: "opencode",
  installHint: "Install OpenCode with `npm install -g opencode-ai`",
  options: ["model"],
  flags: { continue: ["--continue"], autoApprove: ["--auto"], fork: (id) => ["--session", id, "--fork"] },
  launch,
  rules,
  findComposer,
  findMenu,
  input: {
    kind: "composer",
    submitKey: "Enter",
    commandLike: /^\s*(\/|(exit|quit|:q)\s*$)/i,
    collapsed: /^\[Pasted ~\d+ lines?\]$/,
  },
  readHook: hookReader(
    {
      Working: () => ({ verdict: liveStates.working }),
      Idle: () => ({ live: liveStates.idle }),
      Retry: ({ message = "" }) => ({
        verdict: { status: "working", reason: `retrying: ${classify({ message }).message}` },
      }),
      StopFailure: ({ status, message = "" }) => ({ verdict: verdictOf(classify({ status, message })) }),
    },
    { isComplete: true },
  ),
  transcript,
  detect: async (ask) => ({
    models: (await ask("models")).split("\n").filter((line) => line.includes("/")),
    efforts: [],
  }),
};
