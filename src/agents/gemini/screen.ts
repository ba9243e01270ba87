import { askedInBox, firstRun, ready, type ScreenRule } from "../rules";
import { type Composer, composerOf, isBorder, type Screen } from "../screen";

/** Earlier prompts look the same, but only the composer is under a rule across the screen. */
export function findComposer({ lines }: Screen): Composer | undefined {
  const top = lines.findLastIndex(isBorder);
  const first = lines.findIndex((line, row) => row > top && /^ [>*!]( |$)/.test(line));
  if (top < 0 || first < 0 || lines.slice(top).some((line) => /^ ?╭/.test(line))) return undefined;
  const end = lines.findIndex((line, row) => row > first && /^ ?\S/.test(line));
  const bottom = end < 0 ? lines.length : end;
  const inside = lines.slice(first, bottom).map((line) => line.replace(/^ [>*]/, ""));
  return composerOf(inside, { top, bottom: bottom - 1, placeholder: /^Type your message or @/ });
}

// A failure stands until a prompt, an answer or another failure follows it.
const failed = (cause: string) =>
  new RegExp(String.raw`^✕ \[API Error:${cause}(?![\s\S]*?^( [>*] |✦ |✕ \[API Error))`, "m");
const notice: ScreenRule["quote"] = ["above", /^✕ \[([^\]]+)/gm];

export const rules: ScreenRule[] = [
  { id: "action-required", status: "waiting", reason: "a dialog is open", when: { title: /^✋/ } },
  { id: "working", status: "working", reason: "in a turn", when: { title: /^[✦⏲]/ } },
  { id: "ready", status: "idle", reason: "ready", when: { title: /^◇/ } },

  firstRun(
    /^│ +(How would you like to authenticate|Enter Gemini API Key|\S? ?Waiting for authentication)/m,
    "Gemini CLI is not logged in. Open the session to sign in or give it an API key",
  ),
  {
    id: "picker",
    status: "waiting",
    reason: "it asks which conversation to resume",
    composer: "absent",
    when: { screen: /^ (Chat Sessions \(|Navigate: ↑|Loading sessions|No auto-saved conversations|.*Index +│ Msgs)/m },
  },
  {
    id: "dialog",
    status: "waiting",
    reason: "a dialog is open",
    composer: "absent",
    when: { bottom: /╰─+╯$/, screen: /│ +● +\d+\. |Esc to (cancel|close)/ },
    quote: askedInBox,
  },
  {
    id: "retrying-limit",
    status: "limited",
    reason: "rate limited",
    isMidTurn: true,
    when: { above: /^\S[^\n]*Cooling down[^\n]*\n*(?![\s\S])|^ [\u2801-\u28ff] [^\n]*Cooling down/m },
  },
  {
    id: "spinner",
    status: "working",
    reason: "in a turn",
    when: { above: /^ [\u2801-\u28ff] |^\S[^\n]*Retrying in [^\n]*\n*(?![\s\S])/m },
  },
  {
    id: "limit",
    status: "limited",
    reason: "rate limited",
    when: { above: failed("[^\\]✕]*(429|quota)") },
    quote: notice,
  },
  { id: "api-error", status: "error", reason: "the turn failed", when: { above: failed("") }, quote: notice },
  ready,
];
