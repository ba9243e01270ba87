import {
  existsSync,
  type FSWatcher,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  watch,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { Timers, Topic } from "../common/async";
import { build } from "../common/build";
import { MusterError, messageOf } from "../common/errors";
import { oneLine } from "../common/text";
import { replaceFile } from "../host/files";
import { withSetting, withTableSetting } from "./edit";
import type { Overrides } from "./overrides";
import { applyOverrides, describeIssues, parseConfig, readConfigFile, readTable } from "./parse";
import type { Paths } from "./paths";
import { type Config, configSchema, tables } from "./schema";
import { configTemplate } from "./template";

// Editors save in several steps, some of which leave the file empty or absent.
const saveSettleMs = 50;
/** Those whose keys can be set by name. */
const plainTables = ["workday", "alerts", "budget", "learning"];

/** The config file as it is now or, while that is broken, as it last was good. */
export class LiveConfig {
  readonly changed = new Topic();
  /** Why the file is not in use, if it is not. */
  problem: string | null = null;
  /** What is wrong with the files that define agents. */
  agentProblems: string[] = [];
  private schema!: ReturnType<typeof configSchema>;
  private agentFilesStamp?: string;
  private readonly timers = new Timers();
  private watchers: FSWatcher[] = [];
  private text = "";
  private good: Config;

  /** Throws if the file is broken, since there is no last good config yet, unless the defaults will do. */
  constructor(
    private readonly paths: Paths,
    private readonly agents: { reload(dirs: string[]): string[]; names(): string[] },
    { mayUseDefaults = false } = {},
  ) {
    this.load();
    if (this.problem && !mayUseDefaults) throw new MusterError(this.problem);
    this.good ??= this.schema.parse({});
  }

  /** Reads the file again, so that a command right after a save sees it. */
  current(overrides: Overrides = {}): Config {
    this.reload();
    return applyOverrides(this.schema, this.good, overrides);
  }

  /** For what must not act on an old config. */
  valid(overrides: Overrides): Config {
    const config = this.current(overrides);
    if (this.problem) throw new MusterError(this.problem);
    return config;
  }

  /** Changes one setting in the file, keeping the rest as it is written. */
  set(key: string, value: unknown): void {
    const [, table = "", inner] = /^(\w+)\.(\w+)$/.exec(key.toLowerCase()) ?? [];
    const text =
      inner && plainTables.includes(table) ? this.withInner(table, inner, value) : this.withOuter(key, value);
    parseConfig(this.schema, text, this.paths.config);
    replaceFile(this.paths.config, text);
    this.reload();
  }

  private withInner(table: string, key: string, value: unknown): string {
    this.valid({});
    const text = withTableSetting(
      this.text,
      table,
      key,
      value === "true" || value === "false" ? value === "true" : value,
    );
    const { error } = this.schema.safeParse(readTable(text));
    if (error) throw new MusterError(`${oneLine(describeIssues(error), 400)}. Nothing was changed.`, "usage");
    return text;
  }

  private withOuter(key: string, value: unknown): string {
    const known = Object.entries(this.schema.shape).filter(([name]) => !tables.includes(name));
    const checked = known.find(([name]) => name === key)?.[1].safeParse(value);
    if (!checked)
      throw new MusterError(
        `${oneLine(key)} is not a setting. Choose from: ${known.map(([name]) => name).join(", ")}; or TABLE.KEY for one of ${plainTables.join(", ")}.`,
        "usage",
      );
    if (checked.error)
      throw new MusterError(`${key}: ${checked.error.issues[0]?.message}. Give another value.`, "usage");
    this.valid({});
    return withSetting(this.text, key, value === undefined ? undefined : checked.data);
  }

  /** Writes the JSON Schema and, on a first run, the commented file; then follows changes. */
  start(): void {
    const { config, configSchema: schemaFile } = this.paths;
    // Making it takes a tenth of the daemon's start.
    const $comment = `Muster ${build.version} of ${build.builtAt}, with ${this.agents.names().join(", ")}.`;
    if (!existsSync(schemaFile) || !readFileSync(schemaFile, "utf8").includes($comment))
      replaceFile(schemaFile, JSON.stringify({ $comment, ...z.toJSONSchema(this.schema, { io: "input" }) }, null, 2));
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
    const files = new Set([
      config,
      existsSync(config) ? realpathSync(config) : config,
      join(this.paths.agentDefinitions, "any"),
    ]);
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

  /** Returns whether the files that define agents have changed. */
  private loadAgents(): boolean {
    const dirs = [this.paths.pluginAgents, this.paths.agentDefinitions];
    const filesIn = (dir: string) =>
      (statSync(dir, { throwIfNoEntry: false })?.isDirectory() ? ["", ...readdirSync(dir)] : []).map((name) =>
        join(dir, name),
      );
    const stamp = dirs
      .flatMap(filesIn)
      .map((file) => `${file} ${statSync(file, { throwIfNoEntry: false })?.mtimeMs}`)
      .join();
    if (stamp === this.agentFilesStamp) return false;
    this.agentFilesStamp = stamp;
    this.agentProblems = this.agents.reload(dirs);
    this.schema = configSchema(this.agents.names());
    return true;
  }

  private load(): void {
    const hasNewAgents = this.loadAgents();
    try {
      const text = this.read();
      if (text !== this.text || hasNewAgents || this.problem)
        this.good = parseConfig(this.schema, text, this.paths.config);
      this.text = text;
      this.problem = null;
    } catch (error) {
      this.problem = messageOf(error);
    }
  }

  private reload(): void {
    const state = () => [this.text, this.problem, this.agentFilesStamp];
    const before = state();
    this.load();
    if (Bun.deepEquals(state(), before)) return;
    this.watch();
    this.changed.emit();
  }
}
