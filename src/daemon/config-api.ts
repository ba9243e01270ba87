import { z } from "zod";
import { agentChoices, agentNames, findAgent } from "../agents/registry";
import { operation } from "../api/operation";
import { MusterError, messageOf } from "../common/errors";
import { oneLine } from "../common/text";
import { themeNames } from "../common/theme";
import { effectiveConfig } from "../config/effective";
import { type Overrides, variableFor } from "../config/overrides";
import { type Settings, tables } from "../config/schema";
import { loadThemes } from "../config/themes";
import { word } from "../config/values";
import type { WorkdaySettings } from "../config/workday";
import { specSchema } from "../sessions/schema";
import type { Features } from "./features";

type Parts = Pick<Features, "paths" | "config" | "launcher">;

function workdayProblems({ orchestrator = "none", setup }: WorkdaySettings): string[] {
  const unless = (key: string, name: string, isAble: (agent: ReturnType<typeof findAgent>) => unknown) => {
    const able = agentNames().filter((one) => isAble(findAgent(one)));
    return able.includes(name) ? [] : [`${key} cannot be "${oneLine(name)}". Choose from: ${able.join(", ")}.`];
  };
  return [
    ...(orchestrator === "none" ? [] : unless("workday.orchestrator", orchestrator, (agent) => agent.canBeGuarded)),
    ...setup.flatMap((step) =>
      "login" in step ? unless("a setup step's login", step.login, (agent) => agent.checkLogin) : [],
    ),
  ];
}

/** The config as one client sees it, without the tables that may hold secrets. */
export function preferences({ paths, config }: Parts, overrides: Overrides) {
  const whole = config.current(overrides);
  const { workday, keys } = whole;
  const settings = Object.fromEntries(Object.entries(whole).filter(([key]) => !tables.includes(key))) as Settings;
  const { themes, problems } = loadThemes(paths.themes);
  problems.push(...config.agentProblems);
  problems.push(...workdayProblems(workday).map((problem) => `${paths.config}: ${problem}`));
  const pinnedBy: Partial<Record<keyof Settings, string>> = Object.fromEntries(
    Object.keys(overrides).map((key) => [key, variableFor(key)]),
  );
  if (!themeNames(themes).includes(settings.theme)) {
    const source = pinnedBy.theme ?? `${paths.config}: theme`;
    problems.push(`${source}: there is no theme called "${oneLine(settings.theme)}". Press t in the UI to pick one.`);
  }
  return {
    file: paths.config,
    settings,
    pinnedBy,
    keys,
    themes,
    agents: agentChoices(),
    problems,
    configProblem: config.problem,
  };
}

export type Preferences = ReturnType<typeof preferences>;

export function configApi(parts: Parts) {
  const { paths, config, launcher } = parts;

  function checkTheme(wanted: string): void {
    const names = themeNames(loadThemes(paths.themes).themes);
    if (!names.includes(word.parse(wanted)))
      throw new MusterError(
        `There is no theme called "${oneLine(wanted)}". Choose from: ${names.join(", ")}.`,
        "usage",
      );
  }

  async function describeAgent(name: string, dir: string) {
    const spec = specSchema.parse({ agent: name });
    const launch = await launcher
      .prepare(spec, dir)
      .catch(async (error) => ({ ...(await launcher.describe(spec)), problem: messageOf(error) }));
    const { env, agents } = config.current();
    // Only the names, since values are often keys.
    return {
      name,
      argv: launch.argv,
      variables: Object.keys({ ...env, ...agents[name]?.env }),
      problem: "problem" in launch ? launch.problem : null,
    };
  }

  return {
    get: operation("read").handler(({ context }) => preferences(parts, context.overrides)),

    effective: operation("read").handler(({ context }) => effectiveConfig(config.current(context.overrides))),

    /** Writes one setting to the file. With no value, takes it out. */
    set: operation("control")
      .input(z.object({ key: z.string(), value: z.union([z.string(), z.number(), z.boolean()]).optional() }))
      .handler(({ input, context: { overrides } }) => {
        const key = input.key.toLowerCase();
        if (Object.hasOwn(overrides, key))
          throw new MusterError(`${variableFor(key)} is set, and overrides the file. Unset it to change ${key}.`);
        if (key === "theme" && input.value !== undefined) checkTheme(String(input.value));
        config.set(key, input.value);
        return preferences(parts, overrides);
      }),

    check: operation("read")
      .input(z.object({ dir: z.string() }))
      .handler(async ({ input, context: { overrides, deviceId } }) => {
        if (deviceId) throw new MusterError("Arguments may be secret. Run `muster config check` in a terminal.");
        const { themes: _, configProblem, settings, ...report } = preferences(parts, overrides);
        if (configProblem) throw new MusterError(`${configProblem} Until then the last good config stays in use.`);
        return {
          ...report,
          schema: paths.configSchema,
          settings: { ...settings, worktree_dir: settings.worktree_dir ?? paths.worktrees },
          agents: await Promise.all(agentNames().map((name) => describeAgent(name, input.dir))),
        };
      }),
  };
}
