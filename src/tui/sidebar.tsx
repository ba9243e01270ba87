import { createMemo, For } from "solid-js";
import { shortPath } from "../client/wording";
import type { SessionView } from "../daemon/api-types";
import { fit } from "./fit";
import { statusLooks, theme } from "./theme";

type Props = {
  sessions: SessionView[];
  selected: number;
  width: number;
  height: number;
  onPick(index: number): void;
};

const headerLines = 2;
const rowLines = 2;

function detail({ status, reason, agent, branch, dir, background }: SessionView): string {
  if (status !== "idle" && status !== "stopped" && status !== "starting") return `${agent} · ${reason}`;
  return `${agent} · ${background ? "background job · " : ""}${branch ?? shortPath(dir)}`;
}

function Row(props: { session: SessionView; isSelected: boolean; width: number; onPick(): void }) {
  const look = () => statusLooks[props.session.status];
  const bar = () => (props.isSelected ? "▌" : " ");
  const name = () => {
    const room = props.width - props.session.status.length - 5;
    const text = fit(props.session.name, room);
    return text + " ".repeat(Math.max(room - Bun.stringWidth(text), 0));
  };
  return (
    <box
      height={rowLines}
      backgroundColor={props.isSelected ? theme.selectionBg : theme.panel}
      onMouseDown={props.onPick}
    >
      <text selectable={false} wrapMode="none">
        <span style={{ fg: theme.accent }}>{bar()}</span>
        <span style={{ fg: theme[look().colour] }}>{look().glyph} </span>
        <span style={{ fg: theme.text, bold: true }}>{name()} </span>
        <span style={{ fg: theme[look().colour] }}>{props.session.status}</span>
        <br />
        <span style={{ fg: theme.accent }}>{bar()}</span>
        <span style={{ fg: theme.textMuted }}>{`  ${fit(detail(props.session), props.width - 4)}`}</span>
      </text>
    </box>
  );
}

/** Draws only the rows that fit, so its cost does not grow with the number of sessions. */
export function Sidebar(props: Props) {
  const capacity = () => Math.max(Math.floor((props.height - headerLines) / rowLines), 1);
  const first = createMemo<number>((previous) => {
    const keepingSelection = Math.min(Math.max(previous, props.selected - capacity() + 1), props.selected);
    return Math.max(Math.min(keepingSelection, props.sessions.length - capacity()), 0);
  }, 0);
  const needingYou = createMemo(
    () => props.sessions.filter(({ status }) => status === "waiting" || status === "error").length,
  );
  const position = () => (props.sessions.length > capacity() ? `  ${props.selected + 1}/${props.sessions.length}` : "");

  return (
    <box
      width={props.width}
      flexShrink={0}
      backgroundColor={theme.panel}
      onMouseScroll={({ scroll }) => props.onPick(props.selected + (scroll?.direction === "up" ? -1 : 1))}
    >
      <text height={headerLines} selectable={false} wrapMode="none">
        <span style={{ fg: theme.accent, bold: true }}> Muster</span>
        <span style={{ fg: theme.textMuted }}>{position()}</span>
        <span style={{ fg: theme.statusWaiting }}>
          {needingYou() > 0 ? `  ${needingYou()} need${needingYou() === 1 ? "s" : ""} you` : ""}
        </span>
      </text>
      <For each={props.sessions.slice(first(), first() + capacity())}>
        {(session, offset) => (
          <Row
            session={session}
            width={props.width}
            isSelected={first() + offset() === props.selected}
            onPick={() => props.onPick(first() + offset())}
          />
        )}
      </For>
    </box>
  );
}
