export const flag = (name: string, value: string | undefined): string[] => (value === undefined ? [] : [name, value]);

/** The arguments without the given words, nor the value that follows one of `valued`. */
export function without(args: string[], words: { bare: string[]; valued: string[] }): string[] {
  return args.filter((arg, index) => {
    const isValue = !arg.startsWith("-") && words.valued.includes(args[index - 1] ?? "");
    return !isValue && !words.bare.includes(arg) && !words.valued.includes(arg.split("=", 1)[0] ?? "");
  });
}
