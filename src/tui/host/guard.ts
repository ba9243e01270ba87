import type { CliRenderer } from "@opentui/core";

// Leaves the alternate screen, shows the cursor, and turns off mouse, focus, paste and key reports.
const reset = String.raw`\033[<u\033[>4m\033[?2026l\033[?1003l\033[?1002l\033[?1000l\033[?1006l\033[?1004l\033[?2004l\033[?2031l\033[?1049l\033[?25h\033[0m`;

// It waits for a line, and acts if the pipe closes first. A shell that has taken the terminal back has set its own modes.
const script = `trap '' HUP INT QUIT TERM TTOU TSTP
read -r _ && exit
printf '${reset}'
exec <&1
case $(stty -a) in *-isig*) stty sane ;; esac`;

/** Puts the terminal right after what the UI cannot handle itself, such as SIGKILL or a crash of the runtime. */
export function guardTerminal(renderer: CliRenderer) {
  const watcher = Bun.spawn(["/bin/sh", "-c", script], { stdio: ["pipe", "inherit", "ignore"], cwd: "/" });

  process.on("SIGTSTP", async () => {
    // If an editor has the terminal, it keeps it.
    if (renderer.currentControlState !== "explicit_suspended") {
      await renderer.suspend();
      process.once("SIGCONT", () => renderer.resume());
    }
    process.kill(process.pid, "SIGSTOP");
  });

  return {
    async release(): Promise<void> {
      watcher.stdin.write("\n");
      await watcher.stdin.end();
    },
  };
}
