import { join } from "node:path";
import { chosenConversation, flag } from "../arguments";
import type { Agent } from "../definition";
import { findComposer, rules } from "./screen";
import { home, transcript } from "./transcript";

const conversationFlags = { bare: [], valued: ["-r", "--resume", "--session-id", "--session-file"] };

/** Hooks would need its own settings or home changed, so it is followed by its title, screen and transcript. */
export const gemini: Agent = {
  name: "gemini",
  installHint: "Install Gemini CLI with `npm install -g @google/gemini-cli`",
  options: ["model"],
  flags: { continue: ["--resume", "latest"], autoApprove: ["--yolo"] },
  launch: (request) => chosenConversation(request, "gemini", flag("--model", request.model), conversationFlags),
  rules,
  findComposer,
  input: {
    kind: "composer",
    submitKey: "Enter",
    commandLike: /^\s*\//,
    collapsed: /^\[Pasted Text: [^\]]*\]$/,
    settleMs: 100,
    loadsMs: 1500,
  },
  transcript,
  trust: (dir, env) => ({ file: join(home(env), "trustedFolders.json"), path: [dir], value: "TRUST_FOLDER" }),
  detect: async (ask) => ({ models: (await ask("--list-models")).match(/^[a-z][\w.-]+(?= \()/gm) ?? [], efforts: [] }),
};
