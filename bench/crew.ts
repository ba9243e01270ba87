// A Muster under load: stand-in agents with real recorded screens, and the daemon's API to make them quickly.
import { join } from "node:path";
import { dial } from "../src/client/connection";
import { pathsIn } from "../src/config/paths";
import { projectRoot, until, type World } from "../test/support/world";
import { family } from "./measure";

export const screenFile = (scene: string) => join(projectRoot, `test/screens/claude/${scene}-120x40.ansi`);

export async function withApi(world: World, task) {
  await world.muster("daemon", "start");
  const connection = await dial(pathsIn(world.state).socket);
  try {
    return await task(connection.api);
  } finally {
    connection.close();
  }
}

/** Adds sessions named PREFIX-1 and so on, and waits until none is starting. */
export function addAgents(world: World, prefix: string, count: number, hz = 0) {
  return withApi(world, async (api) => {
    const env = { HZ: String(hz), SCREEN: screenFile(hz ? "streaming" : "fresh") };
    for (let number = 1; number <= count; number++) {
      await api.sessions.create({ name: `${prefix}-${number}`, agent: "claude", env, place: { dir: world.repo } });
    }
    await until(async () => (await api.sessions.list()).every(({ status }) => status !== "starting"));
  });
}

export function removeAgents(world: World, prefix: string) {
  return withApi(world, async (api) => {
    for (const { id, name } of await api.sessions.list())
      if (name.startsWith(`${prefix}-`)) await api.sessions.remove({ session: id });
  });
}

export async function processes(world: World) {
  const { pid } = await world.muster("daemon", "status");
  const tmux = [...new Bun.Glob("tmux*.pid").scanSync(world.state)].map((file) => Number(world.file(`muster/${file}`)));
  // A fleet's server outlives the daemon that started it, and still counts as its child.
  const nats = Number(world.file("muster/fleet/nats.pid"));
  return { daemon: [...new Set([...family(pid), ...(nats ? [nats] : [])])], tmux };
}
