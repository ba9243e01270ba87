import { createSignal } from "solid-js";
import { Input } from "../draw/input";
import type { Key } from "../keys/use-keys";
import { useUi } from "../state/ui";
import { createSubmission, Dialog, Note } from "./dialog";

export function Confirm(props: { title: string; detail: string; answers: Key[] }) {
  const ui = useUi();
  const closing = (answer: Key): Key => ({
    ...answer,
    run(index) {
      ui.closeDialog();
      ui.attempt(() => answer.run(index));
    },
  });
  return (
    <Dialog title={props.title} keys={[...props.answers.map(closing), { keys: "n", run: ui.closeDialog }]}>
      <Note text={props.detail} />
    </Dialog>
  );
}

export function Prompt(props: {
  title: string;
  value: string;
  verb: string;
  onSubmit(value: string): Promise<unknown>;
  onClose?(): void;
}) {
  const [value, setValue] = createSignal(props.value);
  const { problem, submit } = createSubmission();
  return (
    <Dialog
      title={props.title}
      problem={problem()}
      onClose={props.onClose}
      keys={[{ keys: "enter", hint: props.verb, run: () => submit(() => props.onSubmit(value())) }]}
    >
      <Input value={value()} onInput={setValue} />
    </Dialog>
  );
}
