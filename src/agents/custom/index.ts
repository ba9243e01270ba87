import { basename } from "node:path";
import { describeIssues, forEachTomlFile } from "../../config/parse";
import { expandHome } from "../../config/paths";
import type { Agent, Launch, LaunchRequest } from "../definition";
import { ready, type ScreenRule } from "../rules";
import { type Composer, composerOf, type Screen } from "../screen";
import { type AgentFile, agentFile } from "./schema";

/** The file's rules go first. One with the id of a built-in rule takes its place. */
function withRules(builtIn: ScreenRule[], { rules }: AgentFile): ScreenRule[] {
  const own = rules.map(({ id, disabled, status, reason, composer, cursor_line: cursorLine, ...regions }, index) => {
    const when = Object.fromEntries(Object.entries({ ...regions, cursorLine }).filter(([, pattern]) => pattern));
    const name = id ?? `rule-${index + 1}`;
    const rule: ScreenRule[] =
      status && !disabled ? [{ id: name, status, reason: reason ?? status, composer, when }] : [];
    return { id: name, rule };
  });
  return [
    ...own.flatMap(({ id, rule }) => (builtIn.some((other) => other.id === id) ? [] : rule)),
    ...builtIn.flatMap((rule) => own.find(({ id }) => id === rule.id)?.rule ?? rule),
  ];
}

function define(name: string, file: AgentFile): Agent {
  const filled = (words: string[] | undefined, field: string, value: string | undefined) =>
    value === undefined ? [] : (words ?? []).map((word) => word.replaceAll(`{${field}}`, () => value));

  function launch({ configured, args, model, effort, conversation }: LaunchRequest): Launch {
    const isResuming = conversation?.exists && file.resume;
    const conversationId = isResuming ? conversation.id : file.new && (conversation?.id ?? crypto.randomUUID());
    const ours = [
      ...filled(file.model, "model", model),
      ...filled(file.effort, "effort", effort),
      ...filled(isResuming || file.new, "id", conversationId),
    ];
    return {
      argv: [
        configured.command ?? expandHome(file.command ?? name),
        ...(file.args ?? []),
        ...configured.args,
        ...ours,
        ...args,
      ],
      conversationId,
    };
  }

  /** The prompt counts only on the cursor's line or among the last few, since earlier ones stay on the screen. */
  function findComposer({ lines, cursor }: Screen): Composer | undefined {
    const rows = lines.map((line, row) => (file.prompt?.test(`${line} `) ? row : -1));
    const top = cursor && rows.includes(cursor.y) ? cursor.y : rows.at(-1);
    if (!file.prompt || top === undefined || top < 0) return undefined;
    return composerOf([`${lines[top]} `.replace(file.prompt, "")], { top, bottom: top });
  }

  return {
    name,
    installHint: `Check \`command\` in agents/${name}.toml`,
    options: (["model", "effort"] as const).filter((option) => file[option]),
    flags: { resumes: Boolean(file.resume), continue: file.continue, autoApprove: file.auto_approve },
    launch,
    rules: withRules([{ ...ready, id: "prompt" }], file),
    findComposer,
    input: { kind: "terminal", isAgent: true },
    conversationOnScreen: ({ lines }) => file.conversation_id?.exec(lines.join("\n"))?.[1],
  };
}

/** The built-in agents with the user's files on top. A broken file costs only itself, and its last good state stands. */
export function loadAgents(dirs: string[], builtIn: readonly Agent[], previous: readonly Agent[]) {
  const agents = new Map(builtIn.map((agent) => [agent.name, agent]));
  const visit = (path: string, readTable: () => unknown) => {
    const name = basename(path).slice(0, -".toml".length).toLowerCase();
    if (!/^[a-z][\w-]*$/.test(name)) throw new Error("its name must be letters, digits and dashes");
    const last = previous.find((agent) => agent.name === name);
    if (last) agents.set(name, last);
    const { data, error } = agentFile.safeParse(readTable());
    if (error) throw new Error(describeIssues(error));
    const base = builtIn.find((agent) => agent.name === name);
    const [extra] = Object.keys(data).filter((key) => key !== "rules");
    if (base && extra)
      throw new Error(`${extra} cannot be set here for a built-in agent. Use [agents.${name}] in config.toml`);
    const unknown = data.rules.find(({ id, disabled }) => disabled && !base?.rules.some((rule) => rule.id === id));
    if (base && unknown)
      throw new Error(`there is no rule "${unknown.id}" to disable. \`muster explain\` shows the ids`);
    agents.set(name, base ? { ...base, rules: withRules(base.rules, data) } : define(name, data));
  };
  const problems = dirs.flatMap((dir) => forEachTomlFile(dir, "agent", visit));
  return { agents: [...agents.values()], problems };
}

/** Stands in for an agent whose file has gone, so that its sessions can still be seen, stopped and removed. */
export const missingAgent = (name: string): Agent => define(name, { rules: [] });
