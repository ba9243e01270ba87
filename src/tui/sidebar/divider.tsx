import { useUi } from "../state/ui";

/** The two border columns between the list and the sessions, which can be dragged. */
export function Divider(props: { height: number }) {
  const ui = useUi();
  let grip = 0;
  return (
    <box
      position="absolute"
      left={ui.listWidth() - 1}
      width={2}
      height={props.height}
      zIndex={3}
      onMouseDown={({ x }) => {
        grip = ui.listWidth() - x;
      }}
      onMouseDrag={({ x }) => ui.draggedWidth.set(ui.fitList(x + grip))}
      onMouseDragEnd={() => ui.attempt(() => ui.resizeList(ui.listWidth()))}
    />
  );
}
