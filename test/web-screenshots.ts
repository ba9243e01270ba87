// Photographs every view of the web console, at both sizes: `npm run screenshots`. The docs show three.
import { join } from "node:path";
import { launchBrowser, openConsole, sizes } from "./support/browser";
import { startDemo } from "./support/demo-world";
import { startFakeGithub } from "./support/fake-github";
import { startFakeSlack } from "./support/fake-slack";
import { addConversation } from "./support/transcripts";
import { projectRoot } from "./support/world";

const inDocs = ["desktop-terminal", "phone-inbox", "phone-changes"];

await using slack = startFakeSlack();
await using github = startFakeGithub();
await using browser = await launchBrowser();
await using world = await startDemo(async (world) => {
  Object.assign(world.env, slack.env, { MUSTER_GITHUB_ENTERPRISE_TOKEN: github.token });
  await world.muster("config", "set", "theme", "tokyonight");
  await world.muster("skills", "remove");
});
const { id, branch, dir } = await world.reach("fix-login", "waiting");
world.git("-C", dir, "commit", "-qam", "Keep the wanted page through login");
const checks = Object.entries({ lint: "SUCCESS", tests: "FAILURE" }).map(([name, state]) => ({ name, state }));
github.addPull("owner/shop", {
  title: "Fix the login redirect",
  branch,
  headSha: world.git("rev-parse", branch),
  checks,
});
for (const setting of Object.entries({ forge_url: github.url, project: "owner/shop", forge: "github" }))
  await world.muster("repo", "set", ...setting);
await world.muster("pr", "ls", "--refresh");
const { channel, ts } = slack.mention("will the login fix go out today?");
await world.muster("ledger", "sync");
await world.muster("propose", "slack", `mention:${channel}/${ts}`, "Yes. It is in review now.");
await world.muster(
  "ledger",
  "add",
  "task",
  "Rotate the staging keys",
  "--key",
  "keys",
  "--text",
  "They expire on Friday.",
);
await world.muster(
  "job",
  "add",
  "nightly",
  "Update the changelog from yesterday's merges.",
  "--cron",
  "0 7 * * mon-fri",
);
await world.shell("old-idea", "--worktree");
await world.muster("archive", "old-idea");
for (let day = 1; day < 26; day++) {
  const prompts = Array.from({ length: 5 + ((day * 7) % 11) }, (_, step) => `Step ${step} of the login rewrite`);
  const usage = { cache_read_input_tokens: 90_000, output_tokens: 20_000 };
  addConversation(world, prompts, { at: Date.now() - day * 86_400_000, model: "claude-sonnet-4-5", usage });
}
await world.muster("kg", "add", "service/shop", "deploys-on", "Tuesdays and Thursdays", "--source", "the runbook");
await world.muster(
  "kg",
  "add",
  "shop",
  "owner",
  "the payments team",
  "--authority",
  "stakeholder",
  "--source",
  "Slack",
);

const views = {
  ...Object.fromEntries(
    ["inbox", "sessions", "today", "ledger", "jobs", "health", "fleet", "settings", "pair"].map((name) => [
      name,
      `/${name}`,
    ]),
  ),
  ...Object.fromEntries(["conversation", "changes", "progress"].map((tab) => [tab, `/sessions/${id}/${tab}`])),
  ...Object.fromEntries(["learning", "knowledge"].map((tab) => [tab, `/insight/${tab}`])),
  impact: "/insight",
  search: "/insight/search?q=login",
  terminal: `/sessions/${id}`,
  new: "/sessions/new",
  "new-job": "/jobs/new",
  item: "/ledger/task:keys",
};
for (const [size, colorScheme] of [
  ["desktop", "dark"],
  ["phone", "light"],
]) {
  const page = await openConsole(browser, world, { ...sizes[size], colorScheme }, "--name", size);
  for (const [name, path] of Object.entries(views)) {
    await page.goto(path);
    await Bun.sleep(path.startsWith("/insight") ? 1500 : 700);
    const image = await page.screenshot({ path: join(projectRoot, `.cache/screenshots/${size}-${name}.png`) });
    if (inDocs.includes(`${size}-${name}`))
      await Bun.write(join(projectRoot, `docs/images/${size}-${name}.png`), image);
  }
}
console.log("Wrote docs/images, and every view in .cache/screenshots.");
