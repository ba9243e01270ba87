import { EmbeddedTerminalRenderable } from "@opentui/core";
import { useBindings } from "@opentui/keymap/solid";
import { type JSX, useRenderer, useTerminalDimensions } from "@opentui/solid";
import { createEffect, createMemo, createSignal, Show } from "solid-js";
import type { LiveStore } from "../client/live-store";
import { describeWorktreeFate, shortPath } from "../client/wording";
import { messageOf } from "../common/errors";
import type { SessionView } from "../daemon/api-types";
import { Confirm } from "./dialog";
import { fit } from "./fit";
import { Hints } from "./hints";
import { NewSession } from "./new-session";
import { Sidebar } from "./sidebar";
import type { TerminalLink } from "./terminal-link";
import { theme } from "./theme";
import { Welcome } from "./welcome";

export function App({ store, link }: { store: LiveStore; link: TerminalLink }) {
  const { state } = store;
  const renderer = useRenderer();
  const size = useTerminalDimensions();
  const [selectedId, setSelectedId] = createSignal<string>();
  const [wantsFocus, setWantsFocus] = createSignal(false);
  const [dialog, setDialog] = createSignal<() => JSX.Element>();
  const [notice, setNotice] = createSignal("");

  // If the selected session is removed, the row that takes its place is selected.
  const index = createMemo<number>((previous) => {
    const found = state.sessions.findIndex(({ id }) => id === selectedId());
    return found >= 0 ? found : Math.max(Math.min(previous, state.sessions.length - 1), 0);
  }, 0);
  const selected = (): SessionView | undefined => state.sessions[index()];
  const subject = createMemo(
    () => selected() && { id: selected()?.id ?? "", pid: selected()?.pid ?? null },
    undefined,
    { equals: Bun.deepEquals },
  );
  // Focus outlasts the session's end, so that words being typed to it never become commands here.
  const isFocused = () => wantsFocus() && !dialog();

  const terminal = new EmbeddedTerminalRenderable(renderer, {
    width: "100%",
    height: "100%",
    maxScrollback: 0,
    selectable: false,
  });
  link.mount(terminal);
  createEffect(() => link.show(subject()));
  createEffect(() => (isFocused() && selected()?.id === selectedId() ? terminal.focus() : terminal.blur()));

  function pick(position: number): void {
    setWantsFocus(false);
    setNotice("");
    setSelectedId(state.sessions[Math.max(Math.min(position, state.sessions.length - 1), 0)]?.id);
  }

  function focus({ id, name, pid }: SessionView): void {
    setSelectedId(id);
    setNotice(pid ? "" : `"${name}" is not running. Press R to restart it.`);
    setWantsFocus(pid !== null);
  }

  const close = () => setDialog(undefined);
  const attempt = (doing: string, action: () => Promise<string>) => {
    setNotice(doing);
    action()
      .catch(messageOf)
      .then(setNotice, () => {});
  };

  function newSession(): void {
    const created = (id: string) => {
      close();
      setSelectedId(id);
    };
    setDialog(() => () => <NewSession store={store} onCreated={created} onClose={close} />);
  }

  function restart({ id, name, pid }: SessionView): void {
    const go = () =>
      attempt(`Restarting "${name}"…`, () =>
        store
          .api()
          .sessions.restart({ session: id })
          .then(() => ""),
      );
    const detail = "Whatever it is doing is interrupted. An agent comes back in the same conversation.";
    if (pid)
      setDialog(() => () => (
        <Confirm title={`Restart "${name}"?`} detail={detail} verb="restart" onConfirm={go} onClose={close} />
      ));
    else go();
  }

  function kill({ id, name, branch }: SessionView): void {
    const go = () =>
      attempt(`Killing "${name}"…`, async () =>
        describeWorktreeFate(await store.api().sessions.remove({ session: id }), true),
      );
    const detail = `The session ends, and its row goes. ${branch ? "Its branch stays, and so does its worktree if that holds any work." : "No file is touched."}`;
    setDialog(() => () => (
      <Confirm title={`Kill "${name}"?`} detail={detail} verb="kill" onConfirm={go} onClose={close} />
    ));
  }

  const onSelected = (act: (session: SessionView) => void) => () => {
    const session = selected();
    if (session) act(session);
  };
  const commands: { keys: string[]; run(): void; hint?: [string, string]; needsSession?: boolean }[] = [
    { keys: ["n"], run: newSession, hint: ["n", "new"] },
    { keys: ["return", "right"], run: onSelected(focus), hint: ["Enter", "type into it"], needsSession: true },
    { keys: ["up", "k"], run: () => pick(index() - 1), hint: ["↑↓", "select"], needsSession: true },
    { keys: ["down", "j"], run: () => pick(index() + 1) },
    { keys: ["home"], run: () => pick(0) },
    { keys: ["end"], run: () => pick(state.sessions.length) },
    { keys: ["shift+r"], run: onSelected(restart), hint: ["R", "restart"], needsSession: true },
    { keys: ["d"], run: onSelected(kill), hint: ["d", "kill"], needsSession: true },
    { keys: ["q", "ctrl+c"], run: () => renderer.destroy(), hint: ["q", "quit"] },
  ];
  useBindings(() => ({
    enabled: () => !isFocused() && !dialog(),
    bindings: commands.flatMap(({ keys, run }) => keys.map((key) => ({ key, cmd: () => void run() }))),
  }));
  useBindings(() => ({ enabled: isFocused, bindings: [{ key: "ctrl+q", cmd: () => void setWantsFocus(false) }] }));

  const hints = createMemo((): [string, string][] =>
    isFocused()
      ? [["Ctrl+Q", "back to the list"]]
      : commands.flatMap(({ hint, needsSession }) => (hint && (selected() || !needsSession) ? [hint] : [])),
  );
  const sidebarWidth = () => Math.min(Math.max(Math.floor(size().width / 4), 26), 40, Math.floor(size().width / 2));
  const title = () => {
    const session = selected();
    if (!session) return "";
    const about = session.pid ? shortPath(session.dir) : `${session.reason} · R restarts`;
    return ` ${fit(`${session.name} · ${about}`, size().width - sidebarWidth() - 8)} `;
  };
  const banner = () => state.outage ?? (notice() || state.configProblem);

  return (
    <box width="100%" height="100%" backgroundColor={theme.bg}>
      <box flexDirection="row" flexGrow={1} flexBasis={0}>
        <Sidebar
          sessions={state.sessions}
          selected={index()}
          width={sidebarWidth()}
          height={size().height - 1}
          onPick={pick}
        />
        <box
          flexGrow={1}
          flexBasis={0}
          border
          borderStyle={isFocused() ? "heavy" : "rounded"}
          borderColor={isFocused() ? theme.accent : theme.dimFg}
          title={title()}
          titleColor={theme.text}
        >
          {terminal}
          <Show when={!isFocused()}>
            <box position="absolute" width="100%" height="100%" zIndex={1} onMouseDown={onSelected(focus)} />
          </Show>
          <Show when={state.sessions.length === 0}>
            <Welcome />
          </Show>
        </box>
      </box>
      <box height={1} paddingX={1} backgroundColor={theme.panelAlt}>
        <Hints hints={hints()} />
      </box>
      <Show when={banner()}>
        <box position="absolute" bottom={1} width="100%" zIndex={5} paddingX={1} backgroundColor={theme.selectionBg}>
          <text fg={theme.statusWaiting}>{fit(banner() ?? "", 500)}</text>
        </box>
      </Show>
      {dialog()?.()}
    </box>
  );
}
