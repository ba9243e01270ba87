const flag = "--[a-z][a-z-]*";
const advice = new RegExp(
  `(, or [a-z ]+|,? with) ${flag}(?=[.,]|$)|\\. [A-Z][a-z]+ with ${flag} [a-z ]+(?=\\.|$)`,
  "g",
);

/** The daemon words its next steps for the CLI, and a page has no flags to give. Whole commands stay. */
export const withoutFlags = (message: string): string => message.replace(advice, "");
