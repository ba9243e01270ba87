import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { z } from "zod";
import { iso } from "../common/clock";
import { MusterError } from "../common/errors";
import { firstFree, oneLine } from "../common/text";
import type { Paths } from "../config/paths";
import { migrations } from "../daemon/migrations";
import { replaceFile } from "../host/files";
import { carryPresent, copyStore, damageIn, dropAccess, replaceStore, versionsIn } from "./stores";

/** `version` is the Muster that wrote the store. */
const manifestSchema = z.object({ at: z.string(), version: z.string(), reason: z.string() });
type Manifest = z.output<typeof manifestSchema>;
export type Backup = Manifest & { id: string; dir: string; store: string };

const keptCount = 3;

export const configFiles = (paths: Paths) => [
  paths.config,
  paths.policy,
  paths.themes,
  paths.agentDefinitions,
  paths.delegations,
];

const backupIn = (dir: string, manifest: Manifest): Backup => ({
  ...manifest,
  id: basename(dir),
  dir,
  store: join(dir, "muster.db"),
});

/** Newest first. */
export function listBackups({ backups }: Paths): Backup[] {
  const dirs = existsSync(backups) ? readdirSync(backups).filter((name) => !name.startsWith(".")) : [];
  return dirs
    .flatMap((name) => {
      const file = join(backups, name, "manifest.json");
      const { data } = manifestSchema.safeParse(
        existsSync(file) ? Bun.JSONL.parseChunk(readFileSync(file, "utf8")).values[0] : undefined,
      );
      return data ? backupIn(join(backups, name), data) : [];
    })
    .sort((a, b) => b.at.localeCompare(a.at));
}

export function findBackup(paths: Paths, id: string): Backup {
  const all = listBackups(paths);
  const known = new Map(migrations.map(({ feature, steps }) => [feature, steps.length]));
  const isUsable = ({ store }: Backup) =>
    !damageIn(store) &&
    Object.entries(versionsIn(store)).every(([feature, count]) => count <= (known.get(feature) ?? 0));
  const found = all.find((backup) => (id === "latest" ? isUsable(backup) : backup.id === basename(id)));
  if (found && !isUsable(found))
    throw new MusterError(
      `${found.id} is damaged, or is of a newer Muster (${found.version}). Choose another from \`muster backup ls\`.`,
    );
  if (!found) throw new MusterError(`There is no backup called ${oneLine(id)}. \`muster backup ls\` lists them.`);
  return found;
}

/** It appears whole or not at all. A damaged store is copied as it is, for whoever may mend it. */
export function takeBackup(paths: Paths, version: string, reason: Manifest["reason"]): Backup {
  const manifest = { at: iso(Date.now()), version, reason };
  const name = `${manifest.at.slice(0, 19).replaceAll(":", "")}-${reason.replace(" ", "-")}`;
  const dir = firstFree(join(paths.backups, name), existsSync);
  const unfinished = join(paths.backups, `.${reason}`);
  rmSync(unfinished, { recursive: true, force: true });
  mkdirSync(join(unfinished, "config"), { recursive: true, mode: 0o700 });
  if (reason === "restore" && damageIn(paths.database)) {
    for (const file of [paths.database, `${paths.database}-wal`].filter(existsSync))
      cpSync(file, join(unfinished, basename(file)));
  } else copyStore(paths.database, join(unfinished, "muster.db"));
  for (const path of configFiles(paths).filter(existsSync))
    cpSync(path, join(unfinished, "config", basename(path)), {
      recursive: true,
      dereference: true,
      filter: (source) => existsSync(source),
    });
  writeFileSync(join(unfinished, "manifest.json"), JSON.stringify(manifest), { flush: true });
  renameSync(unfinished, dir);
  return backupIn(dir, manifest);
}

export function relabelBackup({ dir, at, version }: Backup, reason: Manifest["reason"]): void {
  replaceFile(join(dir, "manifest.json"), JSON.stringify({ at, version, reason }));
}

/** Any other may be the only copy of something. The last update's stays too, since a rollback needs it. */
export function pruneBackups(paths: Paths): void {
  const automatic = listBackups(paths).filter(({ reason }) => ["update", "rollback", "undone"].includes(reason));
  const needed = automatic.find(({ reason }) => reason === "update");
  const staying = [...new Set([needed ?? [], ...automatic].flat())].slice(0, keptCount);
  for (const backup of automatic) if (!staying.includes(backup)) rmSync(backup.dir, { recursive: true });
}

/** The daemon must be held off. At its next start it sets the restored store against what runs. */
export function restoreStore(paths: Paths, { store }: Backup): void {
  const copy = `${paths.database}.new`;
  copyStore(store, copy);
  if (damageIn(paths.database)) dropAccess(copy);
  else carryPresent(paths.database, copy);
  writeFileSync(paths.restored, "", { flush: true });
  replaceStore(paths.database, copy);
}

/** Files that have been added since stay. */
export function restoreConfig(paths: Paths, { dir }: Backup): void {
  for (const path of configFiles(paths)) {
    const saved = join(dir, "config", basename(path));
    if (!existsSync(saved)) continue;
    if (path === paths.config || path === paths.policy) replaceFile(path, readFileSync(saved, "utf8"));
    else
      for (const name of new Bun.Glob("**").scanSync({ cwd: saved }))
        replaceFile(join(path, name), readFileSync(join(saved, name), "utf8"));
  }
}
