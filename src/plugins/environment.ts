import { dirname } from "node:path";
import type { Paths } from "../config/paths";
import { joinPaths, type LoginEnvironment } from "../host/login-environment";
import type { Environment } from "../host/run";

/** The login shell's variables, in which `muster` is this Muster, from any folder. */
export async function reachingMuster({
  login,
  paths,
}: {
  login: LoginEnvironment;
  paths: Paths;
}): Promise<Environment> {
  const own = await login.get();
  return {
    ...own,
    PATH: joinPaths(dirname(paths.executable), own.PATH),
    ...(process.env.MUSTER_HOME && { MUSTER_HOME: paths.state }),
  };
}
