// The keys and the mouse, as the help and docs/keys.md list them.
import type { Bindings } from "./bindings";
import { commands } from "./commands";
import { labelOf } from "./strokes";

type Entry = { keys: string; does: string; name?: string };

const elsewhere: Record<string, [keys: string, does: string][]> = {
  "Scrollback, changes and help": [
    ["↑ ↓ k j", "One line"],
    ["PgUp PgDn Space", "One page"],
    ["Home End g G", "Top, bottom"],
    ["/", "Search; a capital makes it match case"],
    ["n N", "Next match, previous match"],
    ["[ ]", "Previous or next file or prompt"],
    ["y", "Copy all of it"],
    ["Esc q Enter", "Close"],
  ],
  "Session form": [
    ["Tab Shift+Tab", "Next field, previous field"],
    ["← → Space", "Change a choice"],
    ["Tab ↑ ↓ Esc", "In the path: complete, choose, hide the folders"],
    ["Ctrl+R", "Fill in from a recent session; there, Ctrl+D forgets one"],
  ],
  Mouse: [
    ["Click", "Select a row or tab, type into a session, choose in a dialog"],
    ["Wheel", "Scroll the list, a dialog or a session"],
    ["Drag in a session", "Copy, with wrapped lines joined"],
    ["Drag the divider", "Resize the list"],
  ],
};

/** Keys that also work in a session are starred. */
export function keyReference(bindings: Bindings): [group: string, entries: Entry[]][] {
  const entries = commands.map(({ name, title, group }) => {
    const typing = bindings.strokes(name, true);
    const labels = bindings.strokes(name).map((stroke) => labelOf(stroke) + (typing.includes(stroke) ? "*" : ""));
    return { group, name, does: title, keys: labels.length > 4 ? `${labels[0]} … ${labels.at(-1)}` : labels.join(" ") };
  });
  return [
    ...Map.groupBy(entries, ({ group }) => group),
    ...Object.entries(elsewhere).map(([group, pairs]): [string, Entry[]] => [
      group,
      pairs.map(([keys, does]) => ({ keys, does })),
    ]),
  ];
}
