import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal as Emulator } from "@xterm/xterm";
import { createEffect, createSignal, on, onCleanup, onMount, Show } from "solid-js";
import { clamp } from "../../common/choices";
import { defaultTheme } from "../../common/theme";
import type { SessionView } from "../../daemon/api-types";
import { openSocket } from "../connection";
import { useUi } from "../ui";
import { KeyBar, modifiedEnter, withControl } from "./keys";

type Size = { cols: number; rows: number };

const fontFamily = 'ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace';
const fontSizes = { least: 11, fitted: 12, most: 14 };
// A cell, in font sizes. Monospace fonts differ little, and these err on the large side.
const cell = { width: 0.61, height: 1.22 };
const linesBelow = 7;
const margin = 16;
const retryMs = 1000;

const bytesOf = (binary: string) => Uint8Array.from(binary, (byte) => byte.charCodeAt(0));

/** The session's screen, at the session's own size. Only Fit changes that size. */
export default function Terminal(props: { session: SessionView }) {
  const { store, attempt, canAct: mayAct } = useUi();
  const canAct = mayAct && props.session.remote?.allowsTyping !== false;
  const [fit, setFit] = createSignal<Size>();
  const [isControl, setControl] = createSignal(false);
  const [isLive, setLive] = createSignal(false);
  const [retried, retry] = createSignal(undefined, { equals: false });
  const emulator = new Emulator({
    fontFamily,
    cols: 120,
    rows: 40,
    scrollback: 0,
    allowProposedApi: true,
    disableStdin: !canAct,
  });
  emulator.loadAddon(new Unicode11Addon());
  emulator.unicode.activeVersion = "11";
  let frame!: HTMLDivElement;
  let fitButton: HTMLButtonElement | undefined;
  let socket: WebSocket | undefined;

  // tmux paints every pane in the terminal UI's theme.
  const colours = () =>
    (store.preferences.themes.find(({ name }) => name === store.preferences.settings.theme) ?? defaultTheme).colours;
  createEffect(() => {
    emulator.options.theme = { background: colours().bg, foreground: colours().text, cursor: colours().accent };
  });

  const room = () => ({ width: frame.clientWidth - margin, height: frame.clientHeight - margin });
  function scale(): void {
    const fitting = Math.min(room().width / emulator.cols / cell.width, room().height / emulator.rows / cell.height);
    emulator.options.fontSize = fit() ? fontSizes.fitted : clamp(Math.floor(fitting), fontSizes.least, fontSizes.most);
  }
  /** Where the screen is taller than its frame, the cursor's line is where things happen. */
  function followCursor(): void {
    const line = frame.scrollHeight / emulator.rows;
    const top = emulator.buffer.active.cursorY * line;
    frame.scrollTop = clamp(frame.scrollTop, top + linesBelow * line - frame.clientHeight, top);
  }
  const fittedSize = (): Size => ({
    cols: Math.max(Math.floor(room().width / cell.width / fontSizes.fitted), 20),
    rows: Math.max(Math.floor(room().height / cell.height / fontSizes.fitted), 10),
  });

  function send(bytes: Uint8Array<ArrayBuffer>): void {
    if (socket?.readyState === WebSocket.OPEN) socket.send(bytes);
  }
  function type(text: string): void {
    send(new TextEncoder().encode(isControl() ? withControl(text) : text));
    setControl(false);
  }
  emulator.onData(type);
  emulator.onBinary((text) => send(bytesOf(text)));
  // Otherwise the wheel would be sent as arrow keys, and move a dialog's choice.
  emulator.attachCustomWheelEventHandler(() => emulator.modes.mouseTrackingMode !== "none");
  emulator.attachCustomKeyEventHandler((event) => {
    const isLeaving = event.ctrlKey && event.key === "q";
    const enter = modifiedEnter(event);
    if (!isLeaving && !(enter && canAct)) return canAct;
    event.preventDefault();
    // Tab belongs to the agent, so a keyboard needs another way out.
    if (isLeaving) (fitButton ?? frame).focus();
    else if (enter && event.type === "keydown") type(enter);
    return false;
  });
  // A session that is only being watched may not write to the clipboard, and none may read it.
  emulator.parser.registerOscHandler(52, (request) => {
    const encoded = /;([\w+/=]+)$/.exec(request)?.[1];
    if (encoded && canAct && document.activeElement === emulator.textarea)
      void attempt(async () => {
        await navigator.clipboard.writeText(new TextDecoder().decode(bytesOf(atob(encoded))));
        return "Copied.";
      });
    return true;
  });

  function attach(): void {
    const { cols = "", rows = "" } = fit() ?? {};
    const own = openSocket(`/terminal?session=${props.session.id}${cols && `&cols=${cols}&rows=${rows}`}`);
    let timer: number | undefined;
    socket = own;
    own.binaryType = "arraybuffer";
    own.onopen = () => emulator.reset();
    own.onmessage = ({ data }) => {
      if (typeof data === "string") {
        const size: Size = JSON.parse(data);
        emulator.resize(size.cols, size.rows);
        return scale();
      }
      setLive(true);
      emulator.write(
        new Uint8Array(data),
        () => own.readyState === WebSocket.OPEN && own.send(String(data.byteLength)),
      );
    };
    own.onclose = () => {
      setLive(false);
      timer = window.setTimeout(retry, retryMs);
    };
    onCleanup(() => {
      [own.onmessage, own.onclose] = [null, null];
      own.close();
      clearTimeout(timer);
      setLive(false);
    });
  }

  async function showLastScreen(): Promise<void> {
    const screen = await store.api.sessions.screen({ session: props.session.id }).catch(() => undefined);
    if (screen === undefined || props.session.pid) return;
    emulator.reset();
    emulator.write(`\x1b[?25l${screen.trimEnd().replaceAll("\n", "\r\n")}`);
  }

  onMount(() => {
    emulator.open(frame);
    let cursorLine = -1;
    emulator.onRender(() => {
      if (emulator.buffer.active.cursorY !== cursorLine) followCursor();
      cursorLine = emulator.buffer.active.cursorY;
    });
    const observer = new ResizeObserver(() => {
      scale();
      followCursor();
    });
    observer.observe(frame);
    // A phone that is put away must not keep the session small.
    const letGo = () => document.hidden && setFit();
    document.addEventListener("visibilitychange", letGo);
    onCleanup(() => {
      document.removeEventListener("visibilitychange", letGo);
      observer.disconnect();
      emulator.dispose();
    });
  });
  createEffect(
    on([() => props.session.pid, () => store.api, fit, retried], ([pid]) => (pid ? attach() : void showLastScreen())),
  );

  return (
    <div class="pane screen">
      <section
        class="frame"
        ref={frame}
        classList={{ still: !isLive() }}
        style={{ background: colours().bg }}
        tabindex="0"
        aria-label="Terminal"
      />
      <div class="line note">
        <span class="grow" role="status">
          <Show
            when={isLive()}
            fallback={props.session.pid ? "Connecting…" : `Its last screen: ${props.session.reason}.`}
          >
            <span classList={{ wide: canAct }}>{canAct ? "Click to type. Ctrl+Q leaves." : "Read-only."}</span>
          </Show>
        </span>
        <Show when={canAct && props.session.pid}>
          <button
            ref={fitButton}
            type="button"
            class="quiet"
            aria-pressed={Boolean(fit())}
            title="Resizes the session itself, until you leave"
            onClick={() => setFit(fit() ? undefined : fittedSize())}
          >
            Fit to this screen
          </button>
        </Show>
      </div>
      <Show when={canAct && props.session.pid}>
        <KeyBar
          modes={() => emulator.modes}
          send={type}
          isControl={isControl()}
          toggleControl={() => {
            setControl(!isControl());
            emulator.focus();
          }}
        />
      </Show>
    </div>
  );
}
