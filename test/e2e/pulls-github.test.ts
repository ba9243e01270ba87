import { expect, test } from "bun:test";
import { addClerk, committing, heard } from "../support/clerk";
import { startFakeGithub } from "../support/fake-github";
import { until, World } from "../support/world";

test("on GitHub, a repair waits for the log and carries its tail, a limit is waited out, and only a merge that is on the base archives", async () => {
  await using github = startFakeGithub();
  await using world = new World({ env: { MUSTER_GITHUB_ENTERPRISE_TOKEN: github.token } });
  addClerk(world);
  world.amend("pull_poll_seconds = 1");
  const remote = world.path("remote.git");
  world.git("clone", "-q", "--bare", ".", remote);
  world.git("remote", "add", "origin", remote);
  const { pulls } = github.repo("owner/shop");
  let hasLogs = false;
  github.intercept = ({ path }) => {
    if (path.endsWith("/logs") && !hasLogs) return new Response("", { status: 502 });
    for (const pull of pulls) {
      const pushed = world.git("-C", remote, "rev-parse", pull.branch);
      if (pushed !== pull.headSha) Object.assign(pull, { headSha: pushed, checks: [] });
    }
  };
  const settings = {
    forge_url: github.url,
    project: "owner/shop",
    forge: "github",
    auto_merge: "on",
    merge_method: "squash",
  };
  for (const [key, value] of Object.entries(settings)) await world.muster("repo", "set", key, value);
  const row = (isIt) =>
    until(
      async () => (await world.muster("pr", "ls")).find(isIt),
      () => world.run(["pr"]).then(JSON.stringify),
    );

  world.write("on-repair", `${committing("work")}; muster pr ready`);
  await world.muster("task", `do: env > ~/variables; ${committing("work")}`, "--name", "a");
  await row(({ isDraft }) => isDraft);
  const [pull] = pulls;
  pull.checks = [
    {
      name: "tests",
      state: "FAILURE",
      log: `the first line\n${"a passing test\n".repeat(5000)}expected 302, got 500\n`,
    },
  ];
  await row(({ note }) => note.includes("waits for a log"));
  hasLogs = true;
  await row(({ isReady, isDraft }) => isReady && !isDraft);
  expect(heard(world)[1]).toMatch(/The end of its log:\n[\s\S]{1000,6100}expected 302, got 500\n<\/untrusted/);

  github.throttle(3, "secondary");
  await row(({ isStale, note }) => isStale && note.includes("too many requests"));
  const asked = github.requests.length;
  pull.checks = [{ name: "tests", state: "SUCCESS" }];
  await world.muster("pr", "ls", "--refresh");
  expect(github.requests).toHaveLength(asked);

  const { id } = await world.entry(/the merge is not on main/);
  expect([pull.state, pull.mergeMethod, await world.muster("trash")]).toEqual(["MERGED", "squash", []]);
  pull.mergeCommit = world.git("-C", remote, "commit-tree", "-p", "main", "-m", "Squashed", "a^{tree}");
  world.git("-C", remote, "update-ref", "refs/heads/main", pull.mergeCommit);
  await world.muster("answer", id, "retry");
  expect(await world.muster("trash")).toMatchObject([{ name: "a" }]);
  expect(
    [world.file("variables"), (await world.run(["logs"])).stdout, JSON.stringify(await world.events())].join(),
  ).not.toContain(github.token);
});
