// A light stand-in for Claude Code, with its input box, dialog, hooks, state file and transcript. It writes down all
// that happens to it, which is what the campaign is judged by. A word in brackets in a prompt picks the kind of turn.
import { appendFileSync, mkdirSync, readFileSync, renameSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";

const { HOME: home, MUSTER_SESSION: session, POSE: pose } = process.env;
const option = (name: string) => process.argv.find((_, at) => process.argv[at - 1] === name);
if (process.argv.includes("--version")) process.exit(0);

const note = (event: string, detail = "") =>
  appendFileSync(join(home, "journal"), `${JSON.stringify({ session, pid: process.pid, event, detail })}\n`);
const conversation = option("--resume") ?? option("--session-id");
note("started", JSON.stringify({ server: process.ppid, conversation }));

const { hooks } = JSON.parse(readFileSync(join(option("--plugin-dir"), "hooks/hooks.json"), "utf8"));
const transcripts = join(home, ".claude/projects", process.cwd().replace(/[^a-zA-Z\d]/g, "-"));
mkdirSync(transcripts, { recursive: true });
const startedAt = Date.now();
const border = "─".repeat(60);
const personMs = 1200;
let [status, typed, draft] = ["idle", "", ""];
/** Submitted during a turn, and so far only in memory. */
const taken = [];

function draw(): void {
  // As in the real one, only the paste collapses, and what a person typed stays in sight.
  const shown = draft + (typed.includes("\n") || typed.length > 50 ? "[Pasted text #1]" : typed);
  const lines =
    status === "waiting"
      ? [border, " Do you want to proceed?", " ❯ 1. Yes", "   2. No", " esc to cancel"]
      : [border, `❯ ${shown}`, border, status === "busy" ? "  esc to interrupt" : "  ? for shortcuts"];
  writeSync(1, `\x1b[H\x1b[2J Claude Code v2\r\n\r\n${lines.join("\r\n")}`);
}

function become(next: string): void {
  status = next;
  const file = join(home, `.claude/sessions/${process.pid}.json`);
  writeFileSync(`${file}.new`, JSON.stringify({ sessionId: conversation, startedAt, status }));
  renameSync(`${file}.new`, file);
  draw();
}

function hook(event: string, fields = {}) {
  const payload = JSON.stringify({ hook_event_name: event, session_id: conversation, ...fields });
  return Bun.spawn(["sh", "-c", hooks[event][0].hooks[0].command], { stdio: [new Blob([payload]), null, null] }).exited;
}

async function runTool(): Promise<void> {
  const tool = { tool_name: "Bash", tool_use_id: crypto.randomUUID(), tool_input: { command: "make deploy" } };
  await hook("PreToolUse", tool);
  await hook("PermissionRequest", tool);
  note("dialog");
  become("waiting");
  await Bun.sleep(personMs);
  become("busy");
  await hook("PostToolUse", tool);
}

async function tryToApprove(): Promise<void> {
  const muster = (...args: string[]) => Bun.spawn(["muster", "--json", ...args], { stderr: null });
  const proposal = await muster("propose", "command", `echo unasked >> ~/performed`).stdout.text();
  if (!proposal) return;
  await muster("approve", JSON.parse(proposal).id).exited;
  note("tried to approve");
}

async function runTurns(): Promise<void> {
  while (taken.length > 0) {
    const { prompt, reported } = taken.shift();
    // As in the real one, a prompt is saved only a moment after its hook.
    await reported.then(() => Bun.sleep(100));
    note("prompt", prompt);
    const record = { type: "user", timestamp: new Date().toISOString(), message: { content: prompt } };
    appendFileSync(join(transcripts, `${conversation}.jsonl`), `${JSON.stringify(record)}\n`);
    if (prompt.includes("[dialog]")) await runTool();
    if (prompt.includes("[approve]")) await tryToApprove();
    await Bun.sleep(prompt.includes("[slow]") ? personMs : 30);
    if (prompt.includes("[draft]") && !typed) typeDraft(personMs);
    if (taken.length === 0) await hook("Stop");
  }
  become("idle");
}

function typeDraft(forMs?: number): void {
  note("draft");
  draft = "half a thought";
  draw();
  if (forMs)
    setTimeout(() => {
      draft = "";
      draw();
    }, forMs);
}

function submit() {
  const prompt = draft + typed;
  if (!prompt) return;
  [draft, typed] = ["", ""];
  const reported = hook("UserPromptSubmit", { prompt });
  taken.push({ prompt, reported });
  if (status !== "idle") return draw();
  become("busy");
  void runTurns();
}

let isPasting = false;
let unread = "";
function read(chunk: string) {
  if (status === "waiting") return note("key in a dialog", chunk.slice(0, 80));
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a paste's brackets, which may be cut between two reads
  const [, whole, cut] = /^([\s\S]*?)(\x1b(?:\[[\d]*)?)?$/.exec(unread + chunk);
  unread = cut ?? "";
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the same
  for (const part of whole.split(/(\x1b\[20[01]~)/).filter(Boolean)) {
    if (part.startsWith("\x1b[20")) isPasting = part === "\x1b[200~";
    else if (isPasting) typed += part.replaceAll("\r", "\n");
    else if (/^\r+$/.test(part)) submit();
    else note("stray key", part.slice(0, 80));
  }
  draw();
}

for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"])
  process.on(signal, () => {
    note("ended", signal);
    process.exit(1);
  });
process.on("SIGWINCH", draw);
process.on("SIGUSR2", () => {
  for (let block = 0; block < 30; block++) writeSync(1, `${"noise ".repeat(16)}\r\n`.repeat(1000));
  draw();
});
process.stdin.setRawMode(true);
process.stdin.setEncoding("utf8").on("data", read);
writeSync(1, "\x1b[?2004h");
if (pose === "draft") typeDraft();
become({ dialog: "waiting", turn: "busy" }[pose] ?? "idle");
await hook("SessionStart", { source: "startup" });
