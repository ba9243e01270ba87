import { Frame } from "../draw/frame";
import { Lines } from "../draw/lines";
import { hint, type Line, padded, wrapped } from "../draw/spans";
import type { CommandName } from "../keys/commands";
import { useUi } from "../state/ui";
import type { Area } from "./grid";

const firstSteps: [CommandName, string][] = [
  ["new", "start a session"],
  ["open", "type into the selected session"],
  ["leave", "come back to the list"],
  ["help", "see every key"],
  ["quit", "quit; sessions keep running"],
];

export function Welcome(props: { area: Area }) {
  const ui = useUi();
  const width = () => Math.min(props.area.width - 4, 48);
  const key = (name: CommandName) => ui.bindings().label(name);
  const lines = (): Line[] => [
    { left: [{ text: `No sessions yet. Press ${key("new")} to start one.`, bold: true }] },
    { left: [] },
    ...wrapped(
      "Each session is a coding agent or a shell. The list shows who is working and who needs you.",
      width(),
      "text_muted",
    ),
    { left: [] },
    ...firstSteps.map(([name, does]) => ({ left: hint(padded(key(name), 7), does, () => ui.run(name)) })),
  ];
  return (
    <Frame left={props.area.left} width={props.area.width} height={props.area.height} bg="bg" isActive={false}>
      <box flexGrow={1} alignItems="center" justifyContent="center">
        <Lines lines={lines()} width={width()} bg="bg" />
      </box>
    </Frame>
  );
}
