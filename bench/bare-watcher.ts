// The least that watching can cost in Bun: `bun bare-watcher.ts TMUX SOCKET SESSION...` captures as the daemon does.
// With READ set, it also reads a status from each screen by Claude Code's rules.
const [tmux, socket, ...sessions] = process.argv.slice(2);
const client = Bun.spawn(
  [tmux, "-u", "-S", socket, "-C", "attach-session", "-f", "ignore-size,no-output", "-t", "=muster-hub"],
  { stdin: "pipe" },
);
const captures = sessions.map((id) => `capture-pane -p -e -t =${id}:\n`).join("");
setInterval(() => client.stdin.write(captures) && client.stdin.flush(), 175);
process.on("SIGTERM", () => client.stdin.end());

async function statusReader() {
  const [{ claude }, { readScreen }, { readStatus }, { ControlParser }] = await Promise.all([
    import("../src/agents/claude"),
    import("../src/agents/screen"),
    import("../src/agents/status"),
    import("../src/tmux/protocol"),
  ]);
  const reply = (_ok, text) => readStatus(claude, readScreen({ text }));
  const [parser, decoder] = [new ControlParser({ reply, output() {}, notice() {} }), new TextDecoder()];
  return (chunk) => parser.push(decoder.decode(chunk, { stream: true }));
}

const read = process.env.READ ? await statusReader() : undefined;
for await (const chunk of client.stdout) read?.(chunk);
process.exit();
