import { Inbox } from "../dialogs/inbox";
import { Picker } from "../dialogs/picker";
import { Settings, Themes } from "../dialogs/settings";
import { muted } from "../draw/spans";
import { commands } from "../keys/commands";
import type { Actions, Ui } from "../state/ui";

export function viewActions(ui: Ui) {
  const { store } = ui;

  function palette(): void {
    const choices = commands
      .filter(({ name }) => name !== "palette" && name !== "leave")
      .map(({ name, title }) => ({
        terms: [title, name],
        line: () => ({ left: [{ text: title }], right: [muted(` ${ui.bindings().label(name)} `)] }),
        pick: () => ui.run(name),
      }));
    ui.dialog.set(() => <Picker title="Commands" verb="run" placeholder="what do you want to do?" choices={choices} />);
  }

  return {
    grid: () => ui.isGrid.set(!ui.isGrid()),
    async "single-window"() {
      await store.set("single_window", !ui.settings().single_window);
      ui.say(ui.settings().single_window ? "Sessions open beside the list." : "Sessions open full screen.");
    },
    narrower: () => ui.resizeList(ui.listWidth() - 2),
    wider: () => ui.resizeList(ui.listWidth() + 2),
    async refresh() {
      ui.changes.expire(store.sessions);
      await ui.renderer.suspend();
      await Promise.all([ui.renderer.resume(), store.reload()]);
      ui.say("Refreshed.");
    },
    inbox: () => ui.dialog.set(() => <Inbox />),
    palette,
    theme() {
      ui.dialog.set(() => <Themes />);
      return store.reload();
    },
    settings: () => ui.dialog.set(() => <Settings />),
    quit: () => ui.renderer.destroy(),
  } satisfies Partial<Actions>;
}
