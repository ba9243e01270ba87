import { basename, resolve } from "node:path";
import type { JSX } from "@opentui/solid";
import { createSignal, For, Show } from "solid-js";
import { createStore } from "solid-js/store";
import type { LiveStore } from "../client/live-store";
import { shortPath } from "../client/wording";
import { messageOf } from "../common/errors";
import { firstFree, harmless } from "../common/text";
import { expandHome } from "../config/paths";
import { Dialog } from "./dialog";
import { theme } from "./theme";

type Props = { store: LiveStore; onCreated(id: string): void; onClose(): void };

const fields = ["name", "agent", "dir", "worktree", "prompt"] as const;
type Field = (typeof fields)[number];

export function NewSession(props: Props) {
  const [form, setForm] = createStore({
    name: "",
    agent: "",
    dir: shortPath(process.cwd()),
    worktree: false,
    prompt: "",
  });
  const [agents, setAgents] = createSignal<string[]>([]);
  const [field, setField] = createSignal<Field>("name");
  const [problem, setProblem] = createSignal("");
  const [isBusy, setBusy] = createSignal(false);

  const { sessions } = props.store.api();
  const loading = sessions.choices().then(
    (choices) => {
      setAgents(choices.agents);
      setForm({ agent: choices.defaultAgent });
    },
    (error) => setProblem(messageOf(error)),
  );

  const dir = () => resolve(expandHome(form.dir.trim()));
  const suggestedName = () =>
    firstFree(basename(dir()) || "session", (name) =>
      props.store.state.sessions.some((session) => session.name === name),
    );
  const next = <T,>(items: readonly T[], item: T, step: number) =>
    items.at((items.indexOf(item) + step) % items.length) ?? item;
  const move = (step: number) => () => setField(next(fields, field(), step));
  const change = (step: number) => () =>
    field() === "agent"
      ? loading.then(() => setForm({ agent: next(agents(), form.agent, step) }))
      : setForm({ worktree: !form.worktree });

  async function submit(): Promise<void> {
    if (isBusy()) return;
    setBusy(true);
    try {
      await loading;
      const { session } = await props.store.api().sessions.create({
        name: form.name.trim() || suggestedName(),
        agent: form.agent || undefined,
        prompt: form.prompt.trim() || undefined,
        place: { dir: dir(), worktree: form.worktree },
      });
      props.onCreated(session.id);
    } catch (error) {
      setProblem(messageOf(error));
    }
    setBusy(false);
  }

  const Line = (line: { field: Field; label: string; children: JSX.Element }) => (
    <box flexDirection="row" height={1} onMouseDown={() => setField(line.field)}>
      <text
        width={13}
        fg={field() === line.field ? theme.accent : theme.textMuted}
      >{`${field() === line.field ? "▸" : " "} ${line.label}`}</text>
      {line.children}
    </box>
  );

  const TextLine = (line: { field: "name" | "dir" | "prompt"; label: string; placeholder?: string }) => (
    <Line field={line.field} label={line.label}>
      <input
        flexGrow={1}
        maxLength={100_000}
        value={form[line.field]}
        placeholder={line.placeholder ?? ""}
        focused={field() === line.field}
        onInput={(value) => setForm(line.field, value)}
        textColor={theme.text}
        focusedTextColor={theme.text}
        placeholderColor={theme.textMuted}
        backgroundColor={theme.panel}
        focusedBackgroundColor={theme.selectionBg}
      />
    </Line>
  );

  const isChoice = () => field() === "agent" || field() === "worktree";
  return (
    <Dialog
      title="New session"
      onClose={props.onClose}
      keys={[
        { key: "return", run: submit, hint: ["Enter", isBusy() ? "starting…" : "start"] },
        { key: "tab", run: move(1), hint: ["Tab", "next field"] },
        { key: "down", run: move(1) },
        { key: "shift+tab", run: move(-1) },
        { key: "up", run: move(-1) },
        ...(isChoice()
          ? [
              { key: "right", run: change(1), hint: ["←→", "change"] as [string, string] },
              { key: "space", run: change(1) },
              { key: "left", run: change(-1) },
            ]
          : []),
      ]}
    >
      <box>
        <TextLine field="name" label="Name" placeholder={harmless(suggestedName())} />
        <Line field="agent" label="Agent">
          <text>
            <For each={agents()}>
              {(agent) => (
                <span
                  style={{ fg: agent === form.agent ? theme.text : theme.textMuted }}
                >{`${agent === form.agent ? "◉" : "○"} ${agent}  `}</span>
              )}
            </For>
          </text>
        </Line>
        <TextLine field="dir" label="Directory" />
        <Line field="worktree" label="Worktree">
          <text fg={theme.text}>{`[${form.worktree ? "x" : " "}] work on a new branch, in a git worktree`}</text>
        </Line>
        <TextLine field="prompt" label="Prompt" placeholder="optional" />
      </box>
      <Show when={problem()}>
        <text fg={theme.statusError}>{harmless(problem())}</text>
      </Show>
    </Dialog>
  );
}
