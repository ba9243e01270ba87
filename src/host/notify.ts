/** The text goes as arguments, never into a script. notify-send reads a body as markup. */
export function notifyCommand(title: string, body: string, platform = process.platform): string[] {
  if (platform !== "darwin") return ["notify-send", "--app-name=Muster", "--", title, Bun.escapeHTML(body)];
  const script = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];
  return ["osascript", ...script.flatMap((line) => ["-e", line]), "--", title, body];
}

/** Shows a desktop notification, if this machine has a way to. */
export function notifyDesktop(title: string, body: string): void {
  const argv = notifyCommand(title, body);
  if (Bun.which(argv[0] ?? "")) Bun.spawn(argv, { stdio: ["ignore", "ignore", "ignore"], timeout: 10_000 }).unref();
}
