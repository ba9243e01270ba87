// The web console in real Chromium, on loopback.
import { chromiumProgram, launchBrowser, openConsole } from "../test/support/browser";
import { addAgents, processes } from "./crew";
import { fullHome } from "./home";
import { median, percentile, repeat, residentMb } from "./measure";
import { timePages } from "./pages";
import { heading, row } from "./report";

export async function measureWeb(): Promise<void> {
  if (!chromiumProgram) return console.log("\nThe web console was not measured, as Chromium is not on PATH.");
  heading("Web console, 100 sessions");
  await using browser = await launchBrowser();
  await using world = await fullHome();
  const { id } = await world.shell("first", "--env", "MARK=ready$");
  await addAgents(world, "quiet", 89);
  await addAgents(world, "busy", 10, 10);
  await world.muster("propose", "command", "make deploy");
  await world.muster("ledger", "add", "task", "An item");
  for (let file = 0; file < 200; file++) world.write(`repo/changed/${file}.txt`, "a changed line\n".repeat(100));

  const page = await openConsole(browser, world);
  const loadTime = await timePages(page);
  const loadedKb = () =>
    page.evaluate(
      () => performance.getEntries().reduce((sum, { encodedBodySize = 0 }) => sum + encodedBodySize, 0) / 1000,
    );

  row("Inbox usable, nothing cached", await loadTime("/inbox", "article", "approve"), " ms", 300);
  row("Its first load, compressed", await loadedKb(), " KB", 150);
  row("Sessions", await loadTime("/sessions", ".rows", "busy-9"), " ms", 300);
  row("Today", await loadTime("/today", "main", "An item"), " ms", 300);
  row("Ledger", await loadTime("/ledger", "main", "An item"), " ms", 300);
  row("A diff of 200 files and 20,000 lines", await loadTime(`/sessions/${id}/changes`, "main", "199.txt"), " ms");
  row("A session's terminal", await loadTime(`/sessions/${id}`, ".xterm-rows", "ready$"), " ms");
  row("All that is loaded for it, compressed", await loadedKb(), " KB");

  await page.locator(".xterm").click();
  const echoes = await repeat(300, async (round) => {
    const typed = "abcdefghijklmnopqrstuvwxyz0123".slice(0, (round % 30) + 1);
    if (round % 30 === 0) await page.keyboard.press("Control+u");
    await Bun.sleep(40 + (round % 17));
    await page.evaluate(
      (text) => void Object.assign(window, { echoed: window.shown(".xterm-rows", text) }),
      `$ ${typed}`,
    );
    await page.keyboard.press(typed.at(-1));
    return page.evaluate(async () => (await window.echoed) - window.pressedAt);
  });
  row("Key to echo, drawn, p50", median(echoes), " ms");
  row("Key to echo, drawn, p99", percentile(echoes, 0.99), " ms");
  row("Daemon memory after that", residentMb((await processes(world)).daemon.slice(0, 1)), " MB");

  await addAgents(world, "more", 900);
  row("Inbox usable with 1,000 sessions", await loadTime("/inbox", "article", "approve"), " ms", 300);
  row("Sessions with 1,000", await loadTime("/sessions", ".rows", "more-899"), " ms");
}
