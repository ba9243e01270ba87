import { createSignal } from "solid-js";
import { groupingNames, impactCells, impactColumns, impactFacts, scanHistory } from "../../client/impact-wording";
import { asUnfinished } from "../../client/ui-wording";
import { shortPath } from "../../client/wording";
import { dayOf, groupings } from "../../common/periods";
import { oneLine } from "../../common/text";
import type { Choice } from "../dialogs/picker";
import { SearchPicker } from "../dialogs/search-picker";
import { muted, padded } from "../draw/spans";
import { tint } from "../draw/theme";
import type { Content } from "../stage/pager";
import type { Actions, Ui } from "../state/ui";

const shownRows = 15;

export function historyActions(ui: Ui) {
  const api = () => ui.store.api;

  async function readCost(): Promise<Content> {
    await scanHistory(api(), ui.progress.set).finally(() => ui.progress.set(""));
    const impact = await api().history.impact({});
    const line = ([name = "", ...cells]: string[]) =>
      ` ${padded(oneLine(name, 23), 24)}${cells.map((cell, at) => padded(cell, [18, 8, 8, 11][at] ?? 0)).join("")}`;
    const tables = groupings.flatMap((by) => {
      const rows = (by === "day" ? impact.by.day.toReversed() : impact.by[by])
        .slice(0, shownRows)
        .map((row) => line([row.name, ...impactCells(row)]));
      return rows.length > 0
        ? [tint("accent", `▌${line([groupingNames[by], ...impactColumns]).slice(1)}`, { bold: true }), ...rows].join(
            "\n",
          )
        : [];
    });
    const facts = impactFacts(impact).map(
      ([label = "", value = ""]) => ` ${tint("text_muted", padded(label, 26))}${oneLine(value)}`,
    );
    return { text: [facts.join("\n"), ...tables].join("\n\n") };
  }

  function Search() {
    const [progress, setProgress] = createSignal("");
    const scanned = scanHistory(api(), setProgress).finally(() => setProgress(""));
    async function search(words: string): Promise<Choice[]> {
      await scanned;
      const hits = await api().history.search({ words: asUnfinished(words), limit: 50 });
      return hits.map(({ conversation, session, dir, at, before, match, after }) => ({
        line: () => ({
          left: [
            { text: padded(oneLine(session ?? shortPath(dir ?? ""), 15), 16), bold: true },
            muted(before.slice(-16)),
            { text: match, fg: "accent" },
            muted(after),
          ],
          right: [muted(` ${dayOf(Date.parse(at))} `)],
        }),
        pick: async () => ui.reveal((await api().history.open({ conversation })).id),
      }));
    }
    return (
      <SearchPicker
        title="Conversations"
        verb="go to it"
        placeholder="search every conversation"
        search={search}
        typingPauseMs={60}
        ifBlank="Type what was said, by you or by any agent."
        progress={progress()}
      />
    );
  }

  return {
    conversations: () => ui.dialog.set(() => <Search />),
    cost: () =>
      ui.page.set({ title: "Cost, in the last 30 days", content: readCost(), headings: /^▌/g, alsoClosedBy: "$" }),
  } satisfies Partial<Actions>;
}
