import { oneLine } from "../common/text";

/** Text as one harmless line of at most `width` cells. */
export const fit = (text: string, width: number): string =>
  width > 0 ? Bun.sliceAnsi(oneLine(text, 500), 0, width, "…") : "";
