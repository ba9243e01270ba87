/** Shows control characters as visible stand-ins, so that a terminal never acts on them. Keeps tabs and newlines. */
export function harmless(text: string): string {
  return text.toWellFormed().replace(/[^\P{Cc}\t\n]/gu, (control) => {
    const code = control.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : "\ufffd";
  });
}

/** Text made fit for one row of a list. */
export function oneLine(text: string, limit = 200): string {
  const line = text
    .slice(0, limit * 4)
    .replace(/\s+/g, " ")
    .trim();
  return harmless(line.length > limit ? `${line.slice(0, limit - 1)}…` : line);
}

/** A command line that a POSIX shell splits back into exactly these words. */
export function shellJoin(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(" ");
}

/** Adds a full stop, unless it ends as a sentence does. */
export const sentence = (text: string): string => text.replace(/(?<![.?!…])$/, ".");

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** A short id such as `s-k3f9x2qa`, safe in tmux targets and file names. */
export function newId(prefix: string): string {
  const letters = Array.from(
    crypto.getRandomValues(new Uint8Array(8)),
    (byte) => "0123456789abcdefghjkmnpqrstvwxyz"[byte % 32],
  );
  return `${prefix}-${letters.join("")}`;
}

/** The name itself, or else the first of NAME-2, NAME-3… that is not taken. */
export function firstFree(base: string, isTaken: (candidate: string) => boolean): string {
  for (let number = 1; ; number++) {
    const candidate = number === 1 ? base : `${base}-${number}`;
    if (!isTaken(candidate)) return candidate;
  }
}

/** A name that suits both a branch and a folder. */
export function slug(name: string): string {
  const words = name.normalize().match(/[\p{L}\p{N}\p{M}_]+/gu) ?? ["session"];
  const start = [...words.join("-")].slice(0, 50).join("");
  return start.replace(/-$/, "").replace(/^HEAD$/, "head");
}

/** What survives being wrapped, drawn and captured. Spacing and symbols such as emoji may not. */
export const essence = (text: string): string => text.normalize().replace(/[^\p{L}\p{N}!-~]+/gu, "");

/** An id that is the same whenever its parts are. */
export const shortId = (prefix: string, ...parts: unknown[]) =>
  `${prefix}-${Bun.hash(parts.join()).toString(36).slice(0, 8)}`;

/** Without node:crypto, which is slow to load. */
export const randomHex = (bytes: number): string => crypto.getRandomValues(Buffer.alloc(bytes)).toString("hex");

/** An agent would attach the file that an @ names. */
export const withoutMentions = (text: string): string => text.replace(/(?<!\w)@/g, "＠");

/** For a pattern's character class: the scripts that are written without spaces. */
export const unspacedScripts = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
