// Several settings at once, for `init` and `import`. The file keeps its comments, and is checked before anything is shown.
import { existsSync } from "node:fs";
import { agentNames, reloadAgents } from "../agents/registry";
import { withSetting, withTableSetting } from "../config/edit";
import { LiveConfig } from "../config/live";
import { parseConfig, readConfigFile, readTable } from "../config/parse";
import type { Paths } from "../config/paths";
import { configSchema } from "../config/schema";
import { configTemplate } from "../config/template";
import { replaceFile } from "../host/files";
import type { Step } from "./steps";

type Table = Record<string, unknown>;

const at = (config: object, key: string) =>
  key.split(".").reduce<unknown>((table, part) => Object(table)[part], config);

export class ConfigDraft {
  private readonly schema;
  private readonly original: string;
  private text: string;
  private readonly changes: string[] = [];

  constructor(private readonly paths: Paths) {
    new LiveConfig(paths, { reload: reloadAgents, names: agentNames });
    this.schema = configSchema(agentNames());
    this.original = readConfigFile(paths.config);
    this.text = existsSync(paths.config) ? this.original : configTemplate(paths.configSchema, this.schema);
  }

  /** What the file itself says under a dotted key. */
  written(key: string): unknown {
    return at(readTable(this.text), key);
  }

  /** For a top-level key, or one of a plain table. Throws if that would break the config. */
  set(values: Table): void {
    const edit = (text: string, key: string) => {
      const [table = "", inner] = key.split(".");
      return inner ? withTableSetting(text, table, inner, values[key]) : withSetting(text, key, values[key]);
    };
    const [before, after] = [this.parse(this.text), this.parse(Object.keys(values).reduce(edit, this.text))];
    for (const key of Object.keys(values)) {
      if (Bun.deepEquals(at(before, key), at(after, key))) continue;
      this.text = edit(this.text, key);
      this.changes.push(`${key} = ${JSON.stringify(values[key])}`);
    }
  }

  /** Adds a table, such as `[agents.codex]` or `[[sessions]]`, at the end. */
  append(header: string, values: Table): void {
    const lines = [
      header,
      ...Object.entries(values).flatMap(([key, value]) =>
        value === undefined ? [] : `${key} = ${JSON.stringify(value)}`,
      ),
    ];
    const newline = this.text.includes("\r\n") ? "\r\n" : "\n";
    const text = [this.text.trimEnd(), "", ...lines, ""].join(newline);
    this.parse(text);
    this.text = text;
    this.changes.push(...lines);
  }

  steps(): Step[] {
    const { config } = this.paths;
    const make = () => {
      if (readConfigFile(config) !== this.original) throw new Error("it has changed meanwhile. Run this again.");
      replaceFile(config, this.text);
    };
    return this.changes.length > 0 ? [{ what: [`write in ${config}:`, ...this.changes].join("\n    "), make }] : [];
  }

  private parse(text: string) {
    return parseConfig(this.schema, text, this.paths.config, { isDraft: true });
  }
}
