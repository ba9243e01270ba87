import type { JSX } from "@opentui/solid";
import { createMemo, Show } from "solid-js";
import type { ThemeSlot } from "../../common/theme";
import { Lines } from "./lines";
import { type Span, widthOf } from "./spans";
import { paint } from "./theme";

type Props = {
  left?: number;
  above?: number;
  width: number;
  height: number;
  bg: ThemeSlot;
  /** It has the keyboard. Its border is then heavy as well as coloured. */
  isActive: boolean;
  isBare?: boolean;
  top?: Span[];
  bottom?: Span[];
  onTopWheel?(step: number): void;
  children: JSX.Element;
};

/** A pane with a border, which carries a label at the top and at the bottom right. */
export function Frame(props: Props) {
  const [top, bottom] = [createMemo(() => props.top ?? []), createMemo(() => props.bottom ?? [])];
  const room = (spans: Span[]) => (props.isBare ? 0 : Math.min(widthOf(spans), props.width - 2));
  return (
    <box position="absolute" left={props.left ?? 0} top={props.above ?? 0} width={props.width} height={props.height}>
      <Show when={!props.isBare}>
        <box
          position="absolute"
          width="100%"
          height="100%"
          zIndex={-1}
          border
          borderStyle={props.isActive ? "heavy" : "rounded"}
          borderColor={paint(props.isActive ? "accent" : "dim_fg")}
          backgroundColor={paint(props.bg)}
        />
      </Show>
      <box flexGrow={1} margin={props.isBare ? 0 : 1} overflow="hidden">
        {props.children}
      </box>
      <Show when={room(top()) > 0}>
        <box position="absolute" left={1} top={0}>
          <Lines lines={[{ left: top() }]} width={room(top())} bg={props.bg} onWheel={props.onTopWheel} />
        </box>
      </Show>
      <Show when={room(bottom()) > 0}>
        <box position="absolute" right={1} bottom={0}>
          <Lines lines={[{ left: bottom() }]} width={room(bottom())} bg={props.bg} />
        </box>
      </Show>
    </box>
  );
}
