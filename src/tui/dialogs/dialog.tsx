import type { JSX } from "@opentui/solid";
import { createSignal, Show } from "solid-js";
import { problemOf } from "../../client/ui-wording";
import { Lines } from "../draw/lines";
import { hint, type Line, type Span, widthOf, wrapped } from "../draw/spans";
import { paint } from "../draw/theme";
import { labelOf } from "../keys/strokes";
import { type Key, strokesOf, useKeys } from "../keys/use-keys";
import { type Ui, useUi } from "../state/ui";

type Props = {
  title: string;
  keys: Key[];
  problem?: string;
  closeHint?: string;
  onClose?(): void;
  children: JSX.Element;
};

/** The room inside a dialog. */
export const dialogWidth = (ui: Ui): number => Math.min(ui.size().width - 5, 80);

/** The lines from a dialog's top edge to the screen's end. */
export const dialogHeight = (ui: Ui): number => ui.size().height - Math.max(Math.floor((ui.size().height - 22) / 2), 0);

export function DialogLines(props: { lines: Line[]; onWheel?(step: number): void }) {
  const ui = useUi();
  return <Lines lines={props.lines} width={dialogWidth(ui)} bg="panel_alt" onWheel={props.onWheel} />;
}

/** A dialog's quiet, wrapped text. */
export function Note(props: { text: string }) {
  const ui = useUi();
  return <DialogLines lines={wrapped(props.text, dialogWidth(ui), "text_muted")} />;
}

/** Runs a dialog's task, one at a time. A failure stays in the dialog, with all that was typed. */
export function createSubmission() {
  const [problem, setProblem] = createSignal("");
  const [isBusy, setBusy] = createSignal(false);
  const ui = useUi();
  const own = ui.dialog();
  async function submit(task: () => Promise<unknown>): Promise<void> {
    if (isBusy()) return;
    setBusy(true);
    try {
      await task();
      if (ui.dialog() === own) ui.closeDialog();
    } catch (error) {
      if (ui.dialog() === own) setProblem(problemOf(error));
      else ui.complain(error);
    }
    setBusy(false);
  }
  return { problem, isBusy, submit };
}

/** A box over the screen. Its keys come first, and Esc closes it. */
export function Dialog(props: Props) {
  const ui = useUi();
  const width = () => dialogWidth(ui);
  const close = () => (props.onClose ?? ui.closeDialog)();
  const keys = (): Key[] => [...props.keys, { keys: "esc ctrl+c", run: close, hint: props.closeHint ?? "cancel" }];
  useKeys(keys, { priority: 10 });

  const footer = () => {
    const rows: Span[][] = [[]];
    for (const key of keys()) {
      const spans = key.hint ? hint(strokesOf(key).map(labelOf)[0] ?? "", key.hint, () => key.run(0)) : [];
      if (widthOf([...(rows.at(-1) ?? []), ...spans]) > width()) rows.push([]);
      rows.at(-1)?.push(...spans);
    }
    return rows.map((left): Line => ({ left }));
  };
  const gap = () => (ui.size().height < 22 ? 0 : 1);

  return (
    <box
      position="absolute"
      width="100%"
      height="100%"
      zIndex={10}
      alignItems="center"
      paddingTop={ui.size().height - dialogHeight(ui)}
    >
      <box flexShrink={0}>
        <box position="absolute" left={1} top={1} width="100%" height="100%" backgroundColor={paint("shadow")} />
        <box
          border
          borderStyle="rounded"
          borderColor={paint("accent")}
          backgroundColor={paint("panel_alt")}
          paddingX={1}
          gap={gap()}
          width={width() + 4}
        >
          <DialogLines lines={[{ left: [{ text: props.title, bold: true }] }]} />
          {props.children}
          <Show when={props.problem}>
            <DialogLines lines={wrapped(props.problem ?? "", width(), "status_error")} />
          </Show>
          <DialogLines lines={footer()} />
        </box>
      </box>
    </box>
  );
}
