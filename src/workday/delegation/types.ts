import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { MusterError, messageOf } from "../../common/errors";
import { type Grant, grants } from "../../common/guard";
import { oneLine } from "../../common/text";
import { describeIssues, readConfigFile } from "../../config/parse";
import { word } from "../../config/values";
import fixMyPr from "./types/fix-my-pr.md" with { type: "text" };
import investigate from "./types/investigate.md" with { type: "text" };
import newWork from "./types/new-work.md" with { type: "text" };
import review from "./types/review.md" with { type: "text" };

/** `file` is set if it is the user's own. */
export type DelegationType = {
  name: string;
  brief: string;
  effort?: string;
  may: Grant[];
  rules?: string;
  file?: string;
};

const builtIn = new Map(Object.entries({ review, "fix-my-pr": fixMyPr, investigate, "new-work": newWork }));

const header = z.strictObject({
  effort: word.regex(/^\w+$/, "must be one word").nullish(),
  may: z
    .preprocess(
      (value) => (typeof value === "string" ? value.split(",") : (value ?? [])),
      z.array(word.pipe(z.enum(["read", ...grants]))),
    )
    .refine(
      (may) => may.includes("edit") || !may.some((grant) => grant === "push" || grant === "draft"),
      "needs edit, if it has push or draft",
    ),
});

function read(name: string, file: string): DelegationType {
  const text = file.replace(/\r\n?/g, "\n").trim();
  const [, front = "", brief = text] =
    /^---[ \t]*\n([\s\S]*?)^---[ \t]*$([\s\S]*)/m.exec(text.startsWith("---") ? text : "") ?? [];
  if (brief.startsWith("---")) throw new Error("its header has no closing --- line");
  const table = Bun.YAML.parse(front) ?? {};
  if (typeof table !== "object")
    throw new Error('its header must be lines such as "may: [edit]", with a space after the colon');
  const keys = Object.entries(table).map(([key, value]) => [key.toLowerCase(), value]);
  const { data, error } = header.safeParse({ may: [], ...Object.fromEntries(keys) });
  if (error) throw new Error(describeIssues(error));
  if (!brief.trim()) throw new Error("it has no brief");
  return {
    name,
    brief: brief.trim(),
    effort: data.effort ?? undefined,
    may: grants.filter((grant) => data.may.includes(grant)),
  };
}

const filesIn = (dir: string) =>
  new Map(
    (existsSync(dir) ? readdirSync(dir) : [])
      .filter((file) => /^[^.].*\.md$/i.test(file))
      .map((file) => [file.slice(0, -3).toLowerCase(), join(dir, file)]),
  );

export const typeNames = (dir: string): string[] => [...new Set([...builtIn.keys(), ...filesIn(dir).keys()])];

/** Lines that are added to a type's briefs, without replacing the type. Those of `all` go into every brief. */
export const rulesFile = (dir: string, name: string): string =>
  filesIn(join(dir, "rules")).get(name) ?? join(dir, "rules", `${name}.md`);

export function findType(dir: string, wanted: string): DelegationType {
  const type = definitionOf(dir, wanted);
  const rules = [...new Set(["all", type.name])]
    .map((name) =>
      readConfigFile(rulesFile(dir, name))
        .replace(/\r| ?<!--.*?-->/g, "")
        .trim(),
    )
    .filter(Boolean)
    .join("\n");
  return { ...type, rules };
}

/** The user's own file takes a built-in type's place. */
function definitionOf(dir: string, wanted: string): DelegationType {
  const name = wanted.trim().toLowerCase();
  const [file, own] = [filesIn(dir).get(name), builtIn.get(name)];
  if (!file && own) return read(name, own);
  if (!file)
    throw new MusterError(`There is no type "${oneLine(wanted)}". Choose from: ${typeNames(dir).join(", ")}.`, "usage");
  try {
    return { ...read(name, readConfigFile(file)), file };
  } catch (error) {
    throw new MusterError(`${file} is not a valid type: ${oneLine(messageOf(error), 300)}. Fix or remove it.`);
  }
}

/** A file can be edited by an agent, so one that grants more than the built-in type never starts unasked. */
export function isAsBuiltIn({ name, may }: DelegationType): boolean {
  const own = builtIn.get(name);
  return own !== undefined && may.every((grant) => read(name, own).may.includes(grant));
}
