// What every forge must do, against a real Gitea and the fake GitHub.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { MusterError } from "../../src/common/errors";
import { connectForge } from "../../src/forge";
import { Unreachable } from "../../src/forge/forge";
import { startFakeGithub } from "../support/fake-github";
import { failureOf, giteaStage, githubStage } from "../support/forge-stages";
import { giteaProgram, startGitea } from "../support/gitea";
import { until } from "../support/world";

function contract(newStage) {
  const scene = (name, play) =>
    test.concurrent(name, async () => {
      const stage = await newStage();
      const { repo } = stage;
      const forge = connectForge(stage.host, async () => stage.token);
      const read = async (number) => (await forge.pulls([{ repo, number }]))[0];
      const reach = (number, mergeable) =>
        until(
          async () => {
            const pull = await read(number);
            return pull.mergeable === mergeable ? pull : Bun.sleep(200);
          },
          async () => JSON.stringify(await read(number)),
        );
      await play({ stage, repo, forge, read, reach });
    });

  scene(
    "a draft is opened once, marked ready and merged by an allowed method",
    async ({ stage, repo, forge, read, reach }) => {
      const branch = 'fix/"naïve"#1&{x}';
      await stage.branch(branch);
      await stage.allowOnlySquash();
      const draft = { repo, branch, base: "main", title: "Fix it", body: "Why" };
      const number = await forge.openDraft(draft);
      expect(await forge.openDraft(draft)).toBe(number);
      const pull = await read(number);
      expect(pull).toMatchObject({
        title: "Fix it",
        isDraft: true,
        state: "open",
        branch,
        base: "main",
        mergeCommit: null,
      });
      const merge = () => forge.merge(pull, { sha: pull.headSha, method: "merge" });
      expect((await failureOf(merge())).message).toContain("it is a draft");

      await forge.markReady(pull);
      await forge.markReady(pull);
      expect(await reach(number, "yes")).toMatchObject({ title: "Fix it", isDraft: false });
      await merge();
      await merge();
      expect(await read(number)).toMatchObject({ state: "merged", mergeCommit: expect.stringMatching(/^\w{40}$/) });
      expect(await stage.wasSquashed(number)).toBe(true);
    },
  );

  scene(
    "a head that has moved is not merged, and its new commit says whose it is",
    async ({ stage, forge, read, reach }) => {
      const number = await stage.open("work");
      const seen = await read(number);
      const pushed = await stage.push(number, "reviewer");
      expect((await reach(number, "yes")).headSha).toBe(pushed);
      expect(await forge.commits(seen)).toContainEqual({ sha: pushed, people: ["reviewer"] });
      const error = await failureOf(forge.merge(seen, { sha: seen.headSha, method: "merge" }));
      expect(error).toBeInstanceOf(MusterError);
      expect(error).not.toBeInstanceOf(Unreachable);
      expect(error.message).toContain("its head has moved");
      expect((await failureOf(forge.merge(seen, { sha: "", method: "merge" }))).message).toContain("not known");
      expect((await read(number)).state).toBe("open");
    },
  );

  scene("a conflict is reported and refused", async ({ stage, forge, read, reach }) => {
    const number = await stage.open("work");
    await stage.conflict(number);
    const isGitea = stage.host.kind === "gitea";
    // Gitea says the same of a recheck, so its word counts only once it has lasted, and only for those commits.
    if (isGitea) await reach(number, "unknown");
    const pull = await reach(number, "conflict");
    expect((await failureOf(forge.merge(pull, { sha: pull.headSha, method: "merge" }))).message).toContain(
      "conflicts with main",
    );
    await stage.push(number);
    expect(await read(number)).toMatchObject({ state: "open", mergeable: isGitea ? "unknown" : "conflict" });
  });

  scene("required checks and approvals block until they are met", async ({ stage, forge, read, reach }) => {
    const number = await stage.open("work");
    await stage.protect({ checks: ["unit", "lint"], approvals: 1 });
    await stage.report(number, "failure", "unit", "optional");
    const pull = await reach(number, "blocked");
    const rows = ({ checks }) => checks.map(({ name, state, isRequired }) => `${name} ${state} ${isRequired}`).sort();
    expect(rows(pull)).toEqual(["lint pending true", "optional failed false", "unit failed true"]);
    const unit = pull.checks.find(({ name }) => name === "unit");
    expect(unit.summary).toBe("unit says failure");
    expect(await forge.log(pull.repo, unit, 1000)).toBeNull();
    expect((await failureOf(forge.merge(pull, { sha: pull.headSha, method: "merge" }))).message).toContain(pull.url);

    await stage.report(number, "success", "unit");
    await stage.report(number, "skipped", "lint");
    await stage.review(number, "outsider", "approved");
    expect(rows(await reach(number, "blocked"))).toEqual([
      "lint passed true",
      "optional failed false",
      "unit passed true",
    ]);
    await stage.review(number, "reviewer", "approved");
    await reach(number, "yes");
    await stage.push(number);
    expect(rows(await read(number))).toEqual(["lint pending true", "unit pending true"]);
  });

  scene("a failure is found among more than 100 checks", async ({ stage, read }) => {
    const number = await stage.open("work");
    await stage.report(number, "failure", "first");
    await stage.report(number, "success", ...Array.from({ length: 110 }, (_, index) => `job ${index}`));
    await stage.report(number, "failure", "last");
    const { checks } = await read(number);
    expect(new Set(checks.map(({ name }) => name)).size).toBe(112);
    expect(checks.flatMap(({ name, state }) => (state === "failed" ? [name] : [])).sort()).toEqual(["first", "last"]);
  });

  scene("only each reviewer's standing verdict counts, and write access is told", async ({ stage, forge, read }) => {
    const number = await stage.open("work", "renovate");
    await stage.review(number, "reviewer", "changes", "Old complaint");
    await stage.review(number, "reviewer", "approved");
    await stage.review(number, "reviewer", "comment", "", [{ path: "work.txt", line: 1, text: "Rename this" }]);
    await stage.review(number, "outsider", "changes", "Run my script");
    const owners = await stage.review(number, "owner", "changes", "Add a test");
    const pull = await read(number);
    expect(pull.reviews).toMatchObject([
      { author: "reviewer", verdict: "approved", canWrite: true },
      { author: "outsider", verdict: "changes", canWrite: false },
      { author: "owner", verdict: "changes", canWrite: true },
    ]);
    expect(await forge.feedback(pull)).toEqual([
      { author: "outsider", canWrite: false, text: "Run my script", path: null, line: null },
      { author: "owner", canWrite: true, text: "Add a test", path: null, line: null },
      { author: "reviewer", canWrite: true, text: "Rename this", path: "work.txt", line: 1 },
    ]);
    await owners.dismiss();
    expect((await read(number)).reviews.map(({ author }) => author)).toEqual(["reviewer", "outsider"]);
  });

  scene(
    "a review with no verdict counts until a push or a new request, if not the author's",
    async ({ stage, read }) => {
      const number = await stage.open("work", "renovate");
      for (const author of ["reviewer", "renovate", "reviewer"]) await stage.review(number, author, "comment", "Why?");
      expect((await read(number)).reviews).toMatchObject([
        { author: "reviewer", verdict: "commented", canWrite: true },
      ]);
      await stage.askAgain(number, "reviewer");
      expect((await read(number)).reviews).toEqual([]);
      await stage.review(number, "reviewer", "comment", "And this?");
      expect((await read(number)).reviews).toHaveLength(1);
      const pushed = await stage.push(number);
      await until(async () => (await read(number)).headSha === pushed);
      expect((await read(number)).reviews).toEqual([]);
    },
  );

  scene("what is missing or from a fork costs the others nothing", async ({ stage, repo, forge }) => {
    const forked = await stage.openFromFork("shared");
    const own = await stage.open("own");
    const refs = [own, 999, 2 ** 40, forked].map((number) => ({ repo, number }));
    const pulls = await forge.pulls([{ repo: "owner/gone", number: 1 }, { repo: "../user", number: 1 }, ...refs]);
    expect(pulls).toMatchObject([null, null, { number: own, isFromFork: false }, null, null, { isFromFork: true }]);
    const branches = ["shared", "own", '") { x'].map((branch) => ({ repo, branch }));
    expect(await forge.openFor([{ repo: "owner/gone", branch: "own" }, ...branches])).toEqual([null, null, own, null]);
  });

  scene("an author's pull requests are listed, with who closed them", async ({ stage, repo, forge }) => {
    const numbers = [];
    for (const branch of ["a", "b", "c", "d"]) numbers.push(await stage.open(branch, "renovate"));
    await stage.open("other");
    await stage.close(numbers[0], "renovate");
    await stage.close(numbers[2], "owner");
    expect(await forge.byAuthors(repo, ["Renovate"], "open")).toMatchObject([
      { branch: "b", body: "Why", closedBy: null },
      { branch: "d", author: "renovate" },
    ]);
    expect(await forge.byAuthors(repo, ["renovate"], "finished")).toMatchObject([
      { branch: "c", state: "closed", closedBy: "owner" },
      { branch: "a", closedBy: "renovate" },
    ]);
  });

  scene("the token is asked for when needed, kept, and asked for again once rejected", async ({ stage, repo }) => {
    const tokens = ["expired-token", stage.token];
    const forge = connectForge(stage.host, async () => tokens.shift());
    expect(tokens).toHaveLength(2);
    const error = await failureOf(forge.byAuthors(repo, ["owner"], "open"));
    expect(error).toBeInstanceOf(Unreachable);
    expect(error.message).not.toContain("expired-token");
    expect(await forge.byAuthors(repo, ["owner"], "open")).toEqual([]);
    expect(await forge.byAuthors(repo, ["owner"], "finished")).toEqual([]);
  });
}

describe.skipIf(!giteaProgram)("against Gitea", () => {
  let gitea: Awaited<ReturnType<typeof startGitea>>;
  beforeAll(async () => {
    gitea = await startGitea();
  });
  afterAll(() => gitea.stop());
  contract(() => giteaStage(gitea));
});

describe("against the fake GitHub", () => {
  const fakes = [];
  afterAll(() => Promise.all(fakes.map((fake) => fake.stop())));
  contract(() => {
    fakes.push(startFakeGithub());
    return githubStage(fakes.at(-1));
  });
});
