import { For } from "solid-js";
import { theme } from "./theme";

export function Hints(props: { hints: [keys: string, does: string][] }) {
  return (
    <text wrapMode="none" selectable={false}>
      <For each={props.hints}>
        {([keys, does]) => (
          <>
            <span style={{ fg: theme.accent, bold: true }}>{keys}</span>
            <span style={{ fg: theme.textMuted }}>{` ${does}   `}</span>
          </>
        )}
      </For>
    </text>
  );
}
