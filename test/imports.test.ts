// Holds biome.json to the table of folders in docs/architecture.md.
import { expect, test } from "bun:test";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { projectRoot } from "./support/world";

const read = (file: string) => Bun.file(join(projectRoot, file));
const [, table] = (await read("docs/architecture.md").text()).split(/\| Folder in .*\n.*\n/);
const rows = table
  .split("\n\n")[0]
  .split("\n")
  .map((row) => row.split("|")[1].match(/\w+/g));

test("the table has every folder", () => {
  const folders = readdirSync(join(projectRoot, "src")).filter((name) => !name.includes("."));
  expect(rows.flat().sort()).toEqual(folders.sort());
});

test("the linter refuses every import that points up the table, from a subfolder too", async () => {
  const dir = mkdtempSync(join(tmpdir(), "muster-"));
  const wrong = rows.flatMap((row, at) =>
    row.flatMap((from) => rows.slice(0, at).flatMap((above) => above.map((to) => ({ from, to })))),
  );
  const files = wrong.flatMap(({ from, to }) => [
    [`src/${from}/to-${to}.ts`, `import "../${to}/any";`],
    [`src/${from}/inner/to-${to}.ts`, `import "../../${to}/any";`],
  ]);
  await Promise.all(files.map(([file, text]) => Bun.write(join(dir, file), text)));
  await Bun.write(join(dir, "biome.json"), JSON.stringify({ overrides: (await read("biome.json").json()).overrides }));
  const biome = join(projectRoot, "node_modules/.bin/biome");
  const { stdout } = Bun.spawnSync([biome, "lint", "--reporter=github", "--max-diagnostics=none"], { cwd: dir });
  rmSync(dir, { recursive: true });
  const refused = new Set(stdout.toString().match(/(?<=noRestrictedImports,file=[^,]*\/)src\/[^,]+/g));
  expect(files.map(([file]) => file).filter((file) => !refused.has(file))).toEqual([]);
});
