import {
  accessSync,
  constants,
  existsSync,
  type FSWatcher,
  lstatSync,
  mkdirSync,
  realpathSync,
  renameSync,
  statSync,
  watch,
  writeFileSync,
} from "node:fs";
import { basename, dirname } from "node:path";
import { z } from "zod";
import { Timers, Topic } from "../common/async";
import { MusterError, messageOf } from "../common/errors";
import { oneLine } from "../common/text";
import { withSetting } from "./edit";
import type { Overrides } from "./overrides";
import { applyOverrides, parseConfig, readConfigFile } from "./parse";
import type { Paths } from "./paths";
import { type Config, configSchema, tables } from "./schema";
import { configTemplate } from "./template";

// Editors save in several steps, some of which leave the file empty or absent.
const saveSettleMs = 50;

/** The config file as it is now or, while that is broken, as it last was good. */
export class LiveConfig {
  readonly changed = new Topic();
  /** Why the file is not in use, if it is not. */
  problem: string | null = null;
  private readonly schema;
  private readonly timers = new Timers();
  private watchers: FSWatcher[] = [];
  private text = "";
  private good: Config;

  /** Throws if the file is broken, since there is no last good config yet, unless the defaults will do. */
  constructor(
    private readonly paths: Paths,
    agentNames: readonly string[],
    { mayUseDefaults = false } = {},
  ) {
    this.schema = configSchema(agentNames);
    this.good = this.schema.parse({});
    this.load();
    if (this.problem && !mayUseDefaults) throw new MusterError(this.problem);
  }

  /** Reads the file again, so that a command right after a save sees it. */
  current(overrides: Overrides = {}): Config {
    this.reload();
    return applyOverrides(this.schema, this.good, overrides);
  }

  /** Changes one setting in the file, keeping the rest as it is written. */
  set(key: string, value: unknown): void {
    const known = Object.entries(this.schema.shape).filter(([name]) => !tables.includes(name));
    const checked = known.find(([name]) => name === key)?.[1].safeParse(value);
    if (!checked)
      throw new MusterError(
        `${oneLine(key)} is not a setting. Choose from: ${known.map(([name]) => name).join(", ")}.`,
        "usage",
      );
    if (checked.error)
      throw new MusterError(`${key}: ${checked.error.issues[0]?.message}. Give another value.`, "usage");
    this.reload();
    if (this.problem) throw new MusterError(this.problem);

    const { config } = this.paths;
    const text = withSetting(this.text, key, value === undefined ? undefined : checked.data);
    parseConfig(this.schema, text, config);
    // The file may be a link into a dotfiles repository, and is never left half written.
    const file = existsSync(config) ? realpathSync(config) : config;
    try {
      if (existsSync(file)) accessSync(file, constants.W_OK);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(`${file}.new`, text, { mode: statSync(file, { throwIfNoEntry: false })?.mode ?? 0o600 });
      renameSync(`${file}.new`, file);
    } catch (error) {
      throw new MusterError(`Cannot save ${file}: ${messageOf(error)}. Make it writable, or edit it yourself.`);
    }
    this.reload();
  }

  /** Writes the JSON Schema and, on a first run, the commented file; then follows changes. */
  start(): void {
    const { config, configSchema: schemaFile } = this.paths;
    writeFileSync(schemaFile, JSON.stringify(z.toJSONSchema(this.schema, { io: "input" }), null, 2));
    if (!lstatSync(config, { throwIfNoEntry: false })) {
      mkdirSync(dirname(config), { recursive: true });
      this.text = configTemplate(schemaFile, this.schema);
      writeFileSync(config, this.text, { mode: 0o600 });
    }
    this.watch();
  }

  private watch(): void {
    for (const watcher of this.watchers) watcher.close();
    const { config } = this.paths;
    const files = new Set([config, existsSync(config) ? realpathSync(config) : config]);
    this.watchers = [...files]
      .filter((file) => existsSync(dirname(file)))
      .map((file) =>
        watch(dirname(file), (_event, name) => {
          // A file saved by renaming may be reported under its temporary name.
          if (name?.startsWith(basename(this.paths.database))) return;
          this.timers.set("reload", saveSettleMs, () => this.reload());
        }),
      );
  }

  private read(): string {
    const file = this.paths.config;
    try {
      return readConfigFile(file);
    } catch (error) {
      throw new MusterError(`Cannot read ${file}: ${messageOf(error)}. Fix it, then run \`muster config check\`.`);
    }
  }

  private load(): void {
    try {
      const text = this.read();
      if (text !== this.text) this.good = parseConfig(this.schema, text, this.paths.config);
      this.text = text;
      this.problem = null;
    } catch (error) {
      this.problem = messageOf(error);
    }
  }

  private reload(): void {
    const [previousText, previousProblem] = [this.text, this.problem];
    this.load();
    if (this.text === previousText && this.problem === previousProblem) return;
    this.watch();
    this.changed.emit();
  }
}
