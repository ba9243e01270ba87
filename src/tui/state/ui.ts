import type { JSX } from "@opentui/solid";
import { useRenderer, useTerminalDimensions } from "@opentui/solid";
import { createContext, createMemo, createSignal, onCleanup, useContext } from "solid-js";
import type { LiveStore } from "../../client/live-store";
import { problemOf } from "../../client/ui-wording";
import { clamp } from "../../common/choices";
import { needsYou } from "../../common/status";
import type { SessionView } from "../../daemon/api-types";
import { resolveBindings } from "../keys/bindings";
import type { CommandName } from "../keys/commands";
import type { Page } from "../stage/pager";
import { createChangeCounts } from "./change-counts";
import { createSelection } from "./selection";

/** What each command does. `keyIndex` says which of its keys was pressed, if one was. */
export type Actions = Record<CommandName, (keyIndex?: number) => unknown>;

export type Ui = ReturnType<typeof createUi>;

export const UiContext = createContext<Ui>();
export const useUi = () => useContext(UiContext) as Ui;

const noticeMs = 6000;
const clockMs = 15_000;
// Below this, the list and the session take turns.
const twoPaneColumns = 60;

function cell<T>(initial: T) {
  const [get, set] = createSignal<T>(initial);
  return Object.assign(get, { set: (value: T) => void set(() => value) });
}

/** The state that one open UI has of its own. */
export function createUi(store: LiveStore, { isAttach }: { isAttach: boolean }) {
  const selection = createSelection(store);
  const size = useTerminalDimensions();
  const settings = () => store.preferences.settings;
  const notice = cell<{ text: string; isError: boolean } | undefined>(undefined);
  const marks = cell<ReadonlySet<string>>(new Set());
  const progress = cell("");
  const wantsFullScreen = cell(isAttach);
  const draggedWidth = cell<number | undefined>(undefined);
  const dialog = cell<(() => JSX.Element) | undefined>(undefined);
  const now = cell(Date.now());
  const clock = setInterval(() => now.set(Date.now()), clockMs);
  onCleanup(() => clearInterval(clock));

  const isTyping = () => selection.typingTo() !== undefined;
  const isNarrow = () => size().width < twoPaneColumns;
  const isFullScreen = () => isTyping() && (wantsFullScreen() || isNarrow());
  const fitList = (width: number) => clamp(width, 16, size().width - 30);

  let noticeTimer: Timer | undefined;
  function say(text: string, { isError = false } = {}): void {
    clearTimeout(noticeTimer);
    notice.set(text ? { text, isError } : undefined);
    // Anything long or bad stays until the next command.
    if (text && !isError && text.length < 80) noticeTimer = setTimeout(say, noticeMs, "");
  }
  const complain = (error: unknown) => say(problemOf(error), { isError: true });

  const ui = {
    ...selection,
    store,
    renderer: useRenderer(),
    size,
    settings,
    now,
    notice,
    progress,
    dialog,
    wantsFullScreen,
    draggedWidth,
    /** It was opened by `muster attach`, and ends when the session is left. */
    isAttach,
    isTyping,
    isNarrow,
    isFullScreen,
    fitList,
    say,
    complain,
    bindings: createMemo(() => resolveBindings(store.preferences.keys, store.preferences.file)),
    changes: createChangeCounts(store),
    page: cell<Page | undefined>(undefined),
    isGrid: cell(false),
    marks,
    marked: createMemo(() => (marks().size > 0 ? selection.ordered().filter(({ id }) => marks().has(id)) : [])),
    previewedTheme: cell<string | undefined>(undefined),
    /** False while the terminal does not have the desktop's focus. */
    isAttentive: cell(true),
    actions: {} as Actions,

    listWidth: createMemo(() => {
      if (isFullScreen()) return 0;
      const { width } = size();
      return isNarrow()
        ? width
        : fitList(draggedWidth() ?? settings().divider_x ?? clamp(Math.floor(width / 4), 30, 42));
    }),

    needingYou: createMemo(() => store.sessions.filter(({ status }) => needsYou(status)).length),

    /** The list takes the width at once, and the config keeps it. */
    async resizeList(wanted: number): Promise<void> {
      const width = fitList(wanted);
      draggedWidth.set(width);
      await store.set("divider_x", width);
      if (draggedWidth() === width) draggedWidth.set(undefined);
    },

    closeDialog: () => dialog.set(undefined),

    /** Runs a task whose failure the user should see. */
    attempt(task: () => unknown): void {
      (async () => task())().catch(complain);
    },

    /** An action on the selected session. */
    onSession: (act: (session: SessionView) => unknown, otherwise?: () => unknown) => () => {
      const session = selection.session();
      return session ? act(session) : otherwise?.();
    },

    run(name: CommandName, keyIndex?: number): void {
      say("");
      ui.attempt(() => ui.actions[name](keyIndex));
    },

    /** Selects a session that was just made. */
    async reveal(id: string): Promise<void> {
      await store.arrival(id);
      const session = store.sessions.find((candidate) => candidate.id === id);
      // Its form may have been closed meanwhile, and the user be typing somewhere by now.
      if (session && !isTyping()) selection.select(session);
    },

    /** Gives a session the keyboard. */
    enter(session: SessionView, { isFullScreen = !settings().single_window } = {}): void {
      ui.page.set(undefined);
      if (!isTyping()) wantsFullScreen.set(isFullScreen);
      // One that is not running takes the keyboard too, or words meant for it would be commands.
      selection.select(session, { isTyping: true });
    },

    /** A session's name for a tab or the terminal's title. */
    titleOf(session: SessionView): string {
      const group = settings().show_group_in_title && selection.sectionOf(session)?.name;
      return group ? `${group}/${session.name}` : session.name;
    },
  };
  return ui;
}
