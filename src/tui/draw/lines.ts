import { FrameBufferRenderable, type MouseEvent, TextAttributes } from "@opentui/core";
import { useRenderer } from "@opentui/solid";
import { createRenderEffect } from "solid-js";
import type { ThemeSlot } from "../../common/theme";
import { type Line, place } from "./spans";
import { paint } from "./theme";

type Props = {
  lines: Line[];
  width: number;
  /** By default, that of the lines. */
  height?: number;
  bg: ThemeSlot;
  isDimmed?: boolean;
  onWheel?(step: number): void;
};

export const wheelStep = ({ scroll }: MouseEvent): number =>
  scroll?.direction === "up" ? -1 : Number(scroll?.direction === "down");

/** Styled, clickable lines. They are drawn only when they change, so a session's echo does not pay for them. */
export function Lines(props: Props): FrameBufferRenderable {
  const canvas = new FrameBufferRenderable(useRenderer(), {
    width: 1,
    height: 1,
    flexShrink: 0,
    onMouseDown(event) {
      const [x, line] = [event.x - canvas.x, props.lines[event.y - canvas.y]];
      if (!line || event.button !== 0) return;
      const span = place(line, props.width).find((span) => x >= span.x && x < span.x + Bun.stringWidth(span.text));
      (span?.onClick ?? line.onClick)?.();
    },
    onMouseScroll: (event) => props.onWheel?.(wheelStep(event)),
  });

  createRenderEffect(() => {
    const { lines, isDimmed } = props;
    const [width, height] = [Math.max(props.width, 1), Math.max(props.height ?? lines.length, 1)];
    const { frameBuffer } = canvas;
    canvas.width = width;
    canvas.height = height;
    frameBuffer.resize(width, height);
    frameBuffer.clear(paint(props.bg));
    for (const [y, line] of lines.slice(0, height).entries()) {
      if (line.bg) frameBuffer.fillRect(0, y, width, 1, paint(line.bg));
      for (const { text, x, fg = "text", bg = line.bg ?? props.bg, bold } of place(line, width))
        frameBuffer.drawText(text, x, y, paint(isDimmed ? "dim_fg" : fg), paint(bg), bold ? TextAttributes.BOLD : 0);
    }
    canvas.requestRender();
  });
  return canvas;
}
