import { existsSync } from "node:fs";
import { join } from "node:path";

/** Installs one version of a program from conda-forge, and returns its path; undefined without micromamba or a build. */
export function condaProgram(name: string, version: string, executable = name): string | undefined {
  const prefix = join(import.meta.dir, "../../.cache", `${name}-${version}`);
  const program = join(prefix, "bin", executable);
  if (!existsSync(program) && Bun.which("micromamba")) {
    Bun.spawnSync(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", `${name}=${version}`], {
      stderr: "inherit",
    });
  }
  return existsSync(program) ? program : undefined;
}
