import { useBindings } from "@opentui/keymap/solid";
import type { JSX } from "@opentui/solid";
import { harmless } from "../common/text";
import { Hints } from "./hints";
import { theme } from "./theme";

type Key = { key: string; run(): void; hint?: [keys: string, does: string] };

/** A box over the middle of the screen. Its keys come first, and Esc closes it. */
export function Dialog(props: { title: string; keys: Key[]; onClose(): void; children: JSX.Element }) {
  const keys = (): Key[] => [
    ...props.keys,
    { key: "escape", run: props.onClose, hint: ["Esc", "cancel"] },
    { key: "ctrl+c", run: props.onClose },
  ];
  useBindings(() => ({ priority: 10, bindings: keys().map(({ key, run }) => ({ key, cmd: () => void run() })) }));
  return (
    <box position="absolute" width="100%" height="100%" zIndex={10} alignItems="center" justifyContent="center">
      <box
        width={68}
        maxWidth="100%"
        border
        borderStyle="rounded"
        borderColor={theme.accent}
        backgroundColor={theme.panelAlt}
        paddingX={2}
        gap={1}
      >
        <text fg={theme.text}>
          <b>{harmless(props.title)}</b>
        </text>
        {props.children}
        <Hints hints={keys().flatMap(({ hint }) => (hint ? [hint] : []))} />
      </box>
    </box>
  );
}

export function Confirm(props: { title: string; detail: string; verb: string; onConfirm(): void; onClose(): void }) {
  const confirm = () => {
    const { onConfirm } = props;
    props.onClose();
    onConfirm();
  };
  const keys: Key[] = [
    { key: "return", run: confirm, hint: ["Enter", props.verb] },
    { key: "y", run: confirm },
    { key: "n", run: props.onClose },
  ];
  return (
    <Dialog title={props.title} keys={keys} onClose={props.onClose}>
      <text fg={theme.textMuted}>{harmless(props.detail)}</text>
    </Dialog>
  );
}
