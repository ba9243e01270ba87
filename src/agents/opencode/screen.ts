import { listMenu, type Menu } from "../menus";
import { firstRun, ready, type ScreenRule } from "../rules";
import { type Composer, composerOf, type Screen } from "../screen";

const hasBar = (line: string) => /^\s*┃/.test(line);

/** A block with a bar at its left and a foot under it. Its last line names the model. */
export function findComposer({ lines }: Screen): Composer | undefined {
  const bottom = lines.findLastIndex((line) => /^\s*╹/.test(line));
  if (bottom < 0 || lines.slice(bottom).some(hasBar)) return undefined;
  const top = lines.findLastIndex((line, row) => row < bottom && !hasBar(line)) + 1;
  // A wide screen has a side panel beyond the foot's end.
  const [foot = ""] = /^\s*╹▀*/.exec(lines[bottom] ?? "") ?? [];
  const inside = (line: string) =>
    Bun.sliceAnsi(line, foot.indexOf("╹") + 1, foot.includes("▀") ? foot.length : undefined);
  return composerOf(lines.slice(top, bottom - 1).map(inside), { top, bottom, placeholder: /^Ask anything(…|\.\.\.)/ });
}

/** The choices of a permission are buttons in a row, and only its background shows which is chosen. */
export function findMenu(screen: Screen): Menu | undefined {
  const row = screen.lines.findLastIndex((line) =>
    /^\s*┃\s+(Allow once\s+Allow always\s+Reject|Confirm\s+Cancel)\b/.test(line),
  );
  if (row < 0) return questionMenu(screen);
  const choices = screen.lines[row]?.includes("Reject")
    ? ["Allow once", "Allow always", "Reject"]
    : ["Confirm", "Cancel"];
  const styled = screen.text.split("\n")[row] ?? "";
  const backgrounds = choices.map((label) =>
    styled
      .slice(0, styled.indexOf(label))
      .match(/48;[\d;]+/g)
      ?.at(-1),
  );
  // With two buttons, the chosen one is that whose background is not the row's.
  const plain = styled.match(/48;[\d;]+/g)?.find((code, _, all) => all.indexOf(code) !== all.lastIndexOf(code));
  const top = screen.lines.findLastIndex((line, at) => at < row && !hasBar(line)) + 1;
  const text = screen.lines.slice(top, row).join("\n");
  const selected = backgrounds.findIndex((code) => code !== plain);
  return selected < 0 ? undefined : { text, choices, selected, arrows: ["Left", "Right"] };
}

/** A question's choices have no marker, but a number key picks one. */
function questionMenu({ lines, ...screen }: Screen): Menu | undefined {
  const first = lines.findLastIndex((line) => /^\s*┃\s+1\. /.test(line));
  const menu = listMenu({
    ...screen,
    lines: lines.map((line, row) => (row === first ? line.replace(" 1.", "❯1.") : line)),
  });
  return menu && { ...menu, isByNumber: true };
}

export const rules: ScreenRule[] = [
  {
    id: "permission",
    status: "waiting",
    reason: "a permission is asked for",
    composer: "absent",
    when: { screen: /^ *┃\s+△ (Permission required|Always allow)/m },
    quote: ["screen", /^ *┃\s+(?:△ Permission required\n\s*┃\s+\S|\$) (.+)/gm],
  },
  {
    id: "question",
    status: "waiting",
    reason: "a question is open",
    composer: "absent",
    when: { bottom: /\benter (submit|confirm|toggle)\b|\besc dismiss\b/ },
    quote: ["screen", /^ *┃\s+(\p{L}.*\?)$/gmu],
  },
  {
    id: "menu",
    status: "waiting",
    reason: "a menu is open",
    when: { screen: /^ {4,}\p{Lu}[\w ]{2,30} {8,}esc\b[\s\S]{0,4000}?^.{4,}\bSearch\b/mu },
  },
  // It would send the prompt to a free model that the user has not chosen.
  firstRun(
    /^ *╹▀[^╹]*● Tip Run \/connect to add/m,
    "OpenCode has no provider. Open the session and run /connect, or type a prompt there to use its free model",
    "shown",
  ),
  {
    id: "retrying",
    status: "working",
    reason: "retrying after an API error",
    isMidTurn: true,
    when: { footer: /\[retrying/ },
  },
  {
    id: "interrupt-hint",
    status: "working",
    reason: "in a turn",
    when: { footer: /[⬝■]{8}|\besc (again to )?interrupt/ },
  },
  // A turn that ended well has its duration after the model's name.
  {
    id: "api-error",
    status: "error",
    reason: "the turn failed",
    when: { above: /┃\n\n? +▣ +[^·\n]+· [^·\n]+\n*$/ },
    quote: ["above", /┃ {2}(\S.*)/g],
  },
  ready,
];
