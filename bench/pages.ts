import { median, repeat } from "./measure";

/** Runs in the page. Resolves to its own clock's time at the first frame in which `selector` holds `text`. */
function watchFor() {
  window.shown = (selector, text) =>
    new Promise((resolve) => {
      const observer = new MutationObserver(look);
      function look() {
        if (!document.querySelector(selector)?.textContent.includes(text)) return;
        observer.disconnect();
        resolve(performance.now());
      }
      observer.observe(document, { subtree: true, childList: true, characterData: true });
      look();
    });
  const [selector, text] = JSON.parse(sessionStorage.getItem("awaited") ?? "[]");
  if (selector)
    window.loaded = window
      .shown(selector, text)
      .then(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))));
  addEventListener("keydown", ({ timeStamp }) => Object.assign(window, { pressedAt: timeStamp }), true);
}

/** Returns what times a load with nothing cached, until `selector` holds `text`. */
export async function timePages(page) {
  await page.addInitScript(watchFor);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Network.enable");
  await devtools.send("Network.setCacheDisabled", { cacheDisabled: true });
  return async (path: string, selector: string, text: string, times = 7): Promise<number> => {
    await page.evaluate((awaited) => sessionStorage.setItem("awaited", awaited), JSON.stringify([selector, text]));
    const load = () => page.goto(path).then(() => page.evaluate(() => window.loaded));
    return median(await repeat(times, () => Bun.sleep(300).then(load)));
  };
}
