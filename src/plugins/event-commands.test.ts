import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { eventTypes } from "../common/event-types";
import { parseConfig } from "../config/parse";
import { configSchema } from "../config/schema";

const rulesFor = (event) =>
  parseConfig(configSchema(["claude"]), `[[on]]\nevent = "${event}"\nrun = "true"`, "config.toml").on;

test.each(["session.status", " Pull.Merged", "pull.repair-*", "*"])("a command can run on %p", (event) => {
  expect(rulesFor(event)).toMatchObject([{ event: event.trim().toLowerCase() }]);
});

test.each([
  ["session.stauts", /on\.0\.event: .*After "session\." .* status .* woken/],
  ["pull.merge", /After "pull\." .* merged .* unlinked/],
  ["pulls.*", /starts with: .* pull .* workspace/],
  ["inbox", /After "inbox\." can come: answered/],
])("a command on %p, which never happens, is refused with what there is", (event, help) => {
  expect(() => rulesFor(event)).toThrow(help);
});

test("every type of event that the source spells out is in common/event-types.ts", () => {
  const source = join(import.meta.dir, "..");
  // Agents have events of their own.
  const files = [...new Bun.Glob("**/*.ts").scanSync(source)].filter((file) => !/^agents\/|\.test\.ts$/.test(file));
  const written = files
    .flatMap((file) => readFileSync(join(source, file), "utf8").match(/\btype(:| =) [^,;}\n]*/g) ?? [])
    .flatMap((expression) => expression.match(/(?<=")[a-z]+\.[a-z-]+(?=")/g) ?? []);
  expect(written).toContain("session.created");
  expect(written.filter((type) => !eventTypes.includes(type))).toEqual([]);
});
