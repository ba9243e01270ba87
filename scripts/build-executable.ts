import { mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import solid from "@opentui/solid/bun-plugin";
import type { BunPlugin } from "bun";
import { version as ownVersion } from "../package.json";
import { buildWeb } from "./build-web";

type Options = {
  /** Such as darwin-arm64, with that platform's Bun. Without, it is for this machine. */
  cross?: { platform: string; bun: string };
  version?: string;
  plugins?: BunPlugin[];
};

const platforms = [
  "darwin-x64",
  "darwin-arm64",
  "linux-x64",
  "linux-arm64",
  "linux-x64-musl",
  "linux-arm64-musl",
  "win32-x64",
  "win32-arm64",
];

/** How an executable is built, whatever its source. */
export function executableOptions(outfile: string, cross?: Options["cross"]) {
  const platform = cross?.platform ?? `${process.platform}-${process.arch}`;
  return {
    target: "bun",
    format: "esm",
    splitting: true,
    bytecode: true,
    minify: { syntax: true, whitespace: true },
    external: platforms.flatMap((other) => (other === platform ? [] : `@opentui/core-${other}`)),
    compile: {
      ...(cross && { target: `bun-${platform}` as Bun.Build.CompileTarget, executablePath: cross.bun }),
      outfile,
      // Until main.ts sets it back.
      jitPolicy: 50,
      // Otherwise a cloned repository could run code just by being the folder in which Muster starts.
      autoloadBunfig: false,
      autoloadDotenv: false,
    },
  } satisfies Partial<Bun.BuildConfig>;
}

/** Compiles Muster into one executable. */
export async function compile(outfile: string, { cross, version = ownVersion, plugins = [] }: Options = {}) {
  const unfinished = `${outfile}.${process.pid}`;
  mkdirSync(dirname(outfile), { recursive: true });
  await Bun.build({
    ...executableOptions(unfinished, cross),
    entrypoints: [join(import.meta.dir, "../src/main.ts")],
    plugins: [...plugins, solid],
    define: {
      MUSTER_BUILD: JSON.stringify({ version, builtAt: Date.now() }),
      MUSTER_WEB: JSON.stringify(await buildWeb()),
    },
  });
  // Running sessions call the executable from their hooks, so it is never half written.
  renameSync(unfinished, outfile);
}
