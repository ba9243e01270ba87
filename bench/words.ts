// Seeded text with the spread of words that prose has.
import { pick, random } from "./random";

const syllables = "ba ce di fo gu ha je ki lo mu na pe ri so tu va we xi yo zu".split(" ");
export const vocabulary = Array.from({ length: 20_000 }, () =>
  Array.from({ length: 4 }, () => pick(syllables)).join(""),
);
// As in prose, a few words are in nearly every text.
export const words = (count: number) =>
  Array.from({ length: count }, () => vocabulary[Math.floor(vocabulary.length ** random()) - 1]).join(" ");
