import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Command } from "commander";
import { connect } from "../client/connect";
import { timeInWords } from "../client/wording";
import { build } from "../common/build";
import { harmless } from "../common/text";
import { findPaths } from "../config/paths";
import { stuckUpdate } from "../config/update-watch";
import { replaceFile } from "../host/files";
import { write } from "../host/output";
import type { Plan, Updater } from "../install/update";
import { dryRunOption } from "./options";
import { print, table, wantsJson, warn } from "./output";
import { requireConsent } from "./questions";

async function prepare(what: string) {
  const paths = findPaths();
  const [{ Versions }, { Updater }, { lockUpkeep, requireUser }] = await Promise.all([
    import("../install/versions"),
    import("../install/update"),
    import("../install/hold"),
  ]);
  const versions = Versions.here();
  await requireUser(paths, what);
  lockUpkeep(paths);
  return { versions, updater: new Updater(paths, versions, (step) => warn(`${step}…`)) };
}

async function carryOut(updater: Updater, plan: Plan, dryRun: boolean | undefined, command: Command): Promise<void> {
  const { describePlan } = await import("../install/update");
  const shown = [plan.notes.trim(), describePlan(plan).join("\n")].filter(Boolean).join("\n\n");
  if (dryRun) return print(command, plan, () => `${shown}\n\nNothing was changed.`);
  if (!wantsJson(command)) write(`${harmless(shown)}\n\n`);
  await requireConsent(command, `Change to ${plan.to}? Agents keep working.`);
  const summary = await updater.apply(plan);
  print(command, { ...plan, summary }, () => summary);
}

type UpdateOptions = { check?: boolean; dryRun?: boolean; from?: string };

async function update(
  wanted: string | undefined,
  { check, dryRun, from: given }: UpdateOptions,
  command: Command,
): Promise<void> {
  const { versions, updater } = await prepare("update Muster");
  const recovered = check || dryRun ? undefined : await updater.recover();
  const notice = recovered ?? stuckUpdate(findPaths().updateRecord)[0]?.text;
  if (notice) warn(notice);
  const from = given && existsSync(given) ? resolve(given) : given;
  const [current, to] = [versions.current, await versions.get("resolve", wanted, from)];
  // A source that has gone back must not take Muster with it.
  const isBehind = !wanted && [current, to].every((name) => /^\d/.test(name)) && Bun.semver.order(to, current) < 0;
  const isAvailable = to !== current && !isBehind;
  const keepSource = () => from && !check && !dryRun && replaceFile(join(versions.root, "source"), `${from}\n`);
  if (!isAvailable) keepSource();
  if (check || !isAvailable)
    return print(command, { from: current, to, isAvailable }, () =>
      isAvailable
        ? `Muster ${to} is available, and this is ${current}. \`muster update\` installs it.`
        : `Muster ${current} is up to date.`,
    );
  warn(`fetching ${to}…`);
  await carryOut(updater, await updater.plan(await versions.get("fetch", wanted, from)), dryRun, command);
  keepSource();
}

async function restore(id: string, { dryRun }: { dryRun?: boolean }, command: Command): Promise<void> {
  const paths = findPaths();
  const [backups, hold, stores, { selfCheck }] = await Promise.all([
    import("../install/backups"),
    import("../install/hold"),
    import("../install/stores"),
    import("../install/self-check"),
  ]);
  await hold.requireUser(paths, "restore a backup");
  hold.lockUpkeep(paths);
  const backup = backups.findBackup(paths, id);
  const copy = join(paths.run, "rehearsal.db");
  try {
    stores.copyStore(backup.store, copy);
    selfCheck({ ...paths, config: join(backup.dir, "config/config.toml") }, copy);
  } finally {
    stores.removeStore(copy);
  }
  const what = `the store and the config back to ${timeInWords(backup.at)}`;
  if (dryRun) return print(command, backup, () => `Would put ${what}.`);
  await requireConsent(command, `Put ${what}? The present ones are backed up first, and agents keep working.`);
  if (stores.damageIn(paths.database))
    warn(
      "The present store cannot be read. Pair browsers and add plugins again, and revoke again any machine that you have revoked since.",
    );
  const saved = await hold.withDaemonHeld(paths, () => {
    const present = backups.takeBackup(paths, build.version, "restore");
    backups.restoreStore(paths, backup);
    backups.restoreConfig(paths, backup);
    return present;
  });
  await connect(paths);
  print(
    command,
    { ...backup, saved: saved.id },
    () => `Put ${what}. \`muster backup restore ${saved.id}\` undoes that.`,
  );
}

export function addUpdateCommands(program: Command): void {
  program
    .command("update")
    .description("change to the newest version, or to that one, while agents keep working")
    .argument("[version]", "for an install from git, a branch or a tag")
    .option("--check", "only say whether there is one")
    .option("--from <source>", "take it, and later ones, from this address of releases or git URL")
    .option("--dry-run", "fetch it, rehearse and show the plan, and change nothing else")
    .action(update);

  program
    .command("rollback")
    .description("go back to the version before the last update")
    .option(...dryRunOption)
    .action(async ({ dryRun }, command: Command) => {
      const { updater } = await prepare("roll Muster back");
      const recovered = dryRun ? undefined : await updater.recover();
      if (recovered)
        return print(
          command,
          { summary: recovered },
          () => `${recovered}\nRun this again if you still want to go back.`,
        );
      await carryOut(updater, await updater.planRollback(), dryRun, command);
    });

  const backup = program.command("backup").description("copy the store and the config, or go back to a copy");

  backup
    .command("take", { isDefault: true })
    .description("make a backup, which stays until you delete its folder (the default)")
    .action(async (_options, command: Command) => {
      const [{ takeBackup }, { lockUpkeep }, paths] = [
        await import("../install/backups"),
        await import("../install/hold"),
        findPaths(),
      ];
      lockUpkeep(paths);
      const taken = takeBackup(paths, build.version, "manual");
      print(command, taken, () => `Backed up to ${taken.dir}.`);
    });

  backup
    .command("ls")
    .description("list the backups")
    .action(async (_options, command: Command) => {
      const all = (await import("../install/backups")).listBackups(findPaths());
      const rows = all.map(({ id, at, version, reason }) => [id, timeInWords(at), version, reason]);
      print(command, all, () =>
        all.length > 0
          ? table([["ID", "TAKEN", "VERSION", "FOR"], ...rows])
          : "There is no backup. `muster backup` makes one.",
      );
    });

  backup
    .command("restore")
    .description("put the store and the config back as they were")
    .argument("<id>", "or `latest`")
    .option(...dryRunOption)
    .action(restore);

  program
    .command("self-check", { hidden: true })
    .argument("<copy>")
    .action(async (copy: string, _options, command: Command) =>
      print(
        command,
        (await import("../install/self-check")).selfCheck(findPaths(), copy),
        () => "It can open the store and the config.",
      ),
    );
}
