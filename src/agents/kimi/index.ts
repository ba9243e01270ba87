import { join } from "node:path";
import { flag, without } from "../arguments";
import type { Agent, Launch, LaunchRequest } from "../definition";
import { findComposer, rules } from "./screen";
import { folderKey, home, transcript } from "./transcript";

const conversationFlags = { bare: ["-c", "--continue"], valued: ["-S", "--session", "-r"] };

/** Hooks would need its own config or home changed, so it is followed by its screen and transcript. */
function launch({ configured, args, model, conversation }: LaunchRequest): Launch {
  const theirs = (words: string[]) => (conversation ? without(words, conversationFlags) : words);
  const resumed = conversation?.exists ? conversation.id : undefined;
  const ours = [...flag("--model", model), ...flag("--session", resumed)];
  return {
    argv: [configured.command ?? "kimi", ...theirs(configured.args), ...ours, ...theirs(args)],
    conversationId: resumed,
  };
}

export const kimi: Agent = {
  name: "kimi",
  installHint: "Install Kimi Code with `npm install -g @moonshot-ai/kimi-code`",
  options: ["model"],
  flags: { continue: ["--continue"], resume: ["--session"], autoApprove: ["--auto"] },
  launch,
  rules,
  findComposer,
  input: { kind: "composer", submitKey: "Enter", commandLike: /^\s*[/!]/, collapsed: /^\[paste #\d+ [^\]]*\]$/ },
  transcript,
  conversationOnScreen: ({ lines }) =>
    [...lines.join("\n").matchAll(/^ │ +Session: +(session_[\da-f-]{36}) /gm)].at(-1)?.[1],
  trust: (dir, env) => ({
    file: join(home(env), "workspace-trust", folderKey(dir)),
    path: [],
    value: { root: dir, trustedAt: 1 },
  }),
  async detect(ask) {
    const { models = {} } = JSON.parse((await ask("provider", "list", "--json")) || "{}");
    return { models: Object.keys(models), efforts: [] };
  },
};
