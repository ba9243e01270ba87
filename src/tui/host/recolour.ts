// The emulator draws in exact colours, from a palette that cannot be set. So each finished frame is gone over.
import { type OptimizedBuffer, RGBA } from "@opentui/core";

type Recolouring = (frame: OptimizedBuffer) => void;

const emulatorPalette =
  "1d1f21 cc6666 b5bd68 f0c674 81a2be b294bb 8abeb7 c5c8c6 666666 d54e53 b9ca4a e7c547 7aa6da c397d8 70c0b1 eaeaea".split(
    " ",
  );
const paletteOnLight = "24292f c4262e 1a7431 8a6500 1560c4 8246c8 17757d 6a737d".split(" ");

const packed = ({ buffer }: RGBA) => new BigUint64Array(buffer.slice().buffer)[0] ?? 0n;
const cellsOf = (colours: Uint16Array) => new BigUint64Array(colours.buffer, colours.byteOffset, colours.length / 4);

function swapping(pairs: [hex: string, to: RGBA][]) {
  const swaps = new Map(pairs.map(([hex, to]) => [packed(RGBA.fromHex(hex)), packed(to)]));
  return (colours: Uint16Array) => {
    const cells = cellsOf(colours);
    const halves = new Uint32Array(colours.buffer, colours.byteOffset, colours.length / 2);
    // Cells come in long runs of one colour, and each run is looked up once.
    for (let start = 0, end = 1; start < cells.length; end++) {
      if (halves[end * 2] === halves[start * 2] && halves[end * 2 + 1] === halves[start * 2 + 1]) continue;
      const swapped = swaps.get(cells[start] ?? 0n);
      if (swapped !== undefined) cells.fill(swapped, start, end);
      start = end;
    }
  };
}

export const withoutColour = (): Recolouring => (frame) =>
  frame.withBuffers(({ fg, bg }) => {
    cellsOf(fg).fill(packed(RGBA.defaultForeground()));
    cellsOf(bg).fill(packed(RGBA.defaultBackground()));
  });

/** The emulator's palette is for a dark background. */
export function forLightBackground(): Recolouring {
  const swap = swapping(emulatorPalette.map((hex, index) => [hex, RGBA.fromHex(paletteOnLight[index % 8] ?? hex)]));
  return (frame) => frame.withBuffers(({ fg }) => swap(fg));
}

/** `plainText` is what the emulator draws text in that has no colour of its own. */
export function inTerminalColours(plainText: string): Recolouring {
  const own = emulatorPalette.map((hex, index): [string, RGBA] => [hex, RGBA.fromIndex(index)]);
  const [swapText, swapBackground] = [swapping([...own, [plainText, RGBA.defaultForeground()]]), swapping(own)];
  return (frame) =>
    frame.withBuffers(({ fg, bg }) => {
      swapText(fg);
      swapBackground(bg);
    });
}
