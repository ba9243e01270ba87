import type { Command } from "commander";
import { harmless } from "../common/text";
import { write } from "../host/output";

export const warn = (text: string): void => write(`muster: ${harmless(text)}\n`, 2);

export const wantsJson = (command: Command): boolean => command.optsWithGlobals().json === true;

/** Prints a command's result: as JSON if asked, else in words. */
export function print(command: Command, result: unknown, inWords: () => string): void {
  write(`${wantsJson(command) ? JSON.stringify(result) : harmless(inWords())}\n`);
}

export function table(rows: string[][]): string {
  const widths =
    rows[0]?.map((_, column) =>
      rows.reduce((widest, row) => Math.max(widest, Bun.stringWidth(row[column] ?? "")), 0),
    ) ?? [];
  const pad = (cell: string, column: number) => cell + " ".repeat((widths[column] ?? 0) - Bun.stringWidth(cell));
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** Set off from Muster's own words, so that no line of it can pass for one. */
export const quoted = (text: string): string => (text === "" ? "" : text.replace(/^/gm, "  │ "));
