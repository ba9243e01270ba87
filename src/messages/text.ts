import type { Input } from "../agents/definition";
import { MusterError } from "../common/errors";
import { limits } from "../common/limits";
import { harmless } from "../common/text";

/** The text as it is stored: one kind of newline, and no control character left to act. */
export function cleanText(raw: string): string {
  if (Buffer.byteLength(raw) > limits.messageBytes) {
    throw new MusterError("A message can be at most 1 MB. Put the text in a file, and send its path.");
  }
  const text = harmless(raw.replace(/\r\n?/g, "\n"))
    .replace(/^\ufeff/, "")
    .trimEnd();
  if (!text)
    throw new MusterError("The message is empty. Give some text, or - to read it from standard input.", "usage");
  return text;
}

// Agents drop invisible characters before they look for a command.
const invisibleStart = /^[\s\p{Cf}\p{Default_Ignorable_Code_Point}]+/u;
// A pasted path of an image becomes an attachment, and the text is gone.
const imagePath = /^(\S+|["'~/][^\n]*)\.(png|jpe?g|gif|webp)["']?$/im;

/** What to paste so that the agent takes the message as text. */
export function textToType({ text, isCommand }: { text: string; isCommand: boolean }, input: Input): string {
  if (input.kind === "terminal") return text;
  // A backslash, or the pop-up of an unfinished @mention or /command, would take the submit key.
  const tail = /\\$|(^|\s)[^\s\p{L}\p{N}]\S*$/u.test(text.slice(-4096)) ? " " : "";
  if (isCommand) return text + tail;
  const start = text.replace(invisibleStart, "");
  if (input.commandLike.test(start) || imagePath.exec(start.slice(0, 4096))?.index === 0)
    return `Message: ${start}${tail}`;
  if (!start.startsWith("!")) return text + tail;
  return ` ${start}${tail}`;
}

/** What survives being wrapped, drawn and captured. Spacing and symbols such as emoji may not. */
export const essence = (text: string): string => text.normalize().replace(/[^\p{L}\p{N}!-~]+/gu, "");

/** Whether the composer holds this paste and nothing else. One that has scrolled shows only the end. */
export function composerHolds(composer: string, typedEssence: string, collapsed: RegExp): boolean {
  if (collapsed.test(composer)) return true;
  const shown = essence(composer);
  return (
    composer !== "" &&
    (shown === typedEssence || (composer.includes("\n") && shown !== "" && typedEssence.endsWith(shown)))
  );
}
