import { redacted } from "../common/secrets";
import type { Config } from "./schema";
import { dayNames } from "./workday";

// Variables, arguments, commands and a topic's address are where people put secrets.
const mayBeSecret = /(^|\.)(env|args|options|ntfy|run)(\.|$)|(^|\.)command$|^editor$/;

export const clockOf = (minutes: number) => `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;

/** As TOML has it, or a model such as gpt-5.1 would read as two names. */
const asKey = (name: string) => (name.includes(".") ? JSON.stringify(name) : name);

function rowsOf(value: unknown, key: string): { key: string; value: string }[] {
  const isList = Array.isArray(value) && value.every((item) => typeof item !== "object");
  if (value === undefined || (isList && value.length === 0)) return [];
  if (typeof value === "object" && value && !isList)
    return Object.entries(value).flatMap(([name, inner]) => rowsOf(inner, key ? `${key}.${asKey(name)}` : name));
  return [{ key, value: mayBeSecret.test(key) ? "••••••" : redacted([value].flat().join(", ")) }];
}

/** Every setting in force, by its dotted name, with secrets masked. */
export function effectiveConfig({ workday, learning, ...rest }: Config) {
  const hours = {
    days: workday.days.map((day) => dayNames[day]),
    start: clockOf(workday.start),
    end: clockOf(workday.end),
  };
  return rowsOf(
    { ...rest, workday: { ...workday, ...hours }, learning: { ...learning, at: clockOf(learning.at) } },
    "",
  );
}
