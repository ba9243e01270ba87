import { z } from "zod";
import { agentNames } from "../agents/registry";
import { operation } from "../api/operation";
import { MusterError } from "../common/errors";
import { oneLine, shortId } from "../common/text";
import type { LiveConfig } from "../config/live";
import type { Paths } from "../config/paths";
import { argument, word } from "../config/values";
import { isWithin, usableFolder } from "../workspaces/folder";
import type { Plugins } from ".";
import { agentsIn, checkSize } from "./files";
import { readManifest } from "./manifest";

type Parts = { plugins: Plugins; config: LiveConfig; paths: Paths };

/** `grantable` lists the operations that a manifest may ask for. */
export function pluginApi({ plugins, config, paths }: Parts, grantable: () => string[]) {
  const agentsOf = (plugin: string) => plugins.list().find(({ name }) => name === plugin)?.agents ?? [];

  /** No daemon starts on a config that names an agent which is gone. */
  function requireUnused(going: string[], why: string): void {
    const { default_agent, agents } = config.current();
    const used = going.find((agent) => agent === default_agent || agents[agent]);
    if (used) throw new MusterError(`Your config names its agent, ${used}, ${why}. Take that out first.`);
  }

  function inspect(wanted: string) {
    const dir = usableFolder(wanted, "Give a plugin's folder.");
    const manifest = readManifest(dir);
    if (isWithin(paths.plugins, dir))
      throw new MusterError(`${dir} holds Muster's own state. Give a folder with only the plugin in it.`);
    const known = ["read", ...grantable()];
    const rights = manifest.rights.map((right) => {
      const found = known.find((name) => name.toLowerCase() === right.toLowerCase());
      if (!found)
        throw new MusterError(
          `No plugin can have the right "${oneLine(right)}". \`muster plugin openapi\` lists the operations that one can.`,
        );
      return found;
    });
    checkSize(dir);
    config.current();
    const [agents, own] = [agentsIn(dir), agentsOf(manifest.name)];
    const taken = agents.find((name) => agentNames().includes(name) && !own.includes(name));
    if (taken)
      throw new MusterError(`There is an agent called ${taken} already. Rename the plugin's agents/${taken}.toml.`);
    const dropped = own.filter((name) => !agents.includes(name));
    requireUnused(dropped, "which this version does not have");
    return { dir, manifest: { ...manifest, rights }, agents, hash: shortId("p", JSON.stringify([manifest, agents])) };
  }

  const folder = z.object({ dir: argument.startsWith("/") });

  return {
    list: operation("read").handler(() => plugins.list()),

    /** What adding it would agree to. */
    inspect: operation("control")
      .input(folder)
      .handler(({ input }) => inspect(input.dir)),

    add: operation("control")
      .input(folder.extend({ hash: z.string() }))
      .handler(async ({ input }) => {
        const { dir, manifest, agents, hash } = inspect(input.dir);
        if (hash !== input.hash)
          throw new MusterError("Its manifest has changed since it was shown. Run `muster plugin add` again.");
        await plugins.add(manifest, dir, agents);
        config.current();
        return plugins.list().find(({ name }) => name === manifest.name);
      }),

    remove: operation("control")
      .input(z.object({ name: word, dryRun: z.boolean().default(false) }))
      .handler(({ input }) => {
        requireUnused(agentsOf(input.name), "which would go with it");
        return plugins.remove(input.name, input);
      }),
  };
}
