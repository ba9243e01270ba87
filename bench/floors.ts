// What a session costs without Muster, among the same sessions: through `tmux attach`, and through bare OpenTUI around that.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { executableOptions } from "../scripts/build-executable";
import { tmuxProgram, type World } from "../test/support/world";
import { measurePeer, prompt } from "./peers";

async function bareUi(world: World): Promise<string> {
  const outfile = world.path("bare-ui");
  if (existsSync(outfile)) return outfile;
  await Bun.build({ ...executableOptions(outfile), entrypoints: [join(import.meta.dir, "bare-ui.ts")] });
  return outfile;
}

/** On the shell called `first`, with the daemon stopped meanwhile. */
export async function measureFloors(world: World, floodFile?: string) {
  const { id, tmuxSocket } = await world.session("first");
  const attach = [tmuxProgram, "-u", "-S", tmuxSocket, "attach", "-t", `=${id}`];
  await world.muster("daemon", "stop");
  const ui = await measurePeer(world, { argv: [await bareUi(world), ...attach], firstFrame: prompt });
  const tmux = await measurePeer(world, { argv: attach, firstFrame: prompt }, floodFile);
  await world.muster("daemon", "start");
  return { ui, tmux };
}
