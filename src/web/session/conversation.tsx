import { createMemo, createSignal, onCleanup } from "solid-js";
import type { SessionView } from "../../daemon/api-types";
import { createLive } from "../ui";

// The pane scrolls up from its end, which a zoomed page does not reach exactly.
const endPixels = 4;

/** The transcript or scrollback as plain text, which wraps on a phone and which a screen reader can read. */
export function Conversation(props: { session: SessionView }) {
  const history = createLive(
    (api) => {
      void props.session.status;
      return api.sessions.history({ session: props.session.id, isPlain: true });
    },
    /^message\./,
    { everyMs: 10_000 },
  );
  const [isScrolledBack, setScrolledBack] = createSignal(false);
  const [isSelecting, setSelecting] = createSignal(false);
  const isHeld = () => isScrolledBack() || isSelecting();
  // New text would move what is being read, and end the selection.
  const text = createMemo<string>(
    (before) => (isHeld() ? before : history.problem || (history.value?.trim() ?? "")),
    "",
  );
  let pane!: HTMLElement;
  function followSelection(): void {
    const selection = getSelection();
    setSelecting(selection?.type === "Range" && pane.contains(selection.anchorNode));
  }
  document.addEventListener("selectionchange", followSelection);
  onCleanup(() => document.removeEventListener("selectionchange", followSelection));
  return (
    <>
      <section
        ref={pane}
        class="pane from-end"
        tabindex="0"
        aria-label="Conversation"
        onScroll={() => setScrolledBack(pane.scrollTop < -endPixels)}
      >
        <pre>{text()}</pre>
      </section>
      <p class="note" role="status">
        {isHeld() ? "Held still while you scroll back or select." : "Following."}
      </p>
    </>
  );
}
