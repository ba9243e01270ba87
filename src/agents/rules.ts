import type { Status } from "../common/status";
import { oneLine } from "../common/text";
import type { Verdict } from "./definition";
import type { Composer, Screen } from "./screen";

const regions = {
  title: ({ title }) => title ?? "",
  program: ({ program }) => program ?? "",
  screen: ({ lines }) => lines.join("\n"),
  /** The last three lines that hold text, where a dialog lists its keys. */
  bottom: ({ lines }) => lines.filter(Boolean).slice(-3).join("\n"),
  /** The line that the cursor is on or, on a saved screen, the last. */
  cursorLine: ({ lines, cursor }) => lines[cursor?.y ?? lines.length - 1] ?? "",
  /** That line up to the cursor, blanks included, if nothing follows the cursor. */
  beforeCursor: ({ lines, cursor }) => {
    const line = lines[cursor?.y ?? -1] ?? "";
    const blanks = (cursor?.x ?? 0) - Bun.stringWidth(line);
    return blanks < 0 ? "" : line + " ".repeat(blanks);
  },
  /** What is under the composer. */
  footer: ({ lines }, composer) => (composer ? lines.slice(composer.bottom + 1).join("\n") : ""),
  above: ({ lines }, composer) => lines.slice(0, composer?.top ?? 0).join("\n"),
  /** The entry just above the composer, from its mark at the left edge. An answer's own lines are indented. */
  latest: ({ lines }, composer) => {
    const above = lines.slice(0, composer?.top ?? 0);
    const start = above.findLastIndex((line) => /^[^\s\p{L}\p{N}]( |$)/u.test(line));
    return start < 0 ? "" : above.slice(start).join("\n");
  },
} satisfies Record<string, (screen: Screen, composer: Composer | undefined) => string>;

type Region = keyof typeof regions;

const composerIs = {
  absent: (composer) => !composer,
  shown: (composer) => Boolean(composer),
  empty: (composer) => composer?.text === "",
} satisfies Record<string, (composer: Composer | undefined) => boolean>;

export type ScreenRule = {
  id: string;
  status: Status;
  /** `{program}` stands for the foreground program. */
  reason: string;
  /** Every region named must match. */
  when: Partial<Record<Region, RegExp>>;
  composer?: keyof typeof composerIs;
  /** Its last match in the region, or that match's groups, is a better reason. */
  quote?: [Region, RegExp];
  /** The turn is still running, as when a failed request is being retried. */
  isMidTurn?: boolean;
};

export type RuleMatch = Verdict & { rule: string; isMidTurn?: boolean };

/** The first rule on the title that matches, and the first on the screen. */
export function matchRules(rules: ScreenRule[], screen: Screen, composer: Composer | undefined) {
  const read = new Map<Region, string>();
  const textOf = (region: Region) => {
    if (!read.has(region)) read.set(region, regions[region](screen, composer));
    return read.get(region) ?? "";
  };
  const holds = (rule: ScreenRule) =>
    (!rule.composer || composerIs[rule.composer](composer)) &&
    Object.entries(rule.when).every(([region, pattern]) => pattern.test(textOf(region as Region)));

  const first = (isOnTitle: boolean): RuleMatch | undefined => {
    const rule = rules.find((candidate) => "title" in candidate.when === isOnTitle && holds(candidate));
    if (!rule) return undefined;
    const quoted = rule.quote && [...textOf(rule.quote[0]).matchAll(rule.quote[1])].at(-1);
    const reason = quoted
      ? quoted.slice(1).filter(Boolean).join(": ") || quoted[0]
      : rule.reason.replace("{program}", () => screen.program || "a command");
    return { rule: rule.id, status: rule.status, reason: oneLine(reason), isMidTurn: rule.isMidTurn };
  };
  return { title: first(true), screen: first(false) };
}

/** A screen that asks for a login or the like, where the reason has to say what to do. */
export const firstRun = (screen: RegExp, reason: string, composer: ScreenRule["composer"] = "absent"): ScreenRule => ({
  id: "first-run",
  status: "waiting",
  reason,
  composer,
  when: { screen },
});

/** An agent's last rule: with nothing else going on, its composer shows that it is ready. */
export const ready: ScreenRule = { id: "composer", status: "idle", reason: "ready", composer: "shown", when: {} };

/** Quotes the question that a dialog asks. */
export const theQuestion: ScreenRule["quote"] = ["screen", /^ {0,4}(\p{L}[^\n?]{8,200}\?)(?: |$)/gmu];

/** Quotes the tool and its subject, or else the question, of a dialog drawn in a box. */
export const askedInBox: ScreenRule["quote"] = [
  "screen",
  /^ {0,2}│ (?:\? +(\w+) +(?! )(.+?)(?<! )(?: ←)?|(?!Allow execution)(\p{L}.{8,}\?)) *│$/gmu,
];

/** Matches a line that starts so, if all that follows it is indented this far. */
export const lastEntry = (start: RegExp, indent: number): RegExp =>
  new RegExp(`^${start.source}(?![\\s\\S]*?^ {0,${indent - 1}}\\S)`, "m");
