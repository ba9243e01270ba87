// One value in an agent's own JSON or TOML file, changed with the rest kept.
import { existsSync, mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { parse, patch } from "@decimalturn/toml-patch";
import type { Setting } from "../agents/definition";
import { pollUntil } from "../common/async";
import { codeOf, MusterError, messageOf } from "../common/errors";
import { removeIfEmpty, replaceFile } from "../host/files";

type Table = Record<string, unknown>;

const isToml = (file: string) => file.endsWith(".toml");
const textOf = (file: string) => (existsSync(file) ? readFileSync(file, "utf8") : "");

function tableIn(file: string): Table | undefined {
  const text = textOf(file).replace(/^\ufeff/, "");
  try {
    return text.trim() ? (isToml(file) ? parse(text) : JSON.parse(text)) : undefined;
  } catch {
    throw new MusterError(`${file} cannot be read, so it was left as it is. Fix it, then try again.`);
  }
}

export const readSetting = ({ file, path }: Omit<Setting, "value">): unknown =>
  path.reduce<unknown>((table, key) => (table as Table | undefined)?.[key], tableIn(file));

/** A table that is left empty goes too. */
function withValue(table: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const changed = { ...(table as Table), [key]: withValue((table as Table | undefined)?.[key], rest, value) };
  if (changed[key] === undefined) delete changed[key];
  return Object.keys(changed).length > 0 ? changed : undefined;
}

function tomlWith(text: string, { path, value }: Setting, wanted: Table): string {
  const header = `[${path
    .slice(0, -1)
    .map((key) => (/^[\w-]+$/.test(key) ? key : JSON.stringify(key)))
    .join(".")}]`;
  // A table that is added at the end, or taken from where it was added, leaves every other byte as it was.
  const added = new RegExp(`\\n${header.replace(/\W/g, "\\$&")}\\n${path.at(-1)} = .*\\n`);
  const simple =
    value === undefined ? text.replace(added, "") : `${text}\n${header}\n${path.at(-1)} = ${JSON.stringify(value)}\n`;
  try {
    if (Bun.deepEquals({ ...parse(simple) }, wanted)) return simple;
  } catch {
    // The table is there already, or is written inline.
  }
  return patch(text, wanted);
}

/** With no value, takes it out. */
export function writeSetting(setting: Setting): void {
  const { file, path, value } = setting;
  const text = textOf(file);
  const table = withValue(tableIn(file), path, value);
  if (table === undefined && !isToml(file)) {
    rmSync(file, { force: true });
    return;
  }
  const indent = text ? /^[ \t]+(?=")/m.exec(text)?.[0] : "  ";
  replaceFile(
    file,
    isToml(file)
      ? tomlWith(text, setting, (table ?? {}) as Table)
      : JSON.stringify(table, null, indent) + (text.endsWith("\n") ? "\n" : ""),
  );
}

// A holder that is alive touches its lock more often than this.
const staleLockMs = 10_000;

function takeLock(lock: string): boolean {
  try {
    const touchedAt = statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
    if (touchedAt !== undefined && Date.now() - touchedAt > staleLockMs) removeIfEmpty(lock);
    mkdirSync(dirname(lock), { recursive: true });
    mkdirSync(lock);
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST" || codeOf(error) === "ENOENT") return false;
    throw new MusterError(`Cannot make ${lock}: ${messageOf(error)}. Make its folder writable.`);
  }
}

/** An agent rewrites its whole file many times as it starts, each time while it holds the folder FILE.lock. */
export async function whileLocked(file: string, change: () => void): Promise<void> {
  const lock = `${file}.lock`;
  if (!(await pollUntil(() => takeLock(lock), staleLockMs * 1.5)))
    throw new MusterError(`Another program holds ${lock}, so ${file} was left as it is. Try again once it has ended.`);
  try {
    change();
  } finally {
    removeIfEmpty(lock);
  }
}
