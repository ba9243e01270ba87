import { shellJoin } from "../../src/common/text";
import { projectRoot, type World } from "./world";

/** Gives a world a stand-in for its service manager, and a `loginctl` that refuses. */
export function withServiceManager(world: World): World {
  const manager = shellJoin([process.execPath, `${projectRoot}/test/support/fake-service-manager.ts`]);
  for (const name of ["systemctl", "launchctl"]) world.write(`os/${name}`, `#!/bin/sh\nexec ${manager} "$@"\n`, 0o755);
  for (const name of ["loginctl", "systemd-run"]) world.write(`os/${name}`, "#!/bin/sh\nexit 1\n", 0o755);
  world.write("runtime/systemd/private", "");
  world.env.PATH = `${world.path("os")}:${world.env.PATH}`;
  world.env.XDG_RUNTIME_DIR = world.path("runtime");
  return world;
}
