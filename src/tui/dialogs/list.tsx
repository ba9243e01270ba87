import { createMemo } from "solid-js";
import { type Line, muted, scrolledTo } from "../draw/spans";
import { useUi } from "../state/ui";
import { DialogLines, dialogHeight } from "./dialog";

type Props<T> = {
  items: readonly T[];
  index: number;
  line(item: T): Line;
  /** The most lines that it takes, where the screen has room. */
  height: number;
  ifNone?: string;
  onMove(step: number): void;
  onClick(index: number): void;
};

/** A dialog's scrolling list, with one line selected. */
export function List<T>(props: Props<T>) {
  const ui = useUi();
  const room = () => Math.max(Math.min(props.height, dialogHeight(ui) - 10), 3);
  const first = createMemo<number>((previous) => scrolledTo(props.index, previous, room(), props.items.length), 0);
  const lines = () =>
    props.items.slice(first(), first() + room()).map((item, offset): Line => {
      const [index, line] = [first() + offset, props.line(item)];
      return {
        ...line,
        left: [{ text: index === props.index ? "▌" : " ", fg: "accent" }, ...line.left],
        bg: index === props.index ? "selection_bg" : undefined,
        onClick: () => props.onClick(index),
      };
    });
  return (
    <DialogLines
      lines={props.items.length > 0 ? lines() : [{ left: [muted(` ${props.ifNone ?? "Nothing matches."}`)] }]}
      onWheel={props.onMove}
    />
  );
}
