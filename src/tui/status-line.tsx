import { createMemo, Show } from "solid-js";
import { needsYou } from "../common/status";
import { Lines } from "./draw/lines";
import { statusOf } from "./draw/session";
import { hint, type Line, muted, type Span, widthOf, wrapped } from "./draw/spans";
import { type CommandName, commands, type Place } from "./keys/commands";
import { tabStrip } from "./stage/tabs";
import { useUi } from "./state/ui";

const mostBannerLines = 6;

/** The last line: what can be pressed or, full screen, the tabs. Notices and problems sit above it. */
export function StatusLine() {
  const ui = useUi();
  const width = () => ui.size().width;
  const place = (): Place => (ui.isTyping() ? "typing" : ui.session() ? "session" : ui.row() ? "section" : "empty");

  function hintFor(name: CommandName, does: string | false | undefined): Span[] {
    const key = ui.bindings().label(name, ui.isTyping());
    return does && key ? hint(key, does, () => ui.run(name)) : [];
  }

  const line = createMemo((): Line => {
    const session = ui.session();
    if (ui.isFullScreen() && session) {
      const others = ui.needingYou() - Number(needsYou(session.status));
      const alert: Span = {
        text: others > 0 ? `◐ ${others} more need${others === 1 ? "s" : ""} you  ` : "",
        fg: "status_waiting",
      };
      const right = [
        { ...alert, onClick: () => ui.run("attention") },
        ...hintFor("leave", ui.isAttach ? "leave" : "back to the list"),
      ];
      return { left: [...tabStrip(ui, session, width() - widthOf(right) - 9), statusOf(session)], right };
    }
    if (ui.page() && !ui.isTyping())
      return {
        left: [
          muted(" "),
          ...hint("↑↓", "scroll"),
          ...hint("[ ]", "jump"),
          ...hint("drag", "copy"),
          ...hint("y", "copy all"),
        ],
      };
    const marks = ui.marked().length;
    const right = hintFor("help", "help");
    const offered = [
      ui.progress() ? [{ text: `⟳ ${ui.progress()}  `, fg: "accent" as const }] : [],
      hintFor("message", marks > 0 && `message ${marks} marked`),
      hintFor("inbox", ui.store.inbox.length > 0 && `inbox (${ui.store.inbox.length})`),
      hintFor("attention", ui.needingYou() > 0 && "who needs you"),
      ...commands.map(({ name, hint }) => hintFor(name, hint?.[place()])),
    ];
    const fitting = offered.filter(
      (_, index) => index === 0 || widthOf(offered.slice(0, index + 1).flat()) <= width() - widthOf(right),
    );
    return { left: [muted(" "), ...fitting.flat()], right };
  });

  function whyKeysGoNowhere(): string[] {
    const [session, key] = [ui.session(), ui.bindings().label];
    if (!ui.isTyping()) return [];
    if (!session || session.id !== ui.typingTo())
      return [`The session that you were typing into is gone. Press ${key("leave", true)}.`];
    if (session.remote?.allowsTyping === false)
      return [
        `${session.machine} lets terminals only be watched. Press ${key("leave", true)}, then ${key("message")} to send a message.`,
      ];
    if (session.pid === null && ["asleep", "starting", "waiting"].includes(session.status))
      return [`"${session.name}" is not up yet.`];
    const hasEnded = session.pid === null && ["exited", "stopped", "error"].includes(session.status);
    return hasEnded
      ? [`"${session.name}" is not running. Press ${key("leave", true)}, then ${key("restart")} to restart it.`]
      : [];
  }

  const banner = createMemo((): Line[] => {
    const { outage, preferences } = ui.store;
    const notice = ui.notice();
    const problems = ui.isTyping()
      ? []
      : [preferences.configProblem ?? [], preferences.problems, ui.bindings().problems].flat();
    const lines = [
      ...whyKeysGoNowhere().flatMap((text) => wrapped(text, width() - 2, "status_waiting")),
      ...(notice ? wrapped(notice.text, width() - 2, notice.isError ? "status_error" : "text") : []),
      ...[outage ?? [], notice ? [] : problems].flat().flatMap((text) => wrapped(text, width() - 2, "status_waiting")),
    ];
    return lines
      .slice(0, mostBannerLines)
      .map(({ left }) => ({ left: [muted(" "), ...left], onClick: () => ui.say("") }));
  });

  return (
    <>
      <box position="absolute" bottom={0}>
        <Lines lines={[line()]} width={width()} bg="panel_alt" />
      </box>
      <Show when={banner().length > 0}>
        <box position="absolute" bottom={1} zIndex={5}>
          <Lines lines={banner()} width={width()} bg="selection_bg" />
        </box>
      </Show>
    </>
  );
}
