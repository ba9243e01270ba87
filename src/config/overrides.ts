const overridable = [
  "default_agent",
  "worktree_dir",
  "worktree_location",
  "log_level",
  "remove_dead_sessions",
  "theme",
  "max_fps",
  "single_window",
  "show_group_in_title",
] as const;

export const variableFor = (key: string): string => `MUSTER_${key.toUpperCase()}`;

export type Overrides = Record<string, string>;

/** The settings that an environment pins, by config key. */
export function overridesIn(env: Record<string, string | undefined>): Overrides {
  return Object.fromEntries(
    overridable.flatMap((key) => (env[variableFor(key)] ? [[key, env[variableFor(key)] ?? ""]] : [])),
  );
}
