import { createComputed, createSignal, on, Show } from "solid-js";
import { aboveChoices, readingMs } from "../../client/looks";
import { problemOf } from "../../client/ui-wording";
import { clamp } from "../../common/choices";
import { harmless } from "../../common/text";
import { type Line, muted, wrapped } from "../draw/spans";
import { useUi } from "../state/ui";
import { Dialog, DialogLines, dialogHeight, dialogWidth } from "./dialog";
import { EditProposal } from "./edit-proposal";
import { List } from "./list";

const glyphs = { dialog: "◐ ", alert: "✕ ", message: "✉ ", proposal: "? " };

/** What waits for the user, answered without opening the session. */
export function Inbox(props: { startAt?: string }) {
  const ui = useUi();
  const entries = () => ui.store.inbox;
  const [wantedId, setWantedId] = createSignal(props.startAt);
  const [problem, setProblem] = createSignal("");
  const index = () =>
    Math.max(
      entries().findIndex(({ id }) => id === wantedId()),
      0,
    );
  const entry = () => entries()[index()];
  let shownAt = -readingMs;
  createComputed(
    on(entry, (now, before) => {
      if ((now?.id !== wantedId() || before?.isUnopened) && before) shownAt = performance.now();
      if (now) setWantedId(now.id);
    }),
  );

  createComputed(() => entries().some(({ isUnopened }) => isUnopened) && ui.store.api.inbox.list().catch(() => {}));

  function goTo(at: number): void {
    setProblem("");
    setWantedId(entries()[clamp(at, 0, entries().length - 1)]?.id);
  }

  function answer(choice: number): void {
    const { id, choices = [] } = entry() ?? {};
    if (!id || choice >= choices.length || performance.now() - shownAt < readingMs) return;
    setProblem("");
    ui.store.api.inbox.answer({ id, choice: String(choice + 1) }).catch((error) => setProblem(problemOf(error)));
  }

  function open(): void {
    const session = ui.store.sessions.find(({ id }) => id === entry()?.sessionId);
    ui.closeDialog();
    if (session) ui.enter(session);
  }

  function read(): void {
    const { text = "", detail } = entry() ?? {};
    if (!detail) return;
    ui.closeDialog();
    ui.page.set({ title: text, content: Promise.resolve({ text: harmless(detail) }), headings: /^# /g });
  }

  const isEditable = () =>
    entry()?.choices[0] === "approve" && entry()?.kind === "proposal" && Boolean(entry()?.detail);
  const reopen = (id: string) => ui.dialog.set(() => <Inbox startAt={id} />);
  function edit(): void {
    if (!isEditable()) return;
    ui.store.api.proposals.show({ id: entry()?.id ?? "" }).then(
      ({ id, headline, text }) =>
        ui.dialog.set(() => <EditProposal id={id} headline={headline} text={text} onClose={reopen} />),
      (error) => setProblem(problemOf(error)),
    );
  }

  const body = (): Line[] => {
    const { text = "", detail = "", choices = [], kind } = entry() ?? {};
    const room = Math.max(dialogHeight(ui) - 12 - Math.min(entries().length, 5) - choices.length, 0);
    const context = (
      kind === "dialog" ? aboveChoices(detail, choices) : detail.trimEnd().split("\n").filter(Boolean)
    ).flatMap((line) => wrapped(line, dialogWidth(ui), "text_muted"));
    const isCut = kind === "proposal" && context.length > room;
    return [
      ...wrapped(text, dialogWidth(ui), "status_waiting"),
      ...context.slice(0, room),
      { left: isCut ? [{ text: "There is more. Press v to read all of it.", fg: "status_waiting" }] : [] },
      ...choices.map(
        (text, at): Line => ({
          left: [{ text: `${at + 1} `, fg: "accent", bold: true }, { text }],
          onClick: () => answer(at),
        }),
      ),
    ];
  };

  return (
    <Dialog
      title="Inbox"
      problem={problem()}
      closeHint="close"
      keys={[
        { keys: "1 2 3 4 5 6 7 8 9", run: answer },
        { keys: "enter", hint: entry()?.sessionId && "open the session", run: open },
        { keys: "v", run: read },
        { keys: "e", hint: isEditable() ? "edit" : undefined, run: edit },
        { keys: "up k", run: () => goTo(index() - 1) },
        { keys: "down j", run: () => goTo(index() + 1) },
        { keys: "q i", run: ui.closeDialog },
      ]}
    >
      <Show when={entry()} fallback={<DialogLines lines={[{ left: [muted("Nothing waits for you.")] }]} />}>
        <List
          items={entries()}
          index={index()}
          line={({ kind, session, text }) => ({
            left: [{ text: glyphs[kind], fg: "status_waiting" }, { text: session, bold: true }, muted(`  ${text}`)],
          })}
          height={5}
          onMove={(step) => goTo(index() + step)}
          onClick={goTo}
        />
        <DialogLines lines={body()} />
      </Show>
    </Dialog>
  );
}
