import { EmbeddedTerminalRenderable, type KeyEvent, type MouseEvent, type Selection } from "@opentui/core";
import { useRenderer } from "@opentui/solid";
import { createRenderEffect, onCleanup } from "solid-js";
import { wheelStep } from "../draw/lines";
import { emulatorColours } from "../draw/theme";
import type { Picked } from "./copying";

type Handlers = {
  /** Its size until it is laid out. */
  size?: { cols: number; rows: number };
  /** The wheel turned, and the program has no use for it. */
  onWheel(step: number): void;
  onPicked(picked: Picked): void;
  /** It was clicked while it did not have the keyboard. */
  onActivate?(): void;
};

/** A terminal emulator whose mouse goes to the program if that asks for it, and otherwise selects text. */
export class Emulator extends EmbeddedTerminalRenderable {
  private isClickToActivate = false;

  /** For use in a component, with which it lives and whose theme it follows. */
  static create(handlers: Handlers): Emulator {
    const renderer = useRenderer();
    const emulator = new Emulator(renderer, handlers);
    const finish = (selection: Selection) => emulator.finishSelecting(selection);
    renderer.on("selection", finish);
    onCleanup(() => renderer.off("selection", finish));
    createRenderEffect(() => {
      emulator.write(emulatorColours());
      emulator.invalidate();
    });
    return emulator;
  }

  private isSelecting = false;

  private constructor(
    renderer: ReturnType<typeof useRenderer>,
    private readonly handlers: Handlers,
  ) {
    super(renderer, { ...handlers.size, width: "100%", height: "100%", maxScrollback: 0, transparentBackground: true });
  }

  override shouldStartSelection(): boolean {
    return false;
  }

  /** Text is sent as text. Asked for extended keys, the emulator would encode even a capital letter. */
  override encodeKey(key: KeyEvent): Uint8Array {
    const isText =
      key.eventType !== "release" && !key.ctrl && !key.meta && !key.super && /^[^\p{Cc}\s]+$/u.test(key.sequence);
    return isText ? Buffer.from(key.sequence) : super.encodeKey(key);
  }

  override processMouseEvent(event: MouseEvent): void {
    if (this.ctx.getSelection()?.isDragging) return;
    const isForProgram = (this.focused || event.type === "scroll") && this.offerToProgram(event);
    if (isForProgram) return;
    if (event.type === "scroll") this.handlers.onWheel(wheelStep(event));
    if (event.type !== "down" || event.button !== 0) return;
    event.preventDefault();
    this.isClickToActivate = !this.focused;
    this.isSelecting = true;
    this.ctx.startSelection(this, event.x, event.y);
  }

  private offerToProgram(event: MouseEvent): boolean {
    const send = this.onData;
    let isTaken = false;
    this.onData = (data, source) => {
      isTaken = true;
      send?.(data, source);
    };
    super.processMouseEvent(event);
    this.onData = send;
    return isTaken;
  }

  private finishSelecting({ anchor, focus }: Selection): void {
    if (!this.isSelecting) return;
    this.isSelecting = false;
    const local = ({ x, y }: { x: number; y: number }) => ({ x: x - this.x, y: y - this.y });
    const isClick = anchor.x === focus.x && anchor.y === focus.y;
    if (!isClick)
      this.handlers.onPicked({ rows: this.screen().lines, cols: this.width, ends: [local(anchor), local(focus)] });
    queueMicrotask(() => this.ctx.clearSelection());
    if (isClick && this.isClickToActivate) this.handlers.onActivate?.();
  }
}
