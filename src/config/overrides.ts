const overridable = ["default_agent", "worktree_dir", "log_level"] as const;

export const variableFor = (key: string): string => `MUSTER_${key.toUpperCase()}`;

export type Overrides = Record<string, string>;

/** The settings that an environment pins, by config key. */
export function overridesIn(env: Record<string, string | undefined>): Overrides {
  return Object.fromEntries(
    overridable.flatMap((key) => (env[variableFor(key)] ? [[key, env[variableFor(key)] ?? ""]] : [])),
  );
}
