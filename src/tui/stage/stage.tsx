import { useKeyboard } from "@opentui/solid";
import { createComputed, createMemo, Index, Show } from "solid-js";
import { Timers } from "../../common/async";
import type { SessionView, View } from "../../daemon/api-types";
import { sessionColours } from "../draw/theme";
import type { Row } from "../state/selection";
import { useUi } from "../state/ui";
import { Dashboard } from "./dashboard";
import { type Area, cellsIn, gridSize, tile } from "./grid";
import { SessionPane } from "./session-pane";
import { Welcome } from "./welcome";

const retakeMs = 500;

/** What is beside the list: the selected session, a grid of sessions, or a section's dashboard. */
export function Stage(props: { area: Area }) {
  const ui = useUi();

  const shown = createMemo((): SessionView[] => {
    const selected = ui.session();
    if (!selected || props.area.width === 0) return [];
    if (!ui.isGrid() || ui.isFullScreen() || ui.isNarrow()) return [selected];
    const marked = ui.ordered().filter(({ id }) => ui.marks().has(id) || id === selected.id);
    const pool = ui.marked().length > 0 ? marked : ui.rows().flatMap(({ id }) => ui.activeTab(id) ?? []);
    const first = Math.floor(pool.findIndex(({ id }) => id === selected.id) / gridSize) * gridSize;
    return pool.slice(first, first + gridSize);
  });
  const areas = createMemo(() => tile(props.area, shown().length));
  const areaAt = (index: number) => areas()[index] ?? props.area;

  const view = createMemo(
    (): View => {
      const panes = shown().map(({ id }, index) => ({ session: id, ...cellsIn(areaAt(index), ui.isFullScreen()) }));
      return { panes, driving: ui.typingTo() ?? null, isAttentive: ui.isAttentive(), colours: sessionColours() };
    },
    undefined,
    { equals: Bun.deepEquals },
  );
  // If the daemon is away, this runs again with the next connection.
  const report = () => ui.store.api.viewers.look(view()).catch(() => {});
  createComputed(report);
  // Another UI may have taken the session's size meanwhile. Typing here takes it back.
  const timers = new Timers();
  useKeyboard(() => ui.isTyping() && timers.ensure("report", retakeMs, report));

  return (
    <>
      <Index each={shown()}>{(session, index) => <SessionPane session={session()} area={areaAt(index)} />}</Index>
      <Show when={props.area.width > 0 && !ui.session()}>
        <Show when={ui.row()} fallback={<Welcome area={props.area} />}>
          {(row: () => Row) => <Dashboard section={row().section} area={props.area} />}
        </Show>
      </Show>
    </>
  );
}
