import { boxedComposer, type Composer, composerBetween, type Screen } from "../screen";

const style = { marker: /^›(\s|$)/, placeholder: /^Ask Codex to do anything$/ };
const mostFooterLines = 3;

export const dialogKeys =
  /\benter\s+(to\s+)?(confirm|continue|select|submit)\b|\besc\s+(to\s+)?(cancel|back|go|close|skip)\b/i;

/** Where Codex knows the terminal's background, its composer is a shaded block between blank lines. */
function shadedComposer(screen: Screen): Composer | undefined {
  const { lines } = screen;
  const first = lines.findLastIndex((line) => /^\S/.test(line));
  const bottom = lines.lastIndexOf("");
  const footer = lines.slice(bottom + 1);
  if (lines[first - 1] !== "" || bottom < first || footer.length > mostFooterLines) return undefined;
  // A dialog's chosen line has the same marker, but in one style with its text.
  const styled = screen.text.split("\n", first + 1)[first] ?? "";
  const isChoice = dialogKeys.test(footer.join("\n")) || (styled.includes("\x1b") && styled.includes("› "));
  return isChoice ? undefined : composerBetween(screen, first - 1, bottom, style);
}

export const findComposer = (screen: Screen) => shadedComposer(screen) ?? boxedComposer(screen, style);
