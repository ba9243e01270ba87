import type { Agent, Launch, LaunchRequest } from "../definition";
import type { ScreenRule } from "../rules";
import type { Composer, Screen } from "../screen";

const shells = /^-?(sh|ash|bash|dash|zsh|fish|m?ksh|t?csh|nu|elvish|xonsh|pwsh)$/;
const promptEnd = /[$#%>❯»λ](\s+|$)/;
// Another program counts as being at a prompt only on a line such as `>>> ` or `sqlite> `.
const replPrompt = /^\S*[$#>❯] $/;

function launch({ configured, args, env }: LaunchRequest): Launch {
  const shell = configured.command ?? env.SHELL ?? "/bin/sh";
  const [first] = args;
  if (first === undefined) return { argv: [shell, ...configured.args] };
  // As with ssh and tmux, a command given as one quoted word is for the shell to read.
  const isCommandLine = args.length === 1 && /[\s;&|<>$]/.test(first) && !Bun.which(first, { PATH: env.PATH });
  return { argv: isCommandLine ? [shell, "-c", first] : args };
}

/** The prompt line, with whatever is typed on it. */
function findComposer({ lines, cursor, program = "sh", isScript }: Screen): Composer | undefined {
  const row = cursor?.y ?? lines.length - 1;
  const line = lines[row] ?? "";
  const column = cursor?.x ?? Bun.stringWidth(line) + 1;
  const before = Bun.sliceAnsi(line + " ".repeat(column), 0, column);
  const at = (text: string) => ({ text: text.trim(), top: row, bottom: row });
  if (!line) return undefined;
  if (!shells.test(program) || isScript?.()) return replPrompt.test(before) ? at(line.slice(before.length)) : undefined;

  const prompt = promptEnd.exec(before);
  // A right-hand prompt lies beyond a gap.
  const after = line.slice(before.length).split(/\s{2}/, 1)[0] ?? "";
  if (prompt) return at(before.slice(prompt.index + 1) + after);
  return cursor && /[^?:] $/.test(before) ? at(after) : undefined;
}

const rules: ScreenRule[] = [
  {
    id: "question",
    status: "waiting",
    reason: "a question is open",
    when: { cursorLine: /([[(]y(es)?\/no?\b[^\n]{0,20}[\])][?:]?|\b(password|passphrase)\b[^\n]*:)$/i },
    quote: ["cursorLine", /.+/g],
  },
  {
    id: "input",
    status: "waiting",
    reason: "a question is open",
    composer: "absent",
    when: { beforeCursor: /\S.*[?:] $/ },
    quote: ["cursorLine", /.+/g],
  },
  { id: "prompt", status: "idle", reason: "at the prompt", composer: "shown", when: {} },
  { id: "running", status: "working", reason: "running {program}", when: { program: /./ } },
];

export const shell: Agent = {
  name: "shell",
  installHint: "Check its spelling and your PATH",
  options: [],
  launch,
  rules,
  findComposer,
  input: { kind: "terminal" },
};
