import { useKeyboard, usePaste } from "@opentui/solid";
import { createEffect, createMemo, createSignal, Show } from "solid-js";
import { problemOf } from "../../client/ui-wording";
import { clamp } from "../../common/choices";
import { harmless } from "../../common/text";
import { Frame } from "../draw/frame";
import { Input } from "../draw/input";
import { Lines } from "../draw/lines";
import { hint, muted } from "../draw/spans";
import { paint } from "../draw/theme";
import { copy } from "../host/clipboard";
import { isText } from "../keys/strokes";
import { type Key, strokesOf, useKeys } from "../keys/use-keys";
import { useUi } from "../state/ui";
import { pickedText } from "./copying";
import { Emulator } from "./emulator";
import type { Area } from "./grid";
import { PagedText, searchPattern } from "./paged-text";

export type Content = {
  title?: string;
  /** May hold colours, and no other escape code. */
  text: string;
  /** What `y` copies, if not the text. */
  original?: string;
};

export type Page = {
  title: string;
  /** The page opens before this is there, so that the next keys are already its own. */
  content: Promise<Content>;
  /** Matches the lines that [ and ] jump between. */
  headings: RegExp;
  /** Set for scrollback, which opens this far from its end, searches upwards, and closes when wheeled past the end. */
  linesBack?: number;
  isSearching?: boolean;
  alsoClosedBy?: string;
};

/** Text that holds still to be read, searched and copied. */
export function Pager(props: { page: Page; area: Area }) {
  const ui = useUi();
  const { page } = props;
  const isScrollback = page.linesBack !== undefined;
  const close = () => ui.page.set(undefined);
  const cols = () => Math.max(props.area.width - 2, 1);
  const height = () => Math.max(props.area.height - 2, 1);
  const [content, setContent] = createSignal<Content>({ text: "" });
  const text = createMemo(() => new PagedText(content().text, cols()));
  const lastTop = () => Math.max(text().rowCount - height(), 0);
  const [wantedTop, setTop] = createSignal(0);
  const top = () => clamp(wantedTop(), 0, lastTop());
  // Until the text is there, there is nothing to scroll, and the rows add up.
  let earlyRows: number | undefined = 0;
  function scroll(rows: number): void {
    if (earlyRows === undefined) setTop(top() + rows);
    else earlyRows += rows;
  }

  const [query, setQuery] = createSignal("");
  const [isSearching, setSearching] = createSignal(page.isSearching ?? false);
  const [matchRow, setMatchRow] = createSignal<number>();
  const matches = createMemo(() => (query() ? text().rowsMatching(searchPattern(query())) : []));
  const forwards = isScrollback ? -1 : 1;

  const nextOf = (rows: number[], from: number, step: number) =>
    step > 0 ? rows.find((row) => row > from) : rows.findLast((row) => row < from);
  function goToMatch(step: number, from = matchRow() ?? top()): void {
    const row = nextOf(matches(), from, step) ?? matches().at(step > 0 ? 0 : -1);
    setMatchRow(row);
    if (row !== undefined && (row < top() || row >= top() + height())) setTop(row - Math.floor(height() / 2));
  }
  function searchAfresh(isOn: boolean): void {
    setQuery("");
    setSearching(isOn);
  }
  function search(words: string): void {
    setQuery(words);
    goToMatch(forwards, isScrollback ? top() + height() : top() - 1);
  }

  void page.content
    .catch((error) => ({ text: harmless(problemOf(error)) }))
    .then((loaded) => {
      setContent(loaded);
      setTop((isScrollback ? lastTop() - (page.linesBack ?? 0) : 0) + (earlyRows ?? 0));
      earlyRows = undefined;
      search(query());
    });

  const emulator = Emulator.create({
    onWheel: (step) => (isScrollback && step > 0 && top() === lastTop() ? close() : scroll(step * 3)),
    onPicked: (picked) => copy(ui, pickedText(picked, content().text.replaceAll("\t", "    "))),
  });
  const [drawnSize, setDrawnSize] = createSignal([0, 0]);
  emulator.onTerminalResize = (...size) => setDrawnSize(size);
  createEffect(() => {
    drawnSize();
    const rows = text().rows(
      top(),
      height(),
      query() ? { pattern: searchPattern(query()), row: matchRow() } : undefined,
    );
    emulator.write(`\x1b[0m\x1b[?7l\x1b[H\x1b[2J${rows.join("\r\n")}`);
  });

  const reading: Key[] = [
    { keys: "up k", run: () => scroll(-1) },
    { keys: "down j", run: () => scroll(1) },
    { keys: "pageup shift+pageup b", run: () => scroll(1 - height()) },
    { keys: "pagedown shift+pagedown space", run: () => scroll(height() - 1) },
    { keys: "home g", run: () => setTop(0) },
    { keys: "end G", run: () => setTop(lastTop()) },
    { keys: "[ ]", run: (index) => setTop(nextOf(text().rowsMatching(page.headings), top(), index * 2 - 1) ?? top()) },
    { keys: "/ ctrl+f", run: () => searchAfresh(true) },
    { keys: "n N", run: (index) => goToMatch(index === 0 ? forwards : -forwards) },
    { keys: "y", run: () => copy(ui, content().original ?? Bun.stripANSI(content().text).trimEnd()) },
    { keys: `esc q enter ctrl+c ${page.alsoClosedBy ?? ""}`, run: close },
  ];
  const searching: Key[] = [
    { keys: "enter", run: () => setSearching(false) },
    { keys: "esc ctrl+c", run: () => searchAfresh(false) },
    { keys: "up down", run: (index) => goToMatch(index * 2 - 1) },
  ];
  // Scrolled back in the middle of typing, it is like any terminal's scrollback: text goes to the session, and ends it.
  const passesText = () => isScrollback && ui.isTyping() && !isSearching() && !query();
  const withoutText = (key: Key): Key => ({ ...key, keys: strokesOf(key).filter((stroke) => !isText(stroke)) });
  useKeyboard((event) => passesText() && isText({ ...event, super: false }) && close());
  usePaste(() => passesText() && close());
  useKeys(
    () => [
      ...(isSearching() ? searching : passesText() ? reading.map(withoutText) : reading),
      { keys: ui.bindings().strokes("leave", true), run: close },
    ],
    {
      priority: 5,
      enabled: () => !ui.dialog(),
    },
  );

  const found = () =>
    matches().length > 0 ? `match ${matches().indexOf(matchRow() ?? -1) + 1} of ${matches().length}` : "no match";
  const position = () => `${Math.min(top() + height(), text().rowCount)}/${text().rowCount}`;
  const footer = () => [
    muted(" "),
    ...(query() ? hint("n", found()) : hint(passesText() ? "Ctrl+F" : "/", "search", () => setSearching(true))),
    ...hint("Esc", "close", close),
    muted(`${position()} `),
  ];

  return (
    <box position="absolute" zIndex={4}>
      <Frame
        left={props.area.left}
        width={props.area.width}
        height={props.area.height}
        bg="bg"
        isActive
        top={[{ text: ` ${content().title ?? page.title} `, bold: true }]}
        bottom={footer()}
      >
        {emulator}
      </Frame>
      <Show when={isSearching()}>
        <box
          position="absolute"
          left={0}
          top={props.area.height}
          width={ui.size().width}
          flexDirection="row"
          backgroundColor={paint("selection_bg")}
        >
          <Lines lines={[{ left: [{ text: "Search: ", fg: "accent" }] }]} width={8} bg="selection_bg" />
          <Input value={query()} onInput={search} />
        </box>
      </Show>
    </box>
  );
}
