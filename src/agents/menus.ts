// Reads the choices of whatever dialog is on a screen.
import type { Screen } from "./screen";

export type Menu = {
  /** The dialog as drawn, down to its last choice. */
  text: string;
  choices: string[];
  selected: number;
  /** The keys that go to the previous choice and to the next. */
  arrows: [string, string];
  /** It shows no selection, and a choice is made by typing its number. */
  isByNumber?: boolean;
};

const contextLines = 14;
const isEdge = (line: string) => /^\s{0,2}(╭|─{8})/.test(line);
const unframed = (line: string) =>
  line
    .replace(/^(\s{0,2})[│┃]/, "$1 ")
    .replace(/│$/, "")
    .trimEnd();
const option = /^\s*(?:([❯›>●▶→])\s*)?\[?(\d+)[.\]]\s+(\S.*)$/;

function numbered(lines: string[], marked: number) {
  const rows = lines.flatMap((line, row) => {
    const [, , number, label] = option.exec(line) ?? [];
    return label ? { row, number: Number(number), label, column: line.length - label.length } : [];
  });
  const at = rows.findIndex(({ row }) => row === marked);
  return rows
    .filter(({ number }, index) => number - (rows[at]?.number ?? 0) === index - at)
    .map(({ row, label, column }) => {
      // A long label goes on in the next line. A description there starts with a capital.
      const rest = lines[row + 1] ?? "";
      const goesOn = rest.search(/\S/) === column && !/^\s*\p{Lu}/u.test(rest);
      return { row, label: goesOn ? `${label} ${rest.trim()}` : label };
    });
}

function unnumbered(lines: string[], marked: number) {
  const column = (lines[marked] ?? "").search(/[^\s❯›]/);
  const isOutside = (line: string) => line !== "" && line.search(/[^\s❯›]/) !== column;
  const start = lines.findLastIndex((line, row) => row < marked && isOutside(line)) + 1;
  const end = lines.findIndex((line, row) => row > marked && isOutside(line));
  return lines.slice(start, end < 0 ? undefined : end).flatMap((line, offset) => {
    const isDescription = line.endsWith(".") || /\benter\b|·/i.test(line);
    return line && !isDescription ? { row: start + offset, label: line.slice(column) } : [];
  });
}

/** A list with one line marked, numbered or not. */
export function listMenu(screen: Screen): Menu | undefined {
  const lines = screen.lines.map(unframed);
  const marked = lines.findLastIndex((line) => option.exec(line)?.[1] !== undefined || /^\s+❯ \S/.test(line));
  if (marked < 0) return undefined;
  const rows = (option.test(lines[marked] ?? "") ? numbered : unnumbered)(lines, marked);
  const [first, last] = [rows[0]?.row ?? 0, rows.at(-1)?.row ?? 0];
  const selected = rows.findIndex(({ row }) => row === marked);
  if (rows.length < 2 || selected < 0) return undefined;
  const top = Math.max(
    screen.lines.findLastIndex((line, row) => row < first && isEdge(line)) + 1,
    first - contextLines,
  );
  return {
    text: lines.slice(top, last + 1).join("\n"),
    choices: rows.map(({ label }) => label.split(/\s{2,}/, 1)[0]?.replace(/ \((esc|[a-z])\)$/, "") ?? label),
    selected,
    arrows: ["Up", "Down"],
  };
}
