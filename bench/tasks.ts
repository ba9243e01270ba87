// Tasks, pull requests, the trash and transcripts, each through the built executable.
import { appendFileSync } from "node:fs";
import { addClerk } from "../test/support/clerk";
import { startFakeGithub } from "../test/support/fake-github";
import { until, World } from "../test/support/world";
import { processes, withApi } from "./crew";
import { plainHome } from "./home";
import { cpuPercent, median, repeat, residentMb, timed } from "./measure";
import { pollCost } from "./pulls";
import { heading, row } from "./report";

const pullCount = 200;
const pointLimit = 5000 / 5;

async function measurePulls(): Promise<void> {
  for (const { measure, pointsPerHour, requests } of await pollCost())
    row(`${measure} (${requests} requests a poll)`, pointsPerHour, " points/h", pointLimit, "20% of GitHub's limit");

  await using github = startFakeGithub();
  await using world = new World({ env: { MUSTER_GITHUB_ENTERPRISE_TOKEN: github.token } });
  await withApi(world, async (api) => {
    for (let number = 0; number < pullCount; number++) {
      const place = { dir: world.repo, worktree: true };
      const { session } = await api.sessions.create({
        name: `pull-${number}`,
        agent: "shell",
        args: ["sleep", "999"],
        place,
      });
      const checks = Array.from({ length: 10 }, (_, job) => ({ name: `job ${job}`, state: "SUCCESS" }));
      github.addPull("owner/shop", { branch: session.branch, headSha: world.git("rev-parse", "HEAD"), checks });
    }
    const settings = { forge_url: github.url, project: "owner/shop", forge: "github" };
    await api.repos.set({ repo: { dir: world.repo }, settings });
    await until(async () => (await api.pulls.list({})).filter(({ note }) => note).length === pullCount);
  });
  const { daemon } = await processes(world);
  const before = github.points;
  const poll = await cpuPercent({ daemon }, () =>
    Promise.all([world.muster("pr", "ls", "--refresh"), Bun.sleep(10_000)]),
  );
  row("The same for 200 rows of a running daemon", (github.points - before) * 60, " points/h", pointLimit, "the same");
  row("Daemon CPU for those polls", poll.daemon / 6, "%");
  row("Daemon memory meanwhile", residentMb(daemon.slice(0, 1)), " MB");
  row("`muster pr ls` with 200", median(await repeat(20, () => timed(() => world.run(["pr", "ls"])))), " ms");
}

async function measureWorktrees(fileCount: number): Promise<void> {
  await using world = new World();
  addClerk(world);
  for (let file = 0; file < fileCount; file++)
    world.write(`repo/src/${file % 100}/${file}.txt`, `${file} a line of source\n`.repeat(100));
  world.git("add", ".");
  world.git("commit", "-qm", "Files");
  world.git("clone", "-q", "--bare", ".", world.path("remote.git"));
  world.git("remote", "add", "origin", world.path("remote.git"));
  await world.muster("repo", "add");
  const each = async (args: (round: number) => string[]) =>
    median(await repeat(3, (round) => timed(() => world.muster(...args(round)))));
  const files = `${fileCount.toLocaleString("en")} files`;
  const bare = median(
    await repeat(3, (round) => timed(() => world.git("worktree", "add", "-q", world.path(`bare-${round}`)))),
  );
  row(
    `\`muster task\`, ${files}`,
    await each((round) => ["task", "look", "--name", `t${round}`]),
    " ms",
    undefined,
    `\`git worktree add\` takes ${bare.toFixed(0)} ms`,
  );
  row(`\`muster archive\`, ${files}`, await each((round) => ["archive", `t${round}`]), " ms");
  row(`\`muster restore\`, ${files}`, await each((round) => ["restore", `t${round}`]), " ms");
}

/** Only its end says how a conversation stands, so the rest is never read. */
async function measureTranscript(): Promise<void> {
  await using world = plainHome();
  const { conversationId } = await world.muster("new", "a");
  await world.muster("daemon", "stop");
  const message = { content: [{ type: "text", text: "an answer ".repeat(100) }], usage: { input_tokens: 1234 } };
  const megabyte = `${JSON.stringify({ type: "assistant", message })}\n`.repeat(950);
  const file = world.write(`.claude/projects/any/${conversationId}.jsonl`, "");
  for (let size = 0; size < 1024; size++) appendFileSync(file, megabyte);
  row(
    "Daemon start until a 1 GB transcript's context size shows",
    await timed(() => until(async () => (await world.session("a")).contextTokens)),
    " ms",
    5120,
    "200 MB/s",
  );
  row("Daemon memory after that", residentMb((await processes(world)).daemon.slice(0, 1)), " MB", 100);
}

export async function measureTasks(): Promise<void> {
  heading("Tasks and transcripts");
  await measurePulls();
  for (const fileCount of [100, 20_000]) await measureWorktrees(fileCount);
  await measureTranscript();
}
