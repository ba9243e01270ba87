export const figure = (value: number) => (value >= 100 ? value.toFixed(0) : value.toPrecision(value >= 1 ? 3 : 2));

/** Prints one row. `limit` is the target as a number, and `basis` says where it comes from. */
export function row(measure: string, value: number, unit: string, limit?: number, basis = ""): void {
  const target = limit === undefined ? basis : `${limit === 0 ? 0 : figure(limit)}${unit}${basis && ` (${basis})`}`;
  console.log(
    `| ${measure} | ${value === 0 ? 0 : figure(value)}${unit} | ${target} | ${limit === undefined ? "" : value <= limit ? "met" : "**missed**"} |`,
  );
}

export function heading(title: string, columns = ["Muster", "Target", ""]): void {
  console.log(`\n| ${[title, ...columns].join(" | ").trimEnd()} |\n${"|-".repeat(columns.length + 1)}|`);
}
