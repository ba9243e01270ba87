import { z } from "zod";
import { worktreeLocations } from "../common/choices";
import { eventChoices, namesEvent } from "../common/event-types";
import { statuses } from "../common/status";
import { budgetSettings, learningSettings, priceSettings } from "./insight";
import { amount, argument, count, environment, flag, scalar, word } from "./values";
import { alertSettings, workdaySettings } from "./workday";

const choice = scalar.pipe(z.string().regex(/^[^-]/, "must not be empty or start with a dash")).optional();
const folder = argument.regex(/^(\/|~\/|~$)/, "must start with / or ~/");

const launchChoices = {
  model: choice.describe("The model to use."),
  effort: choice.describe("How hard the model thinks."),
  autocompact: choice.describe("The context size in tokens at which the agent compacts it."),
};

const declaredSession = z.strictObject({
  name: z.string().trim().min(1).describe("The session's name."),
  dir: folder.describe("Where it works."),
  agent: word.optional().describe("Without this, the default agent."),
  ...launchChoices,
  remote_control: flag.default(false).describe("Start it with the agent's remote control, under its name."),
  options: z.array(word).default([]).describe("Names from the agent's options."),
  args: z.array(scalar).default([]).describe("More arguments."),
  env: environment.describe("More variables."),
});

const eventCommand = z.strictObject({
  event: word
    .refine(namesEvent, { error: ({ input }) => eventChoices(String(input)) })
    .describe("The event's type. It may end in *."),
  status: word.pipe(z.enum(statuses)).optional().describe("For session.status: only on a change to this one."),
  run: argument.trim().min(1).describe("A shell command, which gets the event as JSON on its standard input."),
});

const agentSettings = z.strictObject(
  {
    command: argument.min(1).optional().describe("The program to run: a name on PATH, or a path."),
    args: z.array(scalar).default([]).describe("Arguments added to every launch."),
    env: environment.describe("Variables added to every launch."),
    ...launchChoices,
    options: z
      .record(z.string(), z.array(scalar))
      .default({})
      .describe("Arguments by name, for `muster new --option NAME`."),
    max_running: count.optional().describe("The most sessions of this agent that run at once."),
  },
  {
    error: ({ code }) =>
      code === "invalid_type" ? 'must be a table: write [agents.NAME], and under it command = "..."' : undefined,
  },
);

export const configSchema = (agentNames: readonly string[]) =>
  z.strictObject({
    default_agent: word
      .pipe(z.enum(agentNames))
      .prefault(agentNames[0] ?? "")
      .describe("The agent that a new session runs."),
    worktree_location: word
      .pipe(z.enum(worktreeLocations))
      .prefault("central")
      .describe("Where new worktrees go: central (worktree_dir), subdir (REPO/.worktrees) or sibling (REPO-BRANCH)."),
    worktree_dir: folder
      .optional()
      .describe("The folder for central worktrees. Without this, they go under Muster's state folder."),
    remove_dead_sessions: flag.prefault(false).describe("Remove a session when its agent quits."),
    max_running: count.prefault(0).describe("The most sessions that run at once; the rest are queued. 0 for no limit."),
    sleep_after_minutes: amount
      .prefault(0)
      .describe("Put an agent to sleep once it has been idle this long. 0 for never."),
    held_message_minutes: amount.prefault(10).describe("A message that is held this long shows in the inbox."),
    refresh_idle_minutes: amount
      .prefault(30)
      .describe("`muster refresh` restarts only agents that have been idle this long."),
    fresh_context_tokens: amount
      .prefault(0)
      .describe("`muster refresh` starts a new conversation past this size. 0 for never."),
    pull_poll_seconds: amount
      .pipe(z.number().min(1).max(86_400))
      .prefault(60)
      .describe("How often the forge is asked about pull requests."),
    brief_fact_tokens: amount.prefault(1500).describe("The most tokens of known facts that a brief gets. 0 for none."),
    fleet_silent_seconds: amount
      .pipe(z.number().min(2).max(3600))
      .prefault(30)
      .describe("Its fleet takes this machine for silent after this long without a word from it."),
    log_level: word
      .pipe(z.enum(["debug", "info", "warn", "error"]))
      .prefault("info")
      .describe("The least that is logged: debug, info, warn or error."),
    theme: word.prefault("opencode").describe("A built-in theme, one in the themes folder, or terminal."),
    banner_font: word.prefault("tiny").describe("The font of a section's banner."),
    single_window: flag.prefault(true).describe("Enter works in a session beside the list, rather than full screen."),
    show_group_in_title: flag.prefault(false).describe("Tabs and the terminal's title say section/session."),
    divider_x: count.optional().describe("The list's width in columns. Dragging the divider saves it."),
    max_fps: count.prefault(60).describe("The most frames drawn in a second; 0 for no limit."),
    bell: flag.prefault(true).describe("Ring when an unseen session needs you."),
    notify: flag.prefault(true).describe("Show a desktop notification when an unseen session needs you."),
    editor: argument.trim().optional().describe("The command that opens a folder. Without this, $VISUAL or $EDITOR."),
    // A bad binding must not cost the rest of the file, so the UI checks these.
    keys: z.record(z.string(), z.unknown()).default({}).describe("Keys for the UI's commands, by command name."),
    env: environment.describe("Variables for every session."),
    sessions: z
      .array(declaredSession)
      .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, "two have the same name")
      .default([])
      .describe("Sessions that `muster up` starts, and that are then kept running."),
    on: z.array(eventCommand).max(100).default([]).describe("Commands to run on events."),
    workday: workdaySettings.describe("Working hours, the morning run and the orchestrator."),
    alerts: alertSettings.describe("Where the watchdog's alerts go."),
    budget: budgetSettings.describe("Limits on what is spent."),
    prices: priceSettings.describe("Prices by model, in place of the built-in ones."),
    learning: learningSettings.describe("The evening's look back."),
    agents: z.partialRecord(z.enum(agentNames), agentSettings).default({}).describe("How each agent is launched."),
  });

export type Config = z.output<ReturnType<typeof configSchema>>;

const tableNames = [
  "keys",
  "env",
  "agents",
  "sessions",
  "on",
  "workday",
  "alerts",
  "budget",
  "prices",
  "learning",
] as const;
export const tables: readonly string[] = tableNames;

/** The settings that hold one value, and no secret. */
export type Settings = Omit<Config, (typeof tableNames)[number]>;
