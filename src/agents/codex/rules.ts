import { firstRun, ready, type ScreenRule, theQuestion } from "../rules";
import { dialogKeys } from "./composer";

const notice: ScreenRule["quote"] = ["latest", /^■ ((?:.+\n?)+)/g];

export const rules: ScreenRule[] = [
  { id: "action-required", status: "waiting", reason: "a dialog is open", when: { title: /^\[ . \] Action Required/ } },
  { id: "starting", status: "starting", reason: "starting up", when: { title: /^(\S )?Starting\b/ } },
  { id: "spinner", status: "working", reason: "in a turn", when: { title: /^[\u2801-\u28ff] (?!Ready \|)/ } },
  { id: "ready", status: "idle", reason: "ready", when: { title: /^(\S )?Ready \|/ } },

  firstRun(/1\. Sign in with ChatGPT/, "Codex is not logged in. Open the session to sign in"),
  {
    id: "dialog",
    status: "waiting",
    reason: "a dialog is open",
    composer: "absent",
    when: { bottom: dialogKeys },
    quote: theQuestion,
  },
  {
    id: "menu",
    status: "waiting",
    reason: "a menu is open",
    composer: "absent",
    when: { screen: /^ {0,2}[›>] \d+\. \S[\s\S]{0,4000}?^ +\d+\. \S/m },
    quote: theQuestion,
  },
  // It never gives up on this one, so it would otherwise look busy for good.
  {
    id: "waiting-for-network",
    status: "error",
    reason: "it waits for the network",
    isMidTurn: true,
    when: { latest: /^[•◦] Reconnecting\.\.\. waiting for network/ },
  },
  {
    id: "retrying",
    status: "working",
    reason: "retrying after an API error",
    isMidTurn: true,
    when: { latest: /^[•◦] Reconnecting\.\.\. / },
  },
  {
    id: "interrupt-hint",
    status: "working",
    reason: "in a turn",
    when: { footer: /\besc to interrupt\b|\btab to queue\b/ },
  },
  {
    id: "status-line",
    status: "working",
    reason: "in a turn",
    when: { latest: /^[•◦] [^\n]*\(\d[\dhms ]*• esc to interrupt\)(?![\s\S]*Worked for )/ },
  },
  {
    id: "limit",
    status: "limited",
    reason: "a usage limit was reached",
    when: { latest: /^■ [\s\S]*(\bstatus:?\s+429\b|\b(usage|rate)\s+limit\b)/i },
    quote: notice,
  },
  {
    id: "api-error",
    status: "error",
    reason: "the turn failed",
    when: {
      latest:
        /^■ (?!Conversation interrupted)[\s\S]*(\bstatus:?\s+\d{3}\b|error|stream\s+disconnected|high\s+demand|sign\s+in|context\s+window)/i,
    },
    quote: notice,
  },
  ready,
];
