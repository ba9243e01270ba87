import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";
import { claude } from "./claude";
import { codex } from "./codex";
import type { Agent } from "./definition";
import { shell } from "./shell";

/** The first is the default. */
const agents: readonly Agent[] = [claude, codex, shell];

/** What a form may offer for each agent. `autoApprove` is the flag that the choice adds. */
export const agentChoices = agents.map(({ name, options, flags }) => ({
  name,
  hasModel: options.includes("model"),
  autoApprove: flags?.autoApprove.join(" ") ?? null,
}));

export const agentNames = agents.map(({ name }) => name);

export function findAgent(name: string): Agent {
  const agent = agents.find((candidate) => candidate.name === name.toLowerCase());
  if (!agent)
    throw new MusterError(`There is no agent called "${oneLine(name)}". Choose one of: ${agentNames.join(", ")}.`);
  return agent;
}
