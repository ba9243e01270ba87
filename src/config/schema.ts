import { z } from "zod";

export const argument = z.string().refine((text) => !text.includes("\0"), "must not contain a NUL character");
export const variableName = z.string().regex(/^[A-Za-z_]\w*$/, "must be letters, digits and underscores");

const word = z.string().trim().toLowerCase();
const scalar = z.union([argument, z.number(), z.boolean()], "must be text in quotes").transform(String);
const environment = z.record(variableName, scalar).default({});

const agentSettings = z.strictObject({
  command: argument.min(1).optional().describe("The program to run: a name on PATH, or a path."),
  args: z.array(scalar).default([]).describe("Arguments added to every launch."),
  env: environment.describe("Variables added to every launch."),
});

export const configSchema = (agentNames: readonly string[]) =>
  z.strictObject({
    default_agent: word
      .pipe(z.enum(agentNames))
      .prefault(agentNames[0] ?? "")
      .describe("The agent that a new session runs."),
    worktree_dir: argument
      .regex(/^(\/|~\/|~$)/, "must start with / or ~/")
      .optional()
      .describe("The folder for new worktrees."),
    log_level: word
      .pipe(z.enum(["debug", "info", "warn", "error"]))
      .prefault("info")
      .describe("The least that is logged."),
    env: environment.describe("Variables for every session."),
    agents: z.partialRecord(z.enum(agentNames), agentSettings).default({}).describe("How each agent is launched."),
  });

export type Config = z.output<ReturnType<typeof configSchema>>;
