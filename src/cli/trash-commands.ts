import { type Command, InvalidArgumentError } from "commander";
import { connect } from "../client/connect";
import { describeArchived, describeRestored, purgeQuestion, shortPath, timeInWords } from "../client/wording";
import { MusterError } from "../common/errors";
import { oneLine, plural } from "../common/text";
import { dryRunOption } from "./options";
import { print, table } from "./output";
import { requireConsent } from "./questions";

type Options = { dryRun?: boolean; all?: boolean; olderThan?: number };

const trash = async () => (await connect()).api.trash;

export function days(value: string): number {
  if (!/^\d{1,5}d?$/i.test(value)) throw new InvalidArgumentError("Give a number of days.");
  return Number.parseInt(value, 10);
}

async function purge(names: string[], { all, olderThan, dryRun }: Options, command: Command): Promise<void> {
  if (names.length > 0 === Boolean(all || olderThan !== undefined))
    throw new MusterError("Give either names from `muster trash`, or --all or --older-than.", "usage");
  const api = await trash();
  const isOld = ({ archivedAt }: { archivedAt: string }) =>
    Date.now() - Date.parse(archivedAt) >= (olderThan ?? 0) * 86_400_000;
  const going =
    names.length > 0
      ? await Promise.all(names.map((session) => api.find({ session })))
      : (await api.list()).filter(isOld);
  if (going.length > 0 && !dryRun) {
    await requireConsent(command, purgeQuestion(going));
    await api.purge({ ids: [...new Set(going.map(({ id }) => id))] });
  }
  const listing = going.length > 0 ? `: ${oneLine(going.map(({ name }) => name).join(", "), 1000)}. Branches stay` : "";
  print(command, going, () => `${dryRun ? "Would purge" : "Purged"} ${plural(going.length, "workspace")}${listing}.`);
}

export function addTrashCommands(program: Command): void {
  program
    .command("archive")
    .description("move a session's workspace, with its tabs and unsaved work, to the trash")
    .argument("<name>")
    .option(...dryRunOption)
    .action(async (session: string, { dryRun }: Options, command: Command) => {
      const archived = await (await trash()).archive({ session, dryRun });
      print(command, archived, () => describeArchived(archived, !dryRun));
    });

  program
    .command("restore")
    .description("bring a workspace back from the trash, with its files and conversations")
    .argument("<name>", "a session's name, or an id from `muster trash`")
    .option(...dryRunOption)
    .action(async (session: string, { dryRun }: Options, command: Command) => {
      const restored = await (await trash()).restore({ session, dryRun });
      print(command, restored, () => describeRestored(restored, !dryRun));
    });

  program
    .command("trash")
    .description("list the archived workspaces")
    .command("ls", { isDefault: true })
    .description("list them")
    .action(async (_options, command: Command) => {
      const all = await (await trash()).list();
      const rows = all.map(({ id, sessions, branch, dir, archivedAt, unsavedCount, keptBecause }) => [
        id,
        oneLine(sessions.join(", "), 60),
        branch ?? oneLine(shortPath(dir)),
        timeInWords(archivedAt),
        keptBecause ? "its worktree is still in place" : unsavedCount > 0 ? plural(unsavedCount, "unsaved file") : "",
      ]);
      print(command, all, () =>
        rows.length > 0 ? table([["ID", "SESSIONS", "WHERE", "ARCHIVED", "HOLDS"], ...rows]) : "The trash is empty.",
      );
    });

  program
    .command("purge")
    .description("delete archived workspaces for good, with their unsaved work; branches stay")
    .argument("[names...]")
    .option("--all", "empty the trash")
    .option("--older-than <days>", "those archived at least this long ago", days)
    .option(...dryRunOption)
    .action(purge);
}
