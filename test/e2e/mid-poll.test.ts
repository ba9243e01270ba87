// What the user does between a poll's look at a task and its action.
import { expect, test } from "bun:test";
import { TaskBranch } from "../../src/pulls/branch";
import { Landing } from "../../src/pulls/landing";
import { World } from "../support/world";

test.each([
  ["a commit", ["commit", "--allow-empty", "-qm", "Late"]],
  ["a switch of branch", ["checkout", "-qb", "other"]],
])("%s is not undone by following a branch that was rewritten", async (_, meanwhile) => {
  await using world = new World();
  const base = { branch: "main", commit: world.git("rev-parse", "HEAD") };
  world.git("init", "-q", "--bare", world.path("origin.git"));
  world.git("remote", "add", "origin", world.path("origin.git"));
  world.git("checkout", "-qb", "task");
  world.git("commit", "--allow-empty", "-qm", "Work");
  const head = world.git("rev-parse", "HEAD");
  const rewritten = world.git("commit-tree", "HEAD^{tree}", "-p", base.commit, "-m", "Rewritten");
  world.git("push", "-q", "origin", `${rewritten}:refs/heads/task`);
  const repo = { dir: world.repo, gitDir: world.path("repo/.git"), settings: { remote: "origin", base: "main" } };
  const branch = new TaskBranch({ repo, dir: world.repo, branch: "task", head, base }, world.env);

  world.git(...meanwhile);
  const own = world.git("rev-parse", "HEAD");
  expect([await branch.level(head), world.git("rev-parse", "HEAD")]).toEqual(["moved", own]);
});

test.each([true, false])("a merge goes by auto_merge as it is at the last moment: %p", async (isStillOn) => {
  await using world = new World();
  const [sha, merged] = [world.git("rev-parse", "HEAD"), []];
  const repoWith = (auto_merge) => ({ gitDir: "repo", settings: { base: "main", auto_merge } });
  const repos = new Map([["repo", repoWith(true)]]);
  const landing = new Landing({
    repos,
    // Asked for during the last look at the workspace.
    login: { get: async () => repos.set("repo", repoWith(isStillOn)) && world.env },
    sessions: { all: () => [] },
    config: { current: () => ({ pull_poll_seconds: 60 }) },
    works: { update() {} },
    forges: { of: () => ({ merge: async ({ number }) => merged.push(number) }) },
  });
  const pull = { number: 1, state: "open", headSha: sha, base: "main", reviews: [], mergeable: "yes" };
  const subject = { work: { task: { base: "main" }, readySha: sha }, checkout: { path: world.repo, head: sha } };
  await landing.land({ ...subject, repo: repoWith(true) }, { ...pull, checks: [{ state: "passed" }] }, 60_000);
  expect(merged).toEqual(isStillOn ? [1] : []);
});
