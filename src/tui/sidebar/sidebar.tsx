import { createComputed, createEffect, createMemo, createSignal, on } from "solid-js";
import { clamp } from "../../common/choices";
import { Frame } from "../draw/frame";
import { Lines } from "../draw/lines";
import { muted, type Span, scrolledTo } from "../draw/spans";
import { useUi } from "../state/ui";
import { linesOf, rowHeight } from "./rows";

/** Draws only the rows that fit, so its cost does not grow with the number of sessions. */
export function Sidebar(props: { height: number }) {
  const ui = useUi();
  const width = () => ui.listWidth() - 2;
  const room = () => props.height - 2;
  const [wantedFirst, setFirst] = createSignal(0);

  const capacity = () => Math.max(Math.floor(room() / rowHeight), 1);
  const first = createMemo(() => clamp(wantedFirst(), 0, ui.rows().length - capacity()));
  createComputed(
    on([ui.index, capacity], ([index]) => setFirst(scrolledTo(index, first(), capacity(), ui.rows().length))),
  );

  const visible = createMemo(() => ui.rows().slice(first(), first() + capacity() + 1));
  const sessions = createMemo(() => visible().flatMap(({ id }) => ui.tabsOf(id)));
  createEffect(() => ui.changes.show(sessions()));
  createEffect(
    on(ui.now, () => ui.changes.expire(sessions().filter(({ status }) => status === "working")), { defer: true }),
  );
  createEffect(on([ui.session, ui.isAttentive], ([session]) => session && ui.changes.expire([session])));

  const title = (): Span[] => {
    const count = ui.needingYou();
    const text = `◐ ${count} need${count === 1 ? "s" : ""} you `;
    const alert: Span = { text, fg: "status_waiting", bold: true, onClick: () => ui.run("attention") };
    return [{ text: " Muster ", fg: "accent", bold: true }, ...(count > 0 ? [alert] : [])];
  };
  const position = () => (ui.rows().length > capacity() ? [muted(` ${ui.index() + 1}/${ui.rows().length} `)] : []);
  const lines = createMemo(() =>
    visible()
      .flatMap((row) => linesOf(ui, row, width()))
      .slice(Number(visible()[0]?.isHeader ?? 0)),
  );

  return (
    <Frame
      width={ui.listWidth()}
      height={props.height}
      bg="panel"
      isActive={!ui.isTyping() && !ui.page()}
      top={title()}
      bottom={position()}
    >
      <Lines
        lines={lines()}
        width={width()}
        height={room()}
        bg="panel"
        isDimmed={ui.dialog() !== undefined}
        onWheel={(step) => setFirst(first() + step)}
      />
    </Frame>
  );
}
