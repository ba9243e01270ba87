import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";
import { claude } from "./claude";
import { codex } from "./codex";
import type { Agent } from "./definition";
import { shell } from "./shell";

/** The first is the default. */
const agents: readonly Agent[] = [claude, codex, shell];

export const agentNames = agents.map(({ name }) => name);

export function findAgent(name: string): Agent {
  const agent = agents.find((candidate) => candidate.name === name.toLowerCase());
  if (!agent)
    throw new MusterError(`There is no agent called "${oneLine(name)}". Choose one of: ${agentNames.join(", ")}.`);
  return agent;
}
