import { useBindings } from "@opentui/keymap/solid";
import { parseStroke, type Stroke } from "./strokes";

/** `keys` are separated by spaces. */
export type Key = { keys: string | Stroke[]; run(index: number): unknown; hint?: string };

export const strokesOf = ({ keys }: Key): Stroke[] =>
  typeof keys === "string" ? keys.split(" ").flatMap((key) => parseStroke(key) ?? []) : keys;

/** Binds keys for as long as the component lives. */
export function useKeys(keys: () => Key[], { priority = 0, enabled = (): boolean => true } = {}): void {
  useBindings(() => ({
    priority,
    enabled,
    bindings: keys().flatMap((key) =>
      strokesOf(key).map((stroke, index) => ({ key: stroke, cmd: () => void key.run(index) })),
    ),
  }));
}
