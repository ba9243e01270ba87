import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { connect } from "../client/connect";
import { settingInWords, shortPath } from "../client/wording";
import { MusterError } from "../common/errors";
import { harmless, oneLine } from "../common/text";
import { expandHome } from "../config/paths";
import { write } from "../host/output";
import { dryRunOption } from "./options";
import { print, table, wantsJson } from "./output";
import { requireConsent } from "./questions";

type Options = { dryRun?: boolean };

/** A repository by its name or its folder; with neither, the one that this is run in. */
export function repoWish(typed: string | undefined) {
  if (typed === "")
    throw new MusterError("The repository is empty. Give its name or folder, or leave it out.", "usage");
  return { name: typed, dir: resolve(expandHome(typed ?? ".")) };
}

const repos = async () => (await connect()).api.repos;
const forgeOf = ({ forge, forge_url, project }: Record<"forge" | "forge_url" | "project", string>) =>
  forge === "none" ? "no forge" : `${forge_url}/${project}`;

const addedWith = {
  forge: "github or gitea; needed for any host but github.com",
  "forge-url": "the forge's web address, if the remote does not give it",
  base: "the branch that work starts from",
  setup: "a command to run in each new worktree",
  copy: "ignored files to copy into each new worktree, with commas between",
};

async function add(
  dir: string | undefined,
  { dryRun, ...options }: Options & Record<string, unknown>,
  command: Command,
) {
  const given = Object.keys(addedWith).flatMap((key) => {
    const value = options[key.replace("-u", "U")];
    return typeof value === "string" ? [[key, value]] : [];
  });
  const wish = repoWish(dir);
  // Another repository may already have this folder's name.
  const named = existsSync(wish.dir) ? { dir: wish.dir } : wish;
  const repo = await (await repos()).set({ repo: named, settings: Object.fromEntries(given), dryRun });
  const advice =
    repo.forge === "none" ? ` For pull requests, run \`muster repo set ${repo.name} forge github\`, or gitea.` : "";
  print(
    command,
    repo,
    () => `${dryRun ? "Would add" : "Added"} ${repo.name}, on ${repo.base}, with ${forgeOf(repo)}.${advice}`,
  );
}

async function set(words: string[], { dryRun }: Options, command: Command): Promise<void> {
  if (words.length < 2 || words.length > 3)
    throw new MusterError(
      'Give a setting and its value, in quotes if it has spaces. "" puts it back to its default.',
      "usage",
    );
  const [key = "", value = ""] = words.slice(-2);
  const repo = await (await repos()).set({ repo: repoWish(words.at(-3)), settings: { [key]: value }, dryRun });
  const name = key.toLowerCase().replaceAll("-", "_") as keyof typeof repo;
  print(
    command,
    repo,
    () => `${dryRun ? "Would set" : "Set"} ${name} of ${repo.name} to ${settingInWords(repo[name])}.`,
  );
}

async function show(name: string | undefined, _options: Options, command: Command): Promise<void> {
  const api = await repos();
  const [repo, settings] = await Promise.all([api.show({ repo: repoWish(name) }), api.settings()]);
  const rows = settings.map(({ key, description }) => [key, oneLine(settingInWords(repo[key]), 45), description]);
  const script =
    repo.script && !repo.script.isAllowed ? "\n\nIts setup script is not allowed. `muster repo allow` shows it." : "";
  print(command, repo, () => `${repo.name}, in ${shortPath(repo.dir)}\n\n${table(rows)}${script}`);
}

async function allow(name: string | undefined, { dryRun }: Options, command: Command): Promise<void> {
  const [api, repo] = [await repos(), repoWish(name)];
  const { script, name: own } = await api.show({ repo });
  if (!script)
    throw new MusterError(`${own} has no setup script. Add .muster/setup to it, or use \`muster repo set setup\`.`);
  if (!wantsJson(command)) write(`${harmless(script.text)}\n`);
  if (!dryRun) await requireConsent(command, `Run this as you, in each new worktree of ${own}?`);
  await api.allow({ repo, hash: script.hash, dryRun });
  print(command, script, () => `${dryRun ? "Would allow" : "Allowed"} it. If it changes, you are asked again.`);
}

export function addRepoCommands(program: Command): void {
  const group = program.command("repo").description("the repositories that tasks run in, and their settings");
  const onRepo = (name: string, description: string) =>
    group.command(name).description(description).argument("[repo]", "its name or folder (default: here)");

  group
    .command("ls", { isDefault: true })
    .description("list them")
    .action(async (_options, command: Command) => {
      const all = await (await repos()).list();
      const rows = all.map((repo) => [
        repo.name,
        oneLine(shortPath(repo.dir)),
        repo.base,
        forgeOf(repo),
        settingInWords(repo.auto_merge),
      ]);
      print(command, all, () =>
        rows.length > 0
          ? table([["NAME", "FOLDER", "BASE", "FORGE", "AUTO-MERGE"], ...rows])
          : "No repositories yet. Add one with `muster repo add`.",
      );
    });

  const adding = onRepo("add", "add one, so that its pull requests are followed and its worktrees are set up");
  for (const [key, description] of Object.entries(addedWith)) adding.option(`--${key} <value>`, description);
  adding.option(...dryRunOption).action(add);

  onRepo("show", "print its settings, and what each means").action(show);

  group
    .command("set")
    .description("change one of its settings")
    .usage("[repo] <key> <value>")
    .argument("<words...>")
    .option(...dryRunOption)
    .action(set);

  onRepo("allow", "show its setup script, and consent to it as it is now")
    .option(...dryRunOption)
    .action(allow);

  onRepo("rm", "forget it and its settings; no file is touched")
    .option(...dryRunOption)
    .action(async (name: string | undefined, { dryRun }: Options, command: Command) => {
      const repo = await (await repos()).remove({ repo: repoWish(name), dryRun });
      print(
        command,
        repo,
        () => `${dryRun ? "Would forget" : "Forgot"} ${repo.name}. Its sessions and worktrees stay.`,
      );
    });

  group
    .command("strays")
    .description("list worktrees that belong to no row, with their sizes; none is deleted")
    .action(async (_options, command: Command) => {
      const strays = await (await connect()).api.trash.strays();
      const rows = strays.map(({ path, branch, bytes }) => [
        oneLine(shortPath(path), 500),
        branch ?? "",
        `${(bytes / 2 ** 20).toFixed(1)} MB`,
      ]);
      const advice = "`muster adopt` gives them rows, and `git worktree remove` deletes one.";
      print(command, strays, () =>
        rows.length > 0
          ? `${table([["FOLDER", "BRANCH", "SIZE"], ...rows])}\n\n${advice}`
          : "There are no stray worktrees.",
      );
    });
}
