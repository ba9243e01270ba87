// Draws the output of `tmux capture-pane -p -e -N` as SVG.
const cell = { width: 8.4, height: 17 };
const basic =
  "000000 cc6666 b5bd68 f0c674 81a2be b294bb 8abeb7 c5c8c6 666666 d54e53 b9ca4a e7c547 7aa6da c397d8 70c0b1 eaeaea".split(
    " ",
  );

function indexed(index: number): string {
  if (index < 16) return `#${basic[index]}`;
  const level = (step) => (step === 0 ? 0 : 55 + step * 40);
  const cube = [36, 6, 1].map((unit) => level(Math.floor((index - 16) / unit) % 6));
  return `rgb(${index >= 232 ? Array(3).fill(8 + (index - 232) * 10) : cube})`;
}

function restyle(before, codes: number[]) {
  let style = { ...before };
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    const side = Math.floor(code / 10) % 3 === 0 ? "fg" : "bg";
    if (code === 0) style = {};
    else if (code === 38 || code === 48)
      style[side] = codes.shift() === 5 ? indexed(codes.shift()) : `rgb(${codes.splice(0, 3)})`;
    else if (code === 39 || code === 49) style[side] = undefined;
    else if (code >= 30) style[side] = indexed((code % 10) + (code >= 90 ? 8 : 0));
    else Object.assign(style, { 1: { bold: true }, 2: { dim: true }, 7: { inverse: true } }[code]);
  }
  return style;
}

export function toSvg(capture: string, { cols, rows }: { cols: number; rows: number }): string {
  const [backs, texts] = [[], []];
  let style: Record<string, string> = {};
  for (const [row, line] of capture.split("\n").entries()) {
    let column = 0;
    // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the terminal's style codes
    for (const [index, part] of line.split(/\x1b\[([\d;]*)m/).entries()) {
      if (index % 2 === 1) style = restyle(style, part.split(";").map(Number));
      if (index % 2 === 1 || !part) continue;
      const colours = [style.fg ?? "#c5c8c6", style.bg ?? "#000"];
      const [fg, bg] = style.inverse ? colours.reverse() : colours;
      const [x, y] = [(at) => (at * cell.width).toFixed(1), row * cell.height];
      // Common fonts lack the two symbols.
      const text = Bun.stripANSI(part).replaceAll("⎿", "└").replaceAll("⏸", "‖");
      backs.push(
        `<rect x="${x(column)}" y="${y}" width="${x(Bun.stringWidth(text) + 0.1)}" height="${cell.height}" fill="${bg}"/>`,
      );
      // Each word has its own place and width, so that the grid holds in any font.
      for (const word of text.matchAll(/[!-~]+|(\S)\1*/gu)) {
        const at = column + Bun.stringWidth(text.slice(0, word.index));
        const looks = `${style.bold ? ' font-weight="bold"' : ""}${style.dim ? ' opacity=".6"' : ""}`;
        texts.push(
          `<text x="${x(at)}" y="${y + 13}" textLength="${x(Bun.stringWidth(word[0]))}" fill="${fg}"${looks}>${Bun.escapeHTML(word[0])}</text>`,
        );
      }
      column += Bun.stringWidth(text);
    }
  }
  const size = `width="${cols * cell.width}" height="${rows * cell.height}"`;
  const font = `font-family="'DejaVu Sans Mono',Menlo,Consolas,monospace" font-size="14"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} ${font}><g shape-rendering="crispEdges">${backs.join("")}</g>\n${texts.join("")}</svg>\n`;
}
