import { oneLine } from "../../common/text";
import { type CommandName, commands } from "./commands";
import { isSentByAnyTerminal, isSpare, labelOf, parseStroke, type Stroke } from "./strokes";

export type Bindings = {
  /** A command's keys in the list or, with `isTyping`, those that also work in a session. */
  strokes(name: CommandName, isTyping?: boolean): Stroke[];
  /** Its first key, to show. */
  label(name: CommandName, isTyping?: boolean): string;
  problems: string[];
};

/** The strokes that one line of `[keys]` asks for, or what is wrong with it. */
function readLine(name: CommandName, value: unknown, taken: Map<string, CommandName>): Stroke[] | string {
  const strokes: Stroke[] = [];
  for (const written of [value].flat()) {
    if (written === false || written === "" || written === "none") continue;
    const stroke = parseStroke(String(written));
    if (!stroke)
      return `${oneLine(JSON.stringify(written), 40)} is not a key. Write it like "x", "ctrl+g" or "alt+left"`;
    const owner = taken.get(labelOf(stroke));
    if (owner) return `${labelOf(stroke)} is already given to ${owner}. Choose another key`;
    strokes.push(stroke);
  }
  if (name === "leave" && !strokes.filter(isSpare).some(isSentByAnyTerminal))
    return 'it needs a key that types no text and that any terminal can send, such as "ctrl+g"';
  return strokes;
}

/** The default keys with the user's on top. A bad line costs only itself. */
export function resolveBindings(custom: Record<string, unknown> = {}, file = ""): Bindings {
  const chosen = new Map<CommandName, Stroke[]>();
  const taken = new Map<string, CommandName>();
  const problems: string[] = [];
  const isLeave = ([key]: [string, unknown]) => Number(key === "leave");
  // There must always be a way out of a session, so `leave` chooses first.
  for (const [written, value] of Object.entries(custom).sort((a, b) => isLeave(b) - isLeave(a))) {
    const name = commands.find((command) => command.name === written.replaceAll("_", "-"))?.name;
    if (name !== "leave" && !chosen.has("leave")) taken.set("Ctrl+Q", "leave");
    const strokes = name ? readLine(name, value, taken) : "there is no such command. Press ? in the UI for their names";
    if (typeof strokes === "string") {
      problems.push(`${file}: keys.${oneLine(written, 40)}: ${strokes}.`);
    } else if (name) {
      chosen.set(name, strokes);
      for (const stroke of strokes) taken.set(labelOf(stroke), name);
    }
  }
  const resolved = new Map(
    commands.map(({ name, keys, inSession }) => {
      const defaults = keys.flatMap((key) => parseStroke(key) ?? []);
      const all = chosen.get(name) ?? defaults.filter((stroke) => (taken.get(labelOf(stroke)) ?? name) === name);
      return [name, { all, typing: inSession ? all.filter(isSpare) : [] }];
    }),
  );
  const strokes: Bindings["strokes"] = (name, isTyping) => resolved.get(name)?.[isTyping ? "typing" : "all"] ?? [];
  return { strokes, label: (name, isTyping) => strokes(name, isTyping).map(labelOf)[0] ?? "", problems };
}
