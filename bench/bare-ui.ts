// The least that an embedded terminal can cost in OpenTUI: `bare-ui COMMAND...` shows the command, and nothing else.
import { createCliRenderer, EmbeddedTerminalRenderable } from "@opentui/core";

const renderer = await createCliRenderer({ exitOnCtrlC: false, consoleMode: "disabled", maxFps: Infinity });
const size = { cols: renderer.width, rows: renderer.height };
const view = new EmbeddedTerminalRenderable(renderer, { ...size, width: "100%", height: "100%", maxScrollback: 0 });
const child = Bun.spawn(process.argv.slice(2), { terminal: { ...size, data: (_, output) => view.write(output) } });
view.onData = (keys) => child.terminal.write(keys);
renderer.root.add(view);
view.focus();
// Like Muster, it holds the compiler back only while it starts.
setTimeout(() => Bun.unsafe.setJITPolicy(1), 300);
process.on("SIGTERM", () => child.kill());
await child.exited;
process.exit();
