// Every command and view, on a nearly empty home and on one ten times a heavy user's.
import { writeFileSync } from "node:fs";
import { launchBrowser } from "../../test/support/browser";
import { buildReleases } from "../../test/support/releases";
import { claudeRecords, transcriptName } from "../../test/support/transcripts";
import { until } from "../../test/support/world";
import { addAgents } from "../crew";
import { fillTranscripts } from "../history";
import { fullHome } from "../home";
import { fillLedger } from "../ledger";
import { figure, heading } from "../report";
import { hookCall } from "../status-delay";
import { timeCommands, untimed } from "./commands";
import { timeOccasions } from "./occasions";
import { timeConsoleViews, timeTerminalViews } from "./views";

function addFiles(world, count: number): void {
  for (let file = 0; file < count; file++)
    world.write(`repo/src/${file % 500}/${file}.txt`, `line ${file}\n`.repeat(20));
  world.write("repo/.muster/setup", "#!/bin/sh\n", 0o755);
  world.git("add", ".");
  world.git("commit", "-qm", "Files", "--allow-empty");
}

/** One of each thing, for the views to show. Returns what the commands refer to. */
async function furnish(world) {
  await world.muster("repo", "allow", "--yes");
  await world.shell("first");
  const { branch, dir } = await world.shell("linked", "--worktree");
  writeFileSync(`${dir}/README.md`, "Changed\n");
  world.git("-C", dir, "commit", "-qam", "Change");
  world.git("-C", dir, "push", "-q", "origin", branch);
  const { number } = world.github.addPull("owner/shop", { branch, headSha: world.git("rev-parse", branch) });
  world.linear.addIssue("A ticket");
  world.write("other/config.toml", 'theme = "nord"\n');
  world.github.addIssue("owner/shop", { title: "Ѧissue" });
  await until(async () => (await world.muster("pr", "ls", "--refresh")).some((row) => row.number));
  await world.muster("ledger", "sync");
  await world.muster("propose", "command", "make deploy");
  await world.muster("ledger", "add", "task", "Ѧitem", "--key", "first");
  world.write("repo/Ѧchange", "Ѧchange\n");
  const { conversationId: id } = await world.muster("new", "talker");
  const hook = await hookCall(world, "talker");
  await hook("UserPromptSubmit", { session_id: id, prompt: "Ѧsaid Ѧend" }).then(() => hook("Stop"));
  const { prompt, reply } = claudeRecords(id, world.repo);
  const answer = reply(Date.now(), { type: "text", text: "Done" }, { model: "claude-sonnet-4-5" });
  world.write(transcriptName(id, world.repo), prompt(Date.now(), "Ѧsaid Ѧend") + answer);
  return { $pull: `${world.github.url}/owner/shop/pull/${number}` };
}

async function furnishedHome(isHeavy: boolean) {
  const world = await fullHome((world) => addFiles(world, isHeavy ? 50_000 : 0));
  const known = await furnish(world);
  if (isHeavy) {
    await world.muster("daemon", "stop");
    fillLedger(world);
    fillTranscripts(world, 300);
    await addAgents(world, "quiet", 997);
  }
  await world.muster("impact");
  return { world, known };
}

async function tour(isHeavy: boolean, releasesUrl: string) {
  await using browser = await launchBrowser();
  const home = await furnishedHome(isHeavy);
  await using world = home.world;
  const everyday = await timeCommands(world, home.known);
  const views = {
    "Terminal UI": await timeTerminalViews(world),
    "Web console": await timeConsoleViews(world, browser),
  };
  const commands = new Map([...everyday, ...(await timeOccasions(world, releasesUrl))]);
  const missing = await untimed(commands);
  if (missing.length > 0) throw new Error(`Add these to the story: ${missing.join(", ")}.`);
  return { Command: commands, ...views };
}

export async function measureTour(): Promise<void> {
  const releases = await buildReleases();
  using _ = { [Symbol.dispose]: releases.remove };
  const [empty, heavy] = [await tour(false, releases.url), await tour(true, releases.url)];
  for (const [title, times] of Object.entries(heavy)) {
    heading(`${title}, slowest first`, ["Empty, ms", "Heavy, ms"]);
    for (const [name, ms] of [...times].sort((a, b) => b[1] - a[1]))
      console.log(`| ${name} | ${figure(empty[title].get(name))} | ${figure(ms)} |`);
  }
}
