import { For } from "solid-js";

type Modes = { applicationCursorKeysMode: boolean };

const plain = (bytes: string) => () => bytes;
const arrow = (letter: string) => (modes: Modes) => `\x1b${modes.applicationCursorKeysMode ? "O" : "["}${letter}`;

const keys: [label: string, name: string, bytes: (modes: Modes) => string][] = [
  ["Esc", "Esc", plain("\x1b")],
  ["Tab", "Tab", plain("\t")],
  ["←", "Left", arrow("D")],
  ["↓", "Down", arrow("B")],
  ["↑", "Up", arrow("A")],
  ["→", "Right", arrow("C")],
  ["⏎", "Enter", plain("\r")],
];

export const withControl = (text: string): string =>
  /^[ @-_a-z]$/.test(text) ? String.fromCharCode(text.charCodeAt(0) & 0x1f) : text;

/** The emulator would send these as a bare Enter, which submits an agent's prompt. */
export function modifiedEnter({ key, shiftKey, altKey, ctrlKey, isComposing }: KeyboardEvent): string | undefined {
  if (key !== "Enter" || isComposing || !(shiftKey || ctrlKey)) return undefined;
  return `\x1b[27;${1 + Number(shiftKey) + 2 * Number(altKey) + 4 * Number(ctrlKey)};13~`;
}

/** The keys that a phone's keyboard lacks. Ctrl holds for the next key. */
export function KeyBar(props: {
  modes: () => Modes;
  send(text: string): void;
  isControl: boolean;
  toggleControl(): void;
}) {
  // The terminal keeps the focus, or the keyboard would close.
  const keepFocus = (event: Event) => event.preventDefault();
  return (
    <div class="keys" role="toolbar" aria-label="Keys">
      <button
        type="button"
        aria-pressed={props.isControl}
        onMouseDown={keepFocus}
        onClick={() => props.toggleControl()}
      >
        Ctrl
      </button>
      <For each={keys}>
        {([label, name, bytes]) => (
          <button
            type="button"
            aria-label={name}
            onMouseDown={keepFocus}
            onClick={() => props.send(bytes(props.modes()))}
          >
            {label}
          </button>
        )}
      </For>
    </div>
  );
}
