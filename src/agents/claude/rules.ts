import { firstRun, ready, type ScreenRule, theQuestion } from "../rules";

const spinner = "[·✢✳✶✻✽*]";
const retrying = (cause: string) => new RegExp(`^${spinner} ${cause}[^]*\\bretrying\\s+in\\s`, "i");
const retryCause: ScreenRule["quote"] = ["latest", /^. ([^\n·]+)/g];
const notice: ScreenRule["quote"] = ["latest", /^. ((?:.+\n?)+)/g];

export const rules: ScreenRule[] = [
  {
    ...firstRun(
      /WARNING: Claude Code running in Bypass\s+Permissions/i,
      "it warns that auto-approve lets it run any command unasked. Accept only if you mean that",
    ),
    id: "bypass-warning",
  },
  firstRun(
    /Choose the text style|Select login method/,
    "Claude Code has not been set up yet. Open the session to pick a theme and log in",
  ),
  {
    ...firstRun(/Detected a custom API key/, "it found ANTHROPIC_API_KEY, and asks whether to use that"),
    id: "api-key",
  },
  {
    id: "dialog",
    status: "waiting",
    reason: "a dialog is open",
    composer: "absent",
    when: {
      bottom:
        /\b(esc\s+to\s+(cancel|close|decline|exit|go|reject|clear)|enter\s+to\s+(confirm|select|continue|submit))\b/i,
    },
    quote: theQuestion,
  },
  {
    id: "menu",
    status: "waiting",
    reason: "a menu is open",
    composer: "absent",
    when: { screen: /^ +❯ \d+\. \S/m },
    quote: theQuestion,
  },
  {
    id: "dialog-over-draft",
    status: "waiting",
    reason: "a dialog is open above a draft",
    when: { screen: /^ +Send or clear your message to answer[^\n]*\n+(?: +\S[^\n]*\n+)?─{3}[^\n]*\n❯\s+\S/m },
    quote: theQuestion,
  },
  {
    id: "retrying-login",
    status: "error",
    reason: "the API refuses the login",
    isMidTurn: true,
    when: { latest: retrying("40[13] ") },
    quote: retryCause,
  },
  {
    id: "retrying-limit",
    status: "limited",
    reason: "rate limited",
    isMidTurn: true,
    when: { latest: retrying("429 ") },
    quote: retryCause,
  },
  {
    id: "retrying",
    status: "working",
    reason: "retrying after an API error",
    isMidTurn: true,
    when: { latest: retrying("") },
  },
  { id: "interrupt-hint", status: "working", reason: "in a turn", when: { footer: /\besc to (interrupt|int\w*…)/ } },
  {
    id: "spinner",
    status: "working",
    reason: "in a turn",
    when: { latest: new RegExp(`^${spinner} \\p{L}[^\\n·]*…`, "u") },
  },
  {
    id: "limit",
    status: "limited",
    reason: "a usage limit was reached",
    when: { latest: /^∷ [\s\S]*(\(429\)|\b(usage|rate|your|session|weekly)\s+limit\b|\blimit\s+reached\b)/i },
    quote: notice,
  },
  {
    id: "api-error",
    status: "error",
    reason: "the turn failed",
    when: { latest: /^∷ [\s\S]*(API\s+Error|\/login|Invalid\s+API\s+key|Credit\s+balance|Prompt\s+is\s+too\s+long)/i },
    quote: notice,
  },
  { ...ready, composer: "empty" },
  // A draft hides the interrupt hint, so only the end of a turn, or no turn at all, shows that none is running.
  {
    id: "turn-ended",
    status: "idle",
    reason: "ready",
    composer: "shown",
    when: { latest: new RegExp(`^${spinner} \\p{L}+ for \\d|⎿\\s+Interrupted[^\\n]*\\n*$`, "u") },
  },
  {
    id: "no-turn-yet",
    status: "idle",
    reason: "ready",
    composer: "shown",
    when: { latest: /^$/, screen: /Claude Code v\d/ },
  },
];
