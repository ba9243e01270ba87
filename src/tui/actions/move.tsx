import { shortPath } from "../../client/wording";
import { clamp, cycle } from "../../common/choices";
import { needsYou } from "../../common/status";
import type { SessionView } from "../../daemon/api-types";
import { Picker } from "../dialogs/picker";
import { glyphOf } from "../draw/session";
import { muted } from "../draw/spans";
import type { Actions, Ui } from "../state/ui";

export function moveActions(ui: Ui) {
  const goTo = (index: number) => ui.selectRow(ui.rows()[clamp(index, 0, ui.rows().length - 1)]?.id);

  /** Every session, starting after the selected row and going round. */
  function onwards(step: number): SessionView[] {
    const stops = ui.sections().flatMap(({ id, workspaces }) => [id, ...workspaces.flatMap(ui.tabsOf)]);
    const here = stops.indexOf(ui.session() ?? ui.row()?.id ?? "");
    const others = [...stops.slice(here + 1), ...stops.slice(0, here)];
    return [...(step > 0 ? others : others.reverse()), stops[here]].filter((stop) => typeof stop === "object");
  }

  function cycleSessions(step: number): void {
    const next = onwards(step).find((session) => session.pid !== null && ui.activeTab(session.workspaceId) === session);
    if (next) ui.select(next);
  }

  function cycleTabs(step: number): void {
    const session = ui.session();
    if (session) ui.select(cycle(ui.tabsOf(session.workspaceId), session, step));
  }

  function quickSwitch(): void {
    const choices = () =>
      ui.ordered().map((session) => ({
        terms: [session.name, session.agent, shortPath(session.dir), session.branch ?? ""],
        line: () => ({
          left: [
            glyphOf(session),
            { text: session.name },
            muted(`  ${session.agent} · ${session.branch ?? shortPath(session.dir)}`),
          ],
        }),
        pick: () => ui.enter(session),
      }));
    ui.dialog.set(() => <Picker title="Switch to" verb="open" placeholder="name, agent or path" choices={choices()} />);
  }

  return {
    open() {
      const session = ui.session();
      return session ? ui.enter(session) : ui.run("collapse");
    },
    leave: () => (ui.isAttach ? ui.renderer.destroy() : ui.stopTyping()),
    "full-screen"() {
      const session = ui.session();
      if (ui.isTyping()) ui.wantsFullScreen.set(!ui.wantsFullScreen());
      else if (session) ui.enter(session, { isFullScreen: true });
    },
    up: () => goTo(ui.index() - 1),
    down: () => goTo(ui.index() + 1),
    first: () => goTo(0),
    last: () => goTo(ui.rows().length),
    "next-session": () => cycleSessions(1),
    "previous-session": () => cycleSessions(-1),
    "next-tab": () => cycleTabs(1),
    "previous-tab": () => cycleTabs(-1),
    attention() {
      const sessions = onwards(1);
      const others = sessions.filter((session) => session !== ui.session());
      const next = others.find(({ status }) => needsYou(status)) ?? others.find(({ unread }) => unread);
      if (next) ui.select(next);
      else ui.say(sessions.some(({ status }) => needsYou(status)) ? "Nobody else needs you." : "Nobody needs you.");
    },
    switch: quickSwitch,
  } satisfies Partial<Actions>;
}
