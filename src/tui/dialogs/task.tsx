import { createResource, createSignal } from "solid-js";
import { shortPath } from "../../client/wording";
import { cycle } from "../../common/choices";
import { oneLine } from "../../common/text";
import { type Line, muted, wrapped } from "../draw/spans";
import { createTextArea } from "../draw/text-area";
import { type Ui, useUi } from "../state/ui";
import { createSubmission, Dialog, DialogLines, dialogWidth } from "./dialog";
import { SearchPicker } from "./search-picker";

type Issue = { key: string; title: string };

/** The folder whose repository is meant: the selected session's, or else where the UI was opened. */
export const folderInView = (ui: Ui): string => ui.session()?.dir ?? process.cwd();

const choiceLine = (label: string, text: string): Line => ({
  left: [muted(label.padEnd(12)), { text, fg: "accent", bold: true }],
});

export function TaskForm(props: { dir: string; issue?: Issue }) {
  const ui = useUi();
  const { api } = ui.store;
  const { problem, isBusy, submit } = createSubmission();
  const area = createTextArea();
  const [agent, setAgent] = createSignal(ui.settings().default_agent);
  const [picked, setPicked] = createSignal<string>();
  const [dirs] = createResource(async () => {
    const trial = api.repos.set({ repo: { dir: props.dir }, settings: {}, dryRun: true });
    const [here, added] = await Promise.all([trial.catch(() => undefined), api.repos.list().catch(() => [])]);
    return [...new Set([here ?? [], added].flat().map(({ dir }) => dir))];
  });
  const dir = () => picked() ?? dirs()?.[0] ?? props.dir;
  const agents = () => ui.store.preferences.agents.flatMap(({ name, takesTasks }) => (takesTasks ? name : []));

  async function start(): Promise<void> {
    const request = { prompt: area.text(), issue: props.issue?.key, repos: [{ dir: dir() }], agents: [agent()] };
    const { started, failures, warnings } = await api.tasks.start(request);
    if (failures.length > 0) throw new Error(failures.join(" "));
    await ui.reveal(started[0]?.id ?? "");
    ui.say(warnings.join(" "));
  }

  const note = () =>
    isBusy() ? "Fetching, and making its worktree…" : "Its branch will be pushed, and a draft pull request opened.";
  return (
    <Dialog
      title={props.issue ? `New task: ${oneLine(`${props.issue.key} ${props.issue.title}`)}` : "New task"}
      problem={problem()}
      keys={[
        { keys: "enter", hint: "start", run: () => submit(start) },
        area.newLine,
        ...(props.issue
          ? []
          : [{ keys: "tab", hint: "repository", run: () => setPicked(cycle(dirs() ?? [], dir(), 1)) }]),
        { keys: "shift+tab", hint: "agent", run: () => setAgent(cycle(agents(), agent(), 1)) },
      ]}
    >
      <area.View placeholder={props.issue ? "anything to add to the issue" : "what should be done?"} />
      <DialogLines
        lines={[
          choiceLine("Repository", shortPath(dir())),
          choiceLine("Agent", agent()),
          ...wrapped(note(), dialogWidth(ui), "text_muted"),
        ]}
      />
    </Dialog>
  );
}

/** The tracker does the search, since it has more issues than one answer holds. */
export function IssuePicker(props: { dir: string }) {
  const ui = useUi();
  const search = async (words: string) =>
    (await ui.store.api.tasks.issues({ repo: { dir: props.dir }, words })).map((issue) => ({
      line: () => ({ left: [{ text: `${issue.key} `, bold: true }, { text: issue.title }] }),
      pick: () => ui.dialog.set(() => <TaskForm dir={props.dir} issue={issue} />),
    }));
  return (
    <SearchPicker
      title="Start a task from an issue"
      verb="choose"
      placeholder="search by words or number"
      search={search}
      typingPauseMs={300}
    />
  );
}
