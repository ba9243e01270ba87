import { bannerFonts, cycle } from "../../common/choices";
import { Picker } from "../dialogs/picker";
import { Confirm, Prompt } from "../dialogs/questions";
import { fontNamed } from "../stage/dashboard";
import type { Actions, Ui } from "../state/ui";

export function renameSection(ui: Ui): void {
  const section = ui.row()?.section;
  if (!section) return;
  const save = (name: string) => ui.store.api.layout.changeSection({ section: section.id, name });
  ui.dialog.set(() => <Prompt title="Rename section" value={section.name} verb="rename" onSubmit={save} />);
}

export function deleteSection(ui: Ui): void {
  const section = ui.row()?.section;
  if (!section) return;
  const run = () => ui.store.api.layout.removeSection({ section: section.id });
  ui.dialog.set(() => (
    <Confirm
      title={`Delete the section "${section.name}"?`}
      detail="Its sessions keep running, in no section."
      answers={[{ keys: "enter y", hint: "delete", run }]}
    />
  ));
}

export function layoutActions(ui: Ui) {
  const layout = () => ui.store.api.layout;

  function reorder(by: number) {
    const [row, session] = [ui.row(), ui.session()];
    if (session) return layout().move({ session: session.id, position: { by } });
    return row && layout().changeSection({ section: row.id, position: { by } });
  }

  function moveTo(section: string | null | { by: number }) {
    const session = ui.session();
    return session && layout().move({ session: session.id, section });
  }

  return {
    "new-section": () =>
      ui.dialog.set(() => (
        <Prompt title="New section" value="" verb="add" onSubmit={(name) => layout().addSection({ name })} />
      )),
    collapse() {
      const section = ui.row()?.section;
      if (!section?.id) return;
      ui.selectRow(section.id);
      return layout().changeSection({ section: section.id, isCollapsed: !section.isCollapsed });
    },
    "move-up": () => reorder(-1),
    "move-down": () => reorder(1),
    "to-next-section": () => moveTo({ by: 1 }),
    "to-previous-section": () => moveTo({ by: -1 }),
    ungroup: () => moveTo(null),
    "to-section"(keyIndex) {
      const sections = ui.sections().slice(1);
      const section = sections[keyIndex ?? 0];
      if (!section)
        return ui.say(
          `There is no section ${(keyIndex ?? 0) + 1}. Press ${ui.bindings().label("new-section")} to add one.`,
        );
      if (keyIndex !== undefined) return moveTo(section.id);
      const choices = sections.map(({ id, name }) => ({
        terms: [name],
        line: () => ({ left: [{ text: name }] }),
        pick: () => moveTo(id),
      }));
      ui.dialog.set(() => <Picker title="Move to section" verb="move" placeholder="name" choices={choices} />);
    },
    async font() {
      const row = ui.row();
      const font = cycle(bannerFonts, fontNamed((row?.isHeader && row.section.font) || ui.settings().banner_font), 1);
      if (row?.isHeader) return layout().changeSection({ section: row.id, font });
      await ui.store.set("banner_font", font);
      ui.say(`Banners now use the font ${font}.`);
    },
  } satisfies Partial<Actions>;
}
