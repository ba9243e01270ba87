import { askedInBox, firstRun, lastEntry, ready, type ScreenRule } from "../rules";
import { type Composer, composerOf, lastBorders, type Screen } from "../screen";

export function findComposer({ lines }: Screen): Composer | undefined {
  const { top, bottom } = lastBorders(lines);
  if (top < 0 || !/^[>*!]( |$)/.test(lines[top + 1] ?? "")) return undefined;
  const inside = lines.slice(top + 1, bottom).map((line) => line.replace(/^[>*]/, ""));
  return composerOf(inside, { top, bottom, placeholder: /^Type your message or @/ });
}

const notice: ScreenRule["quote"] = ["above", /^ {2}✕ \[([^\]]+)/gm];

export const rules: ScreenRule[] = [
  firstRun(
    /^ {2}│ (Select Authentication Method|Terms of Services and Privacy Notice)/m,
    "Qwen Code is not logged in. Open the session to choose a provider",
  ),
  {
    id: "dialog",
    status: "waiting",
    reason: "a dialog is open",
    composer: "absent",
    when: { bottom: /Waiting for user confirmation|[╰└]─+[╯┘]$|\bEsc to (cancel|close)\b/ },
    quote: askedInBox,
  },
  {
    id: "spinner",
    status: "working",
    reason: "in a turn",
    when: { above: /^ {2}[\u2801-\u28ff] [\s\S]{0,200}\besc\s+to\s+cancel\)\s*(?![\s\S])/m },
  },
  {
    id: "limit",
    status: "limited",
    reason: "rate limited",
    when: { above: lastEntry(/ {2}✕ \[API Error: [^\]✕]*(429|quota)/, 3) },
    quote: notice,
  },
  {
    id: "api-error",
    status: "error",
    reason: "the turn failed",
    when: { above: lastEntry(/ {2}✕ \[API Error/, 3) },
    quote: notice,
  },
  ready,
];
