// Every view of the terminal UI and of the web console, until it shows what it was opened for.
import { openConsole } from "../../test/support/browser";
import { median, repeat, timed } from "../measure";
import { timePages } from "../pages";
import { prompt } from "../peers";
import { Pty } from "../pty";

/** The keys that open it, and a word that shows only once it has loaded. */
const views = {
  Inbox: ["i", "deploy"],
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
  Cost: ["$", "sonnet"],
  Scrollback: ["\x1b[5~", "Scrollback"],
  Changes: ["c", "Ѧchange"],
  Commands: [":", "Commands"],
  Themes: ["t", "Theme"],
  Settings: [",", "Settings"],
  Help: ["?", "Help"],
  "Bug report": ["\x02", "tmux"],
};

export async function timeTerminalViews(world): Promise<Map<string, number>> {
  const times = new Map();
  for (const [name, [keys, word]] of Object.entries(views)) {
    let tui: Pty;
    const opening = await timed(() => {
      tui = new Pty([world.program], { env: world.env, cwd: world.repo });
      return tui.see(prompt);
    });
    times.set("First frame", [...(times.get("First frame") ?? []), opening]);
    const open = () => timed(() => tui.see(word, keys)).finally(() => tui.write("\x03"));
    times.set(
      name,
      await repeat(3, () => Bun.sleep(300).then(open)).catch((e) =>
        [console.error(name, e.message.slice(0, 50), e.message.slice(-900).replace(/\s+/g, " ")), NaN].slice(1),
      ),
    );
    await tui.close();
  }
  return new Map([...times].map(([name, samples]) => [name, median(samples)]));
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
    times.set(name, await Promise.race([loadTime(path, selector, text, 3), Bun.sleep(20000).then(() => NaN)]));
  return times;
}
