// Runs a tmux control client, and holds back the first line that names COMMAND until DIR/resume exists.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const [command, dir, ...argv] = process.argv.slice(2);
const client = Bun.spawn(argv, { stdio: ["pipe", "inherit", "inherit"] });
void client.exited.then((code) => process.exit(code));

for await (const line of console) {
  const isHeld = line.includes(command) && !existsSync(join(dir, "stalled"));
  if (isHeld) {
    writeFileSync(join(dir, "stalled"), "");
    while (!existsSync(join(dir, "resume"))) await Bun.sleep(10);
  }
  client.stdin.write(`${line}\n`);
  await client.stdin.flush();
  if (isHeld) writeFileSync(join(dir, "resumed"), "");
}
await client.stdin.end();
