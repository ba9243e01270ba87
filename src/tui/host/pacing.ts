import { createComputed } from "solid-js";
import type { Ui } from "../state/ui";

// Long enough for a key's echo, or the next session's screen, to come back from tmux.
const responseMs = 25;

/** Limits the frame rate, so that a flood costs few frames. What follows a key is drawn at once. */
export function paceFrames({ renderer, settings }: Ui): void {
  const pace = () => {
    renderer.maxFps = settings().max_fps || Number.POSITIVE_INFINITY;
  };
  createComputed(pace);
  const timer = setTimeout(pace, responseMs);
  process.stdin.prependListener("data", () => {
    renderer.maxFps = Number.POSITIVE_INFINITY;
    timer.refresh();
  });
}
