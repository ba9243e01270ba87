// A repository's settings. Several widen what happens unasked, so they live in the store and not in a file.
import { z } from "zod";
import { MusterError } from "../common/errors";
import { oneLine, shellJoin } from "../common/text";
import { argument, count, flag, word } from "../config/values";
import { forgeKinds, mergeMethods } from "../forge/forge";
import { isSlug } from "../forge/rest";

export const updateLevels = ["patch", "minor", "major"] as const;

const text = argument.trim().max(4000);
const list = text.transform((items) =>
  items.split(items.includes(",") ? /[,\n]/ : /\s/).flatMap((item) => item.trim() || []),
);
const oneOf = <const T extends readonly string[]>(values: T) => word.pipe(z.enum(values)).meta({ values });
const onOrOff = flag.meta({ values: [false, true] });
const address = text
  .pipe(z.url({ protocol: /^https?$/, error: "must be an address such as https://git.example.com" }))
  .refine((url) => !/[@?#]/.test(url), "must have no password or query in it")
  .transform((url) => url.replace(/\/+$/, ""));

const rules = {
  remote: [text.regex(/^[^-\s]\S*$/, "must be a remote's name"), "The remote to fetch from and push to"],
  base: [text.regex(/^[^-\s]\S*$/, "must be a branch's name"), "The branch that work starts from and merges into"],
  // It is typed, since stepping through the kinds would send the host each one's token.
  forge: [
    word.pipe(z.enum(["none", ...forgeKinds])),
    "What holds its pull requests: github, gitea (Forgejo too) or none",
  ],
  forge_url: [address, "That server's web address"],
  project: [text.refine(isSlug, "must be OWNER/NAME"), "Its OWNER/NAME there"],
  copy: [
    list.refine((all) => !all.some((path) => /^[/~]|(^|\/)\.\.(\/|$)/.test(path)), "must be paths inside it"),
    "Ignored files to copy into each new worktree, with commas between: .env, config/*.key",
  ],
  setup: [text, "A command to run in each new worktree. Without this, .muster/setup runs, if it is there"],
  repair: [onOrOff, "Tell a task's agent of failing checks, conflicts and requested changes"],
  repair_attempts: [count.pipe(z.int().min(1).max(50)), "The most repairs of one pull request, before it asks you"],
  repair_cooldown_seconds: [count, "The least time between two repairs. It doubles with each"],
  auto_merge: [onOrOff, "Merge a finished, green pull request without asking"],
  merge_method: [oneOf(mergeMethods), "How to merge, if the forge allows it"],
  dependabot: [onOrOff, "Merge green dependency updates, and start a session to fix a red one"],
  dependabot_level: [oneOf(updateLevels), "The largest update that is merged"],
  bots: [list, "The accounts whose pull requests are dependency updates"],
  tracker: [
    word
      .regex(/^(forge|linear|plugin:[a-z][a-z\d-]*)$/, "must be forge, linear or plugin:NAME")
      .meta({ values: ["forge", "linear"] }),
    "Where its issues are: forge, linear or plugin:NAME",
  ],
  move_issues: [onOrOff, "Move a task's issue on as its pull request opens and merges"],
  reviews: [onOrOff, "In the workday, start an agent on each review that is requested of you"],
  fix_my_prs: [
    onOrOff,
    "In the workday, start an agent on each of your pull requests that needs work, and push its fixes",
  ],
} as const;

export type RepoSettings = { -readonly [Key in keyof typeof rules]: z.output<(typeof rules)[Key][0]> };

export const defaultSettings: RepoSettings = {
  remote: "origin",
  base: "main",
  forge: "none",
  forge_url: "",
  project: "",
  copy: [],
  setup: "",
  repair: true,
  repair_attempts: 5,
  repair_cooldown_seconds: 60,
  auto_merge: false,
  merge_method: "merge",
  dependabot: false,
  dependabot_level: "minor",
  bots: ["dependabot[bot]", "renovate[bot]", "renovate"],
  tracker: "forge",
  move_issues: false,
  reviews: false,
  fix_my_prs: false,
};

const keys = Object.keys(rules) as (keyof RepoSettings)[];

/** Reads settings as people type them. An empty one goes back to its default. */
export function readSettings(typed: Record<string, string>): Partial<RepoSettings> {
  const entries = Object.entries(typed).map(([name, value]) => {
    const key = keys.find((known) => known === name.toLowerCase().replaceAll("-", "_"));
    if (!key)
      throw new MusterError(
        `${oneLine(name)} is not a repository's setting. Choose from: ${keys.join(", ")}.`,
        "usage",
      );
    if (value.trim() === "") return [key, undefined];
    const { data, error } = rules[key][0].safeParse(value);
    if (error) throw new MusterError(`${key}: ${error.issues[0]?.message}. Give another value.`, "usage");
    return [key, data];
  });
  return Object.fromEntries(entries);
}

/** For advice, which may be read in another repository's folder. */
export const settingCommand = (repo: string, ...words: string[]): string =>
  `\`${shellJoin(["muster", "repo", "set", repo, ...words])}\``;

/** For a screen that lists them. `values` is null for free text. */
export const describeSettings = () =>
  keys.map((key) => ({
    key,
    description: rules[key][1],
    values: (rules[key][0].meta()?.values ?? null) as (string | boolean)[] | null,
  }));
