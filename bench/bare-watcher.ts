// The least that watching can cost in Bun: `bun bare-watcher.ts TMUX SOCKET SESSION...` captures as the daemon does, and reads nothing.
const [tmux, socket, ...sessions] = process.argv.slice(2);
const client = Bun.spawn(
  [tmux, "-S", socket, "-C", "attach-session", "-f", "ignore-size,no-output", "-t", "=muster-hub"],
  {
    stdin: "pipe",
  },
);
const captures = sessions.map((id) => `capture-pane -p -e -t =${id}:\n`).join("");
setInterval(() => client.stdin.write(captures) && client.stdin.flush(), 175);
process.on("SIGTERM", () => client.stdin.end());
for await (const _ of client.stdout);
process.exit();
