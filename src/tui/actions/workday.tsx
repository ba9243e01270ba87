import { describeItem, describeToday } from "../../client/workday-wording";
import { harmless } from "../../common/text";
import { type Choice, Picker } from "../dialogs/picker";
import { SearchPicker } from "../dialogs/search-picker";
import { muted, padded } from "../draw/spans";
import { tint } from "../draw/theme";
import type { Content } from "../stage/pager";
import type { Actions, Ui } from "../state/ui";

const delegations: Record<string, string[]> = { review: ["review"], pr: ["fix-my-pr"], design: ["review"] };

export function workdayActions(ui: Ui) {
  const api = () => ui.store.api;

  async function readToday(): Promise<Content> {
    const today = await api().workday.status();
    const sections = describeToday(today).map(([heading, lines]) =>
      [tint("accent", `▌${heading}`, { bold: true }), ...lines.map((line) => ` ${harmless(line)}`)].join("\n"),
    );
    return { text: sections.join("\n\n"), original: today.standUp || undefined };
  }

  async function openItem(id: string): Promise<void> {
    const item = await api().ledger.show({ item: id });
    const choice = (text: string, pick: () => unknown) => ({ terms: [text], line: () => ({ left: [{ text }] }), pick });
    const content = Promise.resolve({ text: harmless(describeItem(item).join("\n")) });
    const types = item.isOpen && !item.session ? (delegations[item.kind] ?? ["investigate", "new-work"]) : [];
    const choices = [
      choice("Read it, with its history", () => ui.page.set({ title: item.title, content, headings: /^\w{3} \d/g })),
      ...item.moves.map((state) =>
        choice(`Move to ${state}`, () => api().ledger.move({ item: id, state }).then(ledger)),
      ),
      ...types.map((type) =>
        choice(`Delegate: ${type}`, async () =>
          ui.say(`"${(await api().workday.delegate({ type, item: id })).session}" has ${id}.`),
        ),
      ),
    ];
    ui.dialog.set(() => (
      <Picker title={`${item.title} (${item.state})`} verb="do it" placeholder={id} choices={choices} />
    ));
  }

  async function search(words: string): Promise<Choice[]> {
    const items = await api().ledger.list({ search: words, all: words.trim() !== "", limit: 200 });
    return items.map(({ id, kind, state, title, isOpen }) => ({
      line: () => ({
        left: [muted(padded(kind, 11)), isOpen ? { text: title } : muted(title)],
        right: [muted(` ${state} `)],
      }),
      pick: () => openItem(id),
    }));
  }

  const ledger = () =>
    ui.dialog.set(() => (
      <SearchPicker
        title="Ledger"
        verb="open"
        placeholder="search all items"
        search={search}
        typingPauseMs={0}
        ifBlank="No item is open."
      />
    ));
  return {
    ledger,
    today: () => ui.page.set({ title: "Today", content: readToday(), headings: /^▌/g, alsoClosedBy: "w" }),
  } satisfies Partial<Actions>;
}
