import fuzzysort from "fuzzysort";
import { createMemo, createSignal } from "solid-js";
import { clamp } from "../../common/choices";
import { Input } from "../draw/input";
import type { Line } from "../draw/spans";
import { useUi } from "../state/ui";
import { Dialog } from "./dialog";
import { List } from "./list";

/** `terms` are what the filter looks at, and the first counts most. */
export type Choice = { terms?: string[]; line(): Line; pick(): unknown; forget?(): unknown };

type Props = {
  title: string;
  verb: string;
  placeholder: string;
  choices: Choice[];
  forgetVerb?: string;
  ifNone?: string;
  problem?: string;
  /** With this, the caller does the search. */
  onQuery?(words: string): void;
  onClose?(): void;
};

const height = 12;

/** A list that narrows as you type. */
export function Picker(props: Props) {
  const ui = useUi();
  const [query, setQuery] = createSignal("");
  const [wantedIndex, setIndex] = createSignal(0);
  const choices = createMemo(() => props.choices);
  const matches = createMemo(() => {
    if (!query().trim() || props.onQuery) return choices();
    const keys = (choices()[0]?.terms ?? []).map((_, at) => (choice: Choice) => choice.terms?.[at]);
    const found = fuzzysort.go(query(), choices(), {
      keys,
      limit: 0,
      threshold: 0,
      scoreFn: (result) => result.score + (result[0]?.score ?? 0),
    });
    return found.map(({ obj }) => obj);
  });
  const index = () => clamp(wantedIndex(), 0, matches().length - 1);
  const move = (step: number) => setIndex(index() + step);

  function pick(at: number): void {
    const choice = matches()[at];
    if (!choice) return;
    (props.onClose ?? ui.closeDialog)();
    ui.attempt(choice.pick);
  }

  const canForget = () => choices()[0]?.forget !== undefined;
  return (
    <Dialog
      title={props.title}
      onClose={props.onClose}
      problem={props.problem}
      keys={[
        { keys: "enter", hint: props.verb, run: () => pick(index()) },
        { keys: "up ctrl+p shift+tab", run: () => move(-1) },
        { keys: "down ctrl+n tab", run: () => move(1) },
        { keys: "pageup", run: () => move(-height) },
        { keys: "pagedown", run: () => move(height) },
        ...(canForget()
          ? [
              {
                keys: "ctrl+d",
                hint: props.forgetVerb ?? "forget",
                run: () => ui.attempt(() => matches()[index()]?.forget?.()),
              },
            ]
          : []),
      ]}
    >
      <Input
        value={query()}
        placeholder={props.placeholder}
        onInput={(words) => {
          setQuery(words);
          setIndex(0);
          props.onQuery?.(words);
        }}
      />
      <List
        items={matches()}
        index={index()}
        line={(choice) => choice.line()}
        height={height}
        ifNone={props.ifNone}
        onMove={move}
        onClick={pick}
      />
    </Dialog>
  );
}
