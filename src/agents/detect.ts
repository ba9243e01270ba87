/** The quoted or listed words in the help text of one flag, as in `--effort <level> … (low, medium, high)`. */
export function wordsInHelp(help: string, flag: string, pattern: RegExp): string[] {
  const entry = help.split(/\n(?=\s{1,6}-)/).find((text) => text.includes(`${flag} <`)) ?? "";
  return [...entry.matchAll(pattern)].flatMap(([, word]) => word ?? []);
}
