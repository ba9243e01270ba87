export type Area = { left: number; top: number; width: number; height: number };

export const gridSize = 4;

// Side by side, two terminals need this much to be of use.
const sideBySideColumns = 100;

/** Splits an area among up to four panes. */
export function tile(area: Area, count: number): Area[] {
  if (count <= 1) return [area];
  const [width, height] = [Math.floor(area.width / 2), Math.floor(area.height / 2)];
  const across = (row: Area) => [
    { ...row, width },
    { ...row, left: row.left + width, width: row.width - width },
  ];
  const [upper, lower] = [
    { ...area, height },
    { ...area, top: area.top + height, height: area.height - height },
  ];
  if (count === 2) return area.width >= sideBySideColumns ? across(area) : [upper, lower];
  return [...across(upper), ...(count === 3 ? [lower] : across(lower))];
}

/** The size of a pane's terminal, inside its border if it has one. */
export function cellsIn({ width, height }: Area, isBare: boolean): { cols: number; rows: number } {
  const border = isBare ? 0 : 2;
  return { cols: Math.max(width - border, 1), rows: Math.max(height - border, 1) };
}
