import { startModes } from "../common/choices";
import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";
import { claude } from "./claude";
import { codex } from "./codex";
import { loadAgents, missingAgent } from "./custom";
import type { Agent } from "./definition";
import { gemini } from "./gemini";
import { kimi } from "./kimi";
import { opencode } from "./opencode";
import { qwen } from "./qwen";
import { shell } from "./shell";

/** The first is the default. */
const builtIn: readonly Agent[] = [claude, codex, opencode, qwen, kimi, gemini, shell];

let agents = builtIn;

/** Reads the user's agent files again, and returns what is wrong with them. */
export function reloadAgents(dirs: string[]): string[] {
  const loaded = loadAgents(dirs, builtIn, agents);
  agents = loaded.agents;
  return loaded.problems;
}

export const allAgents = (): readonly Agent[] => agents;

/** It reads words as a prompt, where a shell would run them. */
export const takesPrompts = ({ input }: Pick<Agent, "input">): boolean =>
  input.kind === "composer" || input.isAgent === true;

export const agentNames = (): string[] => agents.map(({ name }) => name);

/** What a form may offer for each agent. `autoApprove` is the flag that the choice adds. */
export const agentChoices = () =>
  agents.map(({ name, input, options, flags }) => ({
    name,
    takesTasks: takesPrompts({ input }),
    hasModel: options.includes("model"),
    starts: startModes.filter((mode) => mode === "new" || flags?.[mode]),
    autoApprove: flags?.autoApprove?.join(" ") ?? null,
  }));

export function findAgent(name: string): Agent {
  const agent = agents.find((candidate) => candidate.name === name.toLowerCase());
  if (!agent)
    throw new MusterError(`There is no agent called "${oneLine(name)}". Choose one of: ${agentNames().join(", ")}.`);
  return agent;
}

/** The agent of a session that exists, even if its definition no longer does. */
export const agentOf = ({ spec }: { spec: { agent: string } }): Agent =>
  agents.find(({ name }) => name === spec.agent) ?? missingAgent(spec.agent);
