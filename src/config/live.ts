import {
  existsSync,
  type FSWatcher,
  lstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  statSync,
  watch,
  writeFileSync,
} from "node:fs";
import { basename, dirname } from "node:path";
import { z } from "zod";
import { Timers, Topic } from "../common/async";
import { MusterError, messageOf } from "../common/errors";
import { limits } from "../common/limits";
import type { Overrides } from "./overrides";
import { applyOverrides, parseConfig } from "./parse";
import type { Paths } from "./paths";
import { type Config, configSchema } from "./schema";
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
  private text: string;
  private good: Config;

  /** Throws if the file is broken, since there is no last good config yet. */
  constructor(
    private readonly paths: Paths,
    private readonly agentNames: readonly string[],
  ) {
    this.schema = configSchema(agentNames);
    this.text = this.read();
    this.good = parseConfig(this.schema, this.text, paths.config);
  }

  /** Reads the file again, so that a command right after a save sees it. */
  current(overrides: Overrides = {}): Config {
    this.reload();
    return applyOverrides(this.schema, this.good, overrides);
  }

  /** Writes the JSON Schema and, on a first run, the commented file; then follows changes. */
  start(): void {
    const { config, configSchema: schemaFile } = this.paths;
    writeFileSync(schemaFile, JSON.stringify(z.toJSONSchema(this.schema, { io: "input" }), null, 2));
    if (!lstatSync(config, { throwIfNoEntry: false })) {
      mkdirSync(dirname(config), { recursive: true });
      this.text = configTemplate(schemaFile, this.agentNames);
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
      const size = statSync(file, { throwIfNoEntry: false })?.size;
      if (size === undefined) return "";
      if (size > limits.configBytes) throw new Error("it is larger than 1 MB");
      return new TextDecoder().decode(readFileSync(file));
    } catch (error) {
      throw new MusterError(`Cannot read ${file}: ${messageOf(error)}. Fix it, then run \`muster config check\`.`);
    }
  }

  private reload(): void {
    const [previousText, previousProblem] = [this.text, this.problem];
    try {
      const text = this.read();
      if (text !== this.text) this.good = parseConfig(this.schema, text, this.paths.config);
      this.text = text;
      this.problem = null;
    } catch (error) {
      this.problem = messageOf(error);
    }
    if (this.text === previousText && this.problem === previousProblem) return;
    this.watch();
    this.changed.emit();
  }
}
