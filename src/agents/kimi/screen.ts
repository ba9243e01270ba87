import { firstRun, ready, type ScreenRule } from "../rules";
import { type Composer, composerOf, type Screen } from "../screen";

export function findComposer({ lines }: Screen): Composer | undefined {
  const top = lines.findLastIndex((line) => /^ ?╭/.test(line));
  const bottom = lines.findLastIndex((line) => /^ ?╰/.test(line));
  const isCovered = lines.slice(bottom).some((line) => /^ ?─{8}/.test(line));
  if (top < 0 || bottom < top || isCovered || !/^ ?│ [>!] /.test(lines[top + 1] ?? "")) return undefined;
  return composerOf(
    lines.slice(top + 1, bottom).map((line) => line.replace(/^ ?│( >)?|│$/g, "")),
    { top, bottom },
  );
}

// The spinner is one column to the left of an answer's text.
const spinner = String.raw`^ {2}([\u2801-\u28ff]|\ud83c[\udf11-\udf18])`;
const failed = (code: string) =>
  new RegExp(String.raw`^ {3}Error: \[${code}[\s\S]{0,600}share\s+it\s+publicly\.\s*(?![\s\S])`, "m");
const notice: ScreenRule["quote"] = ["above", /^ {3}Error: \[[\w.]+\] (.+)/gm];

export const rules: ScreenRule[] = [
  {
    id: "dialog",
    status: "waiting",
    reason: "a dialog is open",
    composer: "absent",
    when: { screen: /^ ( *↑\/?↓ (select|navigate)|.*↵ (confirm|choose))/m },
    quote: ["screen", /^ {2,3}(?:\$ (.+)|(?:\? )?(\p{L}.*\?)$)/gmu],
  },
  firstRun(/^ │ +Model: +not set/m, "Kimi Code is not logged in. Open the session and run /login", "shown"),
  {
    id: "retrying-limit",
    status: "limited",
    reason: "rate limited",
    isMidTurn: true,
    when: { above: new RegExp(`${spinner} Retrying[^\\n]*RateLimit`, "m") },
  },
  { id: "spinner", status: "working", reason: "in a turn", when: { above: new RegExp(spinner, "m") } },
  {
    id: "tool",
    status: "working",
    reason: "in a turn",
    when: { above: /^ \S Running a command(?![\s\S]*?^ \S )(?![\s\S]*Interrupted)/m },
  },
  {
    id: "limit",
    status: "limited",
    reason: "rate limited",
    when: { above: failed("provider\\.rate_limit") },
    quote: notice,
  },
  { id: "api-error", status: "error", reason: "the turn failed", when: { above: failed("") }, quote: notice },
  ready,
];
