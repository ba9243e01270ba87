import { MusterError } from "../../common/errors";
import { oneLine } from "../../common/text";
import type { Ui } from "../state/ui";

// These open a window of their own. Any other gets the terminal until it ends, which is safe for either kind.
const windowed =
  /(^|\/)(code(-insiders)?|codium|cursor|windsurf|zed(itor)?|subl|mate|gedit|kate|[gm]vim|idea|webstorm|pycharm|goland|clion|rustrover|(xdg-)?open)["']?( |$)/;
const notFound = 127;
const fromKeys = ["SIGINT", "SIGQUIT"] as const;
const ignore = () => {};

export async function openInEditor({ renderer, settings }: Ui, dir: string): Promise<void> {
  const editor = settings().editor || process.env.VISUAL || process.env.EDITOR;
  if (!editor) throw new MusterError("No editor is set. Run `muster editor COMMAND`, or set $EDITOR.");
  // The setting is a command line, and the folder only ever an argument.
  const argv = ["/bin/sh", "-c", `trap : INT QUIT; ${editor} "$1"`, "sh", dir];
  let code: number;
  if (windowed.test(editor)) {
    code = await Bun.spawn(argv, { cwd: dir, stdio: ["ignore", "ignore", "ignore"], detached: true }).exited;
  } else {
    await renderer.suspend();
    // Ctrl+C and Ctrl+\ are the editor's, though the terminal signals this process too.
    for (const signal of fromKeys) process.on(signal, ignore);
    try {
      code = await Bun.spawn(argv, { cwd: dir, stdio: ["inherit", "inherit", "inherit"] }).exited;
    } finally {
      // A signal that ended the editor may still be on its way here.
      await Bun.sleep(100);
      await renderer.resume();
      for (const signal of fromKeys) process.off(signal, ignore);
    }
  }
  const problem = code === notFound ? "was not found" : `ended with code ${code}`;
  if (code !== 0)
    throw new MusterError(`The editor "${oneLine(editor)}" ${problem}. Set it with \`muster editor COMMAND\`.`);
}
