import { expect, test } from "bun:test";
import { parseConfig } from "./parse";
import { configSchema } from "./schema";

const parse = (text) => parseConfig(configSchema(["claude", "codex"]), text, "config.toml");
const clean = 'default_agent = "codex"\n[agents.codex]\nargs = ["-s", "1"]\nenv = { Port = "80" }\n';

test.each([
  ["CRLF and blank lines", `\r\n${clean.replaceAll("\n", "\r\n\r\n")}`],
  ["other letter case", 'Default_Agent = " Codex"\n[Agents.CODEX]\nArgs = ["-s", "1"]\nENV = { Port = "80" }'],
  ["numbers for text", clean.replace('"1"', "1").replace('"80"', "80")],
])("a config with %s reads as the clean one", (_what, text) => {
  expect(parse(text)).toEqual(parse(clean));
  expect(parse(text).agents.codex.env).toEqual({ Port: "80" });
});

test.each([
  ['\n\nlog_level = "loud', "line 3"],
  ['log_level = "loud"', 'log_level: Invalid option: expected one of "debug"'],
  ['log_level = "info"\nLOG_LEVEL = "warn"', "given twice"],
  ["[agents.clod]", "clod"],
  ['[agents.claude]\nargs = "--verbose"', "agents.claude.args: Invalid input: expected array"],
  ['worktree_dir = "trees"', "must start with / or ~/"],
  ['[env]\n"A B" = "x"', "letters, digits and underscores"],
])("%j is refused, naming the cause", (text, cause) => {
  expect(() => parse(text)).toThrow(cause);
});

test("an error does not repeat a secret from the broken line", () => {
  for (const line of ['KEY = "sk-secret', "KEY = sk-secret", 'KEY = "a" sk-secret']) {
    expect(() => parse(`[env]\n${line}\n`)).toThrow(/^(?!.*secret).*line 2/);
  }
});
