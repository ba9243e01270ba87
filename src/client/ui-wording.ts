// What the terminal UI and the web console share, and the CLI does otherwise.
import { messageOf } from "../common/errors";

const flag = "--[a-z][a-z-]*";
const advice = new RegExp(
  [
    `(, or [a-z ]+|,? with) ${flag}( if [a-z ]+)?(?=[.,]|$)`,
    `\\. ([A-Z][a-z]+ with|Leave out|Add) ${flag}( [a-z ]+)?(?=\\.|$)`,
  ].join("|"),
  "g",
);

/** The daemon words its next steps for the CLI, and a UI has no flags to give. Whole commands stay. */
export const withoutFlags = (message: string): string => message.replace(advice, "");

export const problemOf = (error: unknown): string => withoutFlags(messageOf(error));

/** A search runs at each key, so its last word may be only the start of one. */
export const asUnfinished = (words: string): string => words.replace(/[\p{L}\p{N}]$/u, "$&*");
