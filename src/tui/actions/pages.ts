// The commands that open the pager.
import { harmless, plural } from "../../common/text";
import type { SessionView } from "../../daemon/api-types";
import { padded } from "../draw/spans";
import { tint } from "../draw/theme";
import { keyReference } from "../keys/reference";
import type { Content, Page } from "../stage/pager";
import type { Actions, Ui } from "../state/ui";

export function openScrollback(ui: Ui, { id, name }: SessionView, how: Pick<Page, "linesBack" | "isSearching">): void {
  // A turn of the wheel is many events, of which the first opens the page.
  if (ui.page()) return;
  const content = ui.store.api.sessions.history({ session: id }).then((text) => ({ text }));
  ui.page.set({ title: `Scrollback · ${name}`, content, headings: /^(❯|\S*[$#%]) /g, ...how });
}

function fileIn(heading: string): string {
  const quoted = / "b\/(.*)"$/.exec(heading)?.[1];
  return quoted?.replace(/\\(["\\])/g, "$1") ?? heading.replace(/^diff --git "?a\/.*? b\//, "");
}

function styledPatch(patch: string): string {
  let isInHunk = false;
  const lines = harmless(patch.replaceAll("\r\n", "\n"))
    .split("\n")
    .flatMap((line) => {
      if (line.startsWith("diff --git ")) {
        isInHunk = false;
        return ["", tint("accent", `▌${fileIn(line)}`, { bold: true })];
      }
      isInHunk ||= line.startsWith("@@");
      if (!isInHunk) return /^(index|---|\+\+\+) /.test(line) ? [] : tint("text_muted", line);
      const slot = ({ "+": "status_running", "-": "status_error", "@": "text_muted" } as const)[line[0] ?? ""];
      return slot ? tint(slot, line) : line;
    });
  return lines.slice(1).join("\n");
}

async function readDiff(ui: Ui, session: SessionView): Promise<Content> {
  const changes = await ui.store.api.sessions.changes({ session: session.id, withPatch: true });
  if (!changes) return { text: "Its folder is not in a git repository, so there is nothing to compare it with." };
  const { base, added, removed, files, patch } = changes;
  ui.changes.expire([session]);
  const title = `${session.name} against ${base} · ${plural(files, "file")} +${added} -${removed}`;
  return { title, text: files > 0 ? styledPatch(patch) : "No changes.", original: patch };
}

function helpPage(ui: Ui): Page {
  const hasRoom = ui.size().width >= 100;
  const groups = keyReference(ui.bindings()).map(([group, entries]) =>
    [
      tint("text", `▌${group}`, { bold: true }),
      ...entries.map(
        ({ keys, does, name = "" }) =>
          ` ${tint("accent", padded(keys, 20))}${name ? padded(does, hasRoom ? 50 : 36) : does} ${tint("text_muted", name)}`,
      ),
    ].join("\n"),
  );
  const legend =
    "* works while typing into a session too. Rebind by name, under [keys].\n✱ unread   [2]• tabs, one of them busy   ✓ marked";
  return {
    title: "Help",
    content: Promise.resolve({ text: [...groups, tint("text_muted", legend)].join("\n\n") }),
    headings: /^▌/g,
    alsoClosedBy: "? h",
  };
}

export function pageActions(ui: Ui) {
  const { onSession } = ui;
  return {
    scrollback: onSession((session) => openScrollback(ui, session, { linesBack: ui.size().height - 4 })),
    search: onSession((session) => openScrollback(ui, session, { linesBack: 0, isSearching: true })),
    diff: onSession((session) => ui.page.set({ title: session.name, content: readDiff(ui, session), headings: /^▌/g })),
    "bug-report"() {
      const content = ui.store.api.support.bugReport({}).then(({ file, text }) => ({
        text: harmless(`Saved as ${file}\nRead it before you share it. Nothing has been sent.\n\n${text}`),
      }));
      ui.page.set({ title: "Bug report", content, headings: /^## /g });
    },
    help: () => ui.page.set(helpPage(ui)),
  } satisfies Partial<Actions>;
}
