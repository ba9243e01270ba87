import { createSignal } from "solid-js";
import { problemOf } from "../../client/ui-wording";
import { Turns } from "../../common/async";
import { clamp } from "../../common/choices";
import { type Line, muted, type Span } from "../draw/spans";
import { useUi } from "../state/ui";
import { Dialog, Note } from "./dialog";
import { List } from "./list";

type Props<T> = {
  title: string;
  rows: T[];
  first?: number;
  line(row: T): Line;
  change(row: T, step: number): Promise<void>;
  footer(row: T): string;
  closedBy: string;
};

export const choiceSpans = (text: string): Span[] => [muted("‹ "), { text, fg: "accent", bold: true }, muted(" ›")];

/** Rows of settings, each saved as it is changed. */
export function SettingsList<T>(props: Props<T>) {
  const ui = useUi();
  const [index, setIndex] = createSignal(props.first ?? 0);
  const [problem, setProblem] = createSignal("");
  const row = () => props.rows[index()] as T;
  const turns = new Turns();

  function move(step: number): void {
    setProblem("");
    setIndex(clamp(index() + step, 0, props.rows.length - 1));
  }

  function change(step: number): void {
    const changed = row();
    // A second key press goes on from the value that the first saved.
    turns.take("", () => props.change(changed, step)).catch((error) => setProblem(problemOf(error)));
  }

  return (
    <Dialog
      title={props.title}
      problem={problem()}
      closeHint="close"
      keys={[
        { keys: "right space enter", hint: "change", run: () => change(1) },
        { keys: "left", run: () => change(-1) },
        { keys: "up k", run: () => move(-1) },
        { keys: "down j", run: () => move(1) },
        { keys: props.closedBy, run: ui.closeDialog },
      ]}
    >
      <List
        items={props.rows}
        index={index()}
        line={props.line}
        height={props.rows.length}
        onMove={move}
        onClick={(at) => (at === index() ? change(1) : move(at - index()))}
      />
      <Note text={props.footer(row())} />
    </Dialog>
  );
}
