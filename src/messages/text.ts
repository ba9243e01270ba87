import type { Input } from "../agents/definition";
import { MusterError } from "../common/errors";
import { limits } from "../common/limits";
import { essence, harmless } from "../common/text";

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
  if (isCommand) return `${text} `;
  const start = text.replace(invisibleStart, "");
  if (input.commandLike.test(start) || imagePath.exec(start.slice(0, 4096))?.index === 0)
    return `Message: ${start}${tail}`;
  if (!start.startsWith("!")) return text + tail;
  return ` ${start}${tail}`;
}

// No agent's input box scrolls with fewer, so a shorter end of the text means that its start was lost.
const fewestScrolledLines = 3;

/** Whether the composer holds this paste and nothing else. One that has scrolled shows only the end. */
export function composerHolds(
  composer: string,
  typed: { essence: string; isCommand: boolean },
  collapsed?: RegExp,
): boolean {
  if (composer === "") return false;
  // A stray character that a redraw left far along some line must not keep the paste from being known.
  const tidied = composer.replace(/ {4,}\S{1,2}$/gm, "");
  if (tidied !== composer && composerHolds(tidied, typed, collapsed)) return true;
  const shown = essence(composer);
  if (shown === typed.essence || collapsed?.test(composer)) return true;
  // An agent may follow a command with a hint of its arguments.
  if (typed.isCommand) return shown.startsWith(typed.essence) && /^[[<]/.test(shown.slice(typed.essence.length));
  return composer.split("\n").length >= fewestScrolledLines && shown !== "" && typed.essence.endsWith(shown);
}

// Shorter text could turn up in an unrelated prompt by chance.
const unmistakableLength = 40;

/** Whether a prompt that the agent reports is this message. The agent may wrap it, or a person add to it. */
export function promptHolds(prompt: string, text: string, { isLate }: { isLate: boolean }): boolean {
  const [heard, sent] = [essence(prompt), essence(text)];
  return isLate && sent.length < unmistakableLength ? heard === sent : heard.includes(sent);
}
