import { appendFileSync, existsSync, mkdirSync, renameSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { redacted } from "../common/secrets";

const levels = ["debug", "info", "warn", "error"] as const;
type Level = (typeof levels)[number];
type Fields = Record<string, unknown>;
export type LogRecord = { at: string; level: Level; message: string } & Fields;

const keptFiles = 3;

/** JSON lines, rotated by size into FILE.1 to FILE.3. */
export class Log {
  level: Level = "info";
  readonly errors = { at: 0, last: "" };
  private wasCut = false;

  constructor(
    private readonly file: string,
    private readonly maxBytes = 5 * 1024 * 1024,
  ) {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  }

  debug = (message: string, fields?: Fields) => this.write("debug", message, fields);
  info = (message: string, fields?: Fields) => this.write("info", message, fields);
  warn = (message: string, fields?: Fields) => this.write("warn", message, fields);
  error = (message: string, fields?: Fields) => this.write("error", message, fields);

  /** A `catch` handler for work that nobody awaits. */
  failure = (what: string) => (error: unknown) =>
    this.error(`${what} failed`, { cause: error instanceof Error ? (error.stack ?? error.message) : String(error) });

  private write(level: Level, message: string, fields?: Fields): void {
    if (level === "error") Object.assign(this.errors, { at: Date.now(), last: message });
    if (levels.indexOf(level) < levels.indexOf(this.level)) return;
    try {
      if ((statSync(this.file, { throwIfNoEntry: false })?.size ?? 0) >= this.maxBytes) this.rotate();
      const line = redacted(JSON.stringify({ at: new Date().toISOString(), level, message, ...fields }));
      appendFileSync(this.file, `${this.wasCut ? "\n" : ""}${line}\n`, { mode: 0o600 });
      this.wasCut = false;
    } catch {
      // A full disk must not stop the work that was being logged.
      this.wasCut = true;
    }
  }

  private rotate(): void {
    for (let age = keptFiles; age > 0; age--) {
      const younger = age === 1 ? this.file : `${this.file}.${age - 1}`;
      if (existsSync(younger)) renameSync(younger, `${this.file}.${age}`);
    }
  }
}
