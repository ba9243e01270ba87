// Every view of the terminal UI and of the web console, until it shows what it was opened for.
import { openConsole } from "../../test/support/browser";
import { timePages } from "../pages";
import { prompt } from "../peers";
import { Tui } from "../tui";

/** The keys that open it, and a word that shows only once it has loaded. */
const views = {
  Inbox: ["i", "Run"],
  "Quick switch": ["/", "Switch"],
  "New session": ["n", "Worktree"],
  Modify: ["m", "Modify"],
  Rename: ["r", "Rename"],
  Kill: ["d", "Kill"],
  Message: ["b", "Message"],
  "New task": ["N", "task"],
  Issues: ["I", "Ѧissue"],
  "Pull requests": ["P", "linked"],
  Archive: ["A", "Archive"],
  Trash: ["T", "Trash"],
  "Repository settings": ["o", "auto_merge"],
  Today: ["w", "Needs"],
  Ledger: ["LѦitem", "task"],
  Conversations: ["SѦsaid ", "Ѧend"],
  Cost: ["$", "Tokens"],
  Scrollback: ["\x1b[5~", "Scrollback"],
  Changes: ["c", "Ѧchange"],
  Commands: [":", "Commands"],
  Themes: ["t", "Theme"],
  Settings: [",", "Settings"],
  Help: ["?", "Help"],
  "Bug report": ["\x02", "tmux"],
};

export async function timeTerminalViews(world): Promise<Map<string, number>> {
  const tui = new Tui(world);
  const times = new Map([["First frame", await tui.firstFrameTime()]]);
  for (const [name, [keys, word]] of Object.entries(views)) {
    await tui.open();
    times.set(name, await tui.openingTime(keys, word, 3));
    await tui.close();
  }
  return times;
}

export async function timeConsoleViews(world, browser): Promise<Map<string, number>> {
  const { id } = await world.session("first");
  const pages = {
    Inbox: ["/inbox", "deploy"],
    Sessions: ["/sessions", "linked"],
    "New session": ["/sessions/new", "claude"],
    Terminal: [`/sessions/${id}`, prompt, ".xterm-rows"],
    Conversation: [`/sessions/${id}/conversation`, prompt],
    Changes: [`/sessions/${id}/changes`, "Ѧchange"],
    Progress: [`/sessions/${(await world.session("linked")).id}/progress`, "Change"],
    Today: ["/today", "Run as you"],
    Ledger: ["/ledger", "task"],
    "An item": ["/ledger/task:first", "Ѧitem"],
    Jobs: ["/jobs", "weekly"],
    Impact: ["/insight/impact?by=model", "sonnet"],
    Search: ["/insight/search?q=Ѧsaid", "Ѧend"],
    Learning: ["/insight/learning", "learn"],
    Knowledge: ["/insight/knowledge", "service"],
    Fleet: ["/fleet", "hub"],
    Health: ["/health", "Sources"],
    Settings: ["/settings", "Theme"],
  };
  const loadTime = await timePages(await openConsole(browser, world));
  const times = new Map();
  for (const [name, [path, text, selector = "main"]] of Object.entries(pages))
    times.set(name, await loadTime(path, selector, text, 3));
  return times;
}
