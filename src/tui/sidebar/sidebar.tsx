import { createComputed, createEffect, createMemo, createSignal, on } from "solid-js";
import { clamp } from "../../common/choices";
import { Frame } from "../draw/frame";
import { Lines } from "../draw/lines";
import { muted, type Span } from "../draw/spans";
import { useUi } from "../state/ui";
import { heightOf, linesOf } from "./rows";

/** Draws only the rows that fit, so its cost does not grow with the number of sessions. */
export function Sidebar(props: { height: number }) {
  const ui = useUi();
  const width = () => ui.listWidth() - 2;
  const room = () => props.height - 2;
  const [wantedFirst, setFirst] = createSignal(0);

  /** The first row of a screenful that ends with this one. */
  function startFor(last: number): number {
    let [start, used] = [last + 1, 0];
    for (const row of ui
      .rows()
      .slice(Math.max(last - room(), 0), last + 1)
      .reverse()) {
      used += heightOf(row);
      if (used <= room()) start--;
    }
    return Math.min(start, last);
  }
  const first = createMemo(() => clamp(wantedFirst(), 0, startFor(ui.rows().length - 1)));
  createComputed(on([ui.index, room], ([index]) => setFirst(clamp(first(), startFor(index), index))));

  const visible = createMemo(() => {
    let used = 0;
    return ui
      .rows()
      .slice(first(), first() + room())
      .filter((row) => {
        used += heightOf(row);
        return used <= room() + 1;
      });
  });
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
  const position = () => (startFor(ui.rows().length - 1) > 0 ? [muted(` ${ui.index() + 1}/${ui.rows().length} `)] : []);
  const lines = createMemo(() => visible().flatMap((row) => linesOf(ui, row, width())));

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
