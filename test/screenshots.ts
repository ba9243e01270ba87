// Draws the demo's main screens in a dark and a light theme: `npm run screenshots`. The README shows the first.
import { join } from "node:path";
import { startDemo } from "./support/demo-world";
import { toSvg } from "./support/picture";
import { Terminal } from "./support/terminal";
import { projectRoot } from "./support/world";

const size = { cols: 124, rows: 32 };
const scenes = [
  { name: "main", keys: "", shows: "1. Yes", back: "" },
  { name: "grid", keys: "v", shows: "scripted model", back: "v" },
  { name: "diff", keys: "c", shows: "against main", back: "q" },
  { name: "inbox", keys: "i", shows: "Inbox", back: "q" },
  { name: "new", keys: "n", shows: "New session", back: "\x03" },
  { name: "settings", keys: ",", shows: "Banner font", back: "q" },
  { name: "palette", keys: ":", shows: "Commands", back: "\x03" },
  { name: "help", keys: "?", shows: "Quick switch", back: "q" },
  { name: "section", keys: "k", shows: "font: ", back: "j" },
];

for (const [theme, agentTheme] of [
  ["tokyonight", "dark"],
  ["github-light", "light"],
]) {
  await using world = await startDemo(async (world) => {
    await world.muster("config", "set", "theme", theme);
    world.write(".claude.json", JSON.stringify({ ...JSON.parse(world.file(".claude.json")), theme: agentTheme }));
  });
  await world.reach("fix-login", "waiting");
  await world.reach("add-search", "working");
  await world.shows("try-me", "scripted model");
  const tui = new Terminal(world, [], { ...size, env: { COLORTERM: "truecolor" } });
  await tui.shows("fix-login");
  tui.type("/fix-login\r\x11");
  for (const { name, keys, shows, back } of scenes) {
    if (keys) tui.type(keys);
    await tui.shows(shows);
    // The agents redraw for their new size.
    await Bun.sleep(1000);
    const svg = toSvg(tui.tmux("capture-pane", "-p", "-e", "-N"), size);
    await Bun.write(join(projectRoot, `.cache/screenshots/${theme}-${name}.svg`), svg);
    if (name === "main" && theme === "tokyonight") await Bun.write(join(projectRoot, "docs/screenshot.svg"), svg);
    if (back) tui.type(back);
  }
  tui.type("q");
  await tui.shows("[ended 0]");
}
console.log("Wrote docs/screenshot.svg, and every screen in .cache/screenshots.");
