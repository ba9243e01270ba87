// Bare tmux, ccmanager and zellij, each showing one shell.
import { join } from "node:path";
import { condaProgram } from "../test/support/conda";
import { tmuxProgram, type World } from "../test/support/world";
import { family, median, percentile, repeat, residentMb, timed } from "./measure";
import { Pty } from "./pty";

export const prompt = "Ѣ";

type Peer = { argv: string[]; firstFrame: string; enter?: string; servers?(): number[]; stop?(): void };

function peers(world: World): Record<string, Peer | undefined> {
  const run = (...argv: string[]) => Bun.spawnSync(argv, { env: world.env }).stdout.toString();
  const tmux = [tmuxProgram, "-u", "-S", world.path("bare.sock"), "-f", "/dev/null"];
  run(...tmux, "new-session", "-d", "bash");
  world.defer(() => run(...tmux, "kill-server"));

  const preset = { id: "1", name: "Shell", command: "sh", args: ["-c", "stty sane; exec bash"] };
  world.write(
    ".config/ccmanager/config.json",
    JSON.stringify({ commandPresets: { presets: [preset], defaultPresetId: "1" } }),
  );

  const zellij = condaProgram("zellij", "0.43.1");
  world.write(
    ".config/zellij/config.kdl",
    "show_startup_tips false\nshow_release_notes false\nsession_serialization false\n",
  );
  world.env.ZELLIJ_SOCKET_DIR = world.path("zellij");

  return {
    "bare tmux": { argv: [...tmux, "attach"], firstFrame: prompt },
    ccmanager: {
      argv: [process.execPath, join(import.meta.dir, "peers/node_modules/ccmanager/dist/cli.js")],
      firstFrame: "New Worktree",
      enter: "\r",
    },
    zellij: zellij && {
      argv: [zellij],
      firstFrame: prompt,
      servers: () =>
        run("ps", "-eww", "-o", "pid=,args=")
          .split("\n")
          .filter((line) => line.includes(`--server ${world.path("zellij")}`))
          .map((line) => Number.parseInt(line, 10)),
      stop: () => run(zellij, "kill-all-sessions", "--yes"),
    },
  };
}

export async function measurePeer(world: World, peer: Peer, floodFile?: string) {
  let pty: Pty;
  const open = () =>
    timed(() => {
      pty = new Pty(peer.argv, { env: world.env, cwd: world.repo });
      return pty.see(peer.firstFrame);
    });
  const close = async () => {
    peer.stop?.();
    await pty.close();
    await Bun.sleep(200);
  };
  const firstFrame = median(await repeat(7, () => open().finally(close)));

  await open();
  try {
    await Bun.sleep(2000);
    pty.write(peer.enter ?? "");
    await Bun.sleep(1500);
    await pty.see(prompt, "\r");
    await Bun.sleep(200);
    const echoes = await pty.echoTimes();
    const flood = floodFile && median(await repeat(5, () => pty.floodTime(floodFile)));
    const memory = residentMb([pty.child.pid, ...(peer.servers?.() ?? [])]);
    return { firstFrame, echo: median(echoes), echoP99: percentile(echoes, 0.99), flood, memory };
  } finally {
    const started = family(pty.child.pid).slice(1);
    await close();
    for (const pid of started) Bun.spawnSync(["kill", "-HUP", String(pid)]);
  }
}

export async function measurePeers(world: World, floodFile: string) {
  const results = {};
  for (const [name, peer] of Object.entries(peers(world))) {
    if (peer) results[name] = await measurePeer(world, peer, floodFile);
    else console.log(`Skipped ${name}, which micromamba installs.`);
  }
  return results;
}
