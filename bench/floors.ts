// What a session costs without Muster, among the same sessions: through `tmux attach`, and through bare OpenTUI around that.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { executableOptions } from "../scripts/build-executable";
import { tmuxProgram, type World } from "../test/support/world";
import { median, repeat, timed } from "./measure";
import { prompt } from "./peers";
import { Pty } from "./pty";

async function bareUi(world: World): Promise<string> {
  const outfile = world.path("bare-ui");
  if (existsSync(outfile)) return outfile;
  await Bun.build({ ...executableOptions(outfile), entrypoints: [join(import.meta.dir, "bare-ui.ts")] });
  return outfile;
}

async function measure(world: World, argv: string[], floodFile?: string) {
  let pty: Pty;
  const open = () =>
    timed(() => {
      pty = new Pty(argv, { env: world.env, cwd: world.repo });
      return pty.see(prompt);
    });
  const close = () => pty.close().then(() => Bun.sleep(200));
  const firstFrame = median(await repeat(7, () => open().finally(close)));
  await open().then(() => Bun.sleep(1000));
  const echo = median(await pty.echoTimes());
  const flood = floodFile && median(await repeat(5, () => pty.floodTime(floodFile)));
  await close();
  return { firstFrame, echo, flood };
}

/** On the shell called `first`, with the daemon stopped meanwhile. */
export async function measureFloors(world: World, floodFile?: string) {
  const { id, tmuxSocket } = await world.session("first");
  const attach = [tmuxProgram, "-u", "-S", tmuxSocket, "attach", "-t", `=${id}`];
  await world.muster("daemon", "stop");
  const ui = await measure(world, [await bareUi(world), ...attach]);
  const tmux = await measure(world, attach, floodFile);
  await world.muster("daemon", "start");
  return { ui, tmux };
}
