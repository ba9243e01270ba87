import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { connectForge } from "../../src/forge";
import { Unreachable } from "../../src/forge/forge";
import { conflictAfterMs } from "../../src/forge/gitea/pulls";
import { failureOf, giteaStage } from "../support/forge-stages";
import { giteaProgram, startGitea } from "../support/gitea";
import { failNextJob } from "../support/gitea-runner";
import { until } from "../support/world";

describe.skipIf(!giteaProgram).concurrent("against Gitea", () => {
  let gitea: Awaited<ReturnType<typeof startGitea>>;
  beforeAll(async () => {
    gitea = await startGitea();
  });
  afterAll(() => gitea.stop());

  async function setUp(user = "renovate") {
    const stage = await giteaStage(gitea);
    const ref = { repo: stage.repo, number: await stage.open("work") };
    const forge = connectForge(stage.host, async () => gitea.tokens[user]);
    const read = async () => (await forge.pulls([ref]))[0];
    // Each reading has Gitea run git, so asking at full speed would slow the other tests.
    const reach = (mergeable) => until(async () => (await read()).mergeable === mergeable || Bun.sleep(250));
    return { stage, ref, forge, read, reach };
  }

  test("required checks are globs, whose star crosses a slash", async () => {
    const { stage, ref, forge, read, reach } = await setUp();
    await stage.protect({ checks: ["CI*(push)", "{lint,style}", "deploy-?[!a-c]"] });
    await stage.report(ref.number, "success", "CI / unit (push)", "CI / unit (pull_request)", "style", "deploy-1a");
    const required = (await read()).checks.filter(({ isRequired }) => isRequired);
    expect(required.map(({ name, state }) => `${name} ${state}`).sort()).toEqual([
      "CI / unit (push) passed",
      "deploy-?[!a-c] pending",
      "style passed",
    ]);
    const merge = async () => forge.merge(ref, { sha: (await read()).headSha, method: "merge" });
    await reach("blocked");
    expect((await failureOf(merge())).message).toContain("required status checks");
    await stage.report(ref.number, "success", "deploy-1z");
    await reach("yes");
    await merge();
  });

  test("an admin also learns that a branch is behind, and who can write", async () => {
    const { stage, ref, read, reach } = await setUp("owner");
    await stage.review(ref.number, "outsider", "approved");
    await stage.review(ref.number, "reviewer", "approved");
    await stage.as("owner", "POST", "/contents/later.txt", { content: btoa("later") });
    await stage.protect({ block_on_outdated_branch: true });
    await reach("behind");
    expect((await read()).reviews.map(({ canWrite }) => canWrite)).toEqual([false, true]);
  });

  test("a resolved thread is left out of the feedback", async () => {
    const { stage, ref, forge } = await setUp();
    const remark = (line, text) => ({ path: "work.txt", line, text });
    await stage.review(ref.number, "reviewer", "comment", "", [
      remark(1, "Done"),
      remark(1, "Reply"),
      remark(2, "Open"),
    ]);
    const [review] = await stage.as("owner", "GET", `/pulls/${ref.number}/reviews`);
    const comments = await stage.as("owner", "GET", `/pulls/${ref.number}/reviews/${review.id}/comments`);
    const comment_id = comments.find(({ body }) => body === "Done").id;
    await gitea.submit("owner", `/${ref.repo}/issues/resolve_conversation`, {
      origin: "timeline",
      action: "Resolve",
      comment_id,
    });
    expect((await forge.feedback(ref)).map(({ text }) => text)).toEqual(["Open"]);
  });

  test("the log of an Actions job is found from its status, in a private repository only by an admin", async () => {
    const { stage, ref, forge, read } = await setUp();
    const job = "runs-on: anywhere\n    steps: [{ run: make }]";
    const content = btoa(`name: CI\non: push\njobs:\n  first:\n    ${job}\n  second:\n    ${job}\n`);
    await stage.as("owner", "POST", "/contents/.gitea/workflows/ci.yml", { branch: "work", content });
    await until(async () => (await read()).checks.length === 2);
    await failNextJob(gitea, ref.repo, ["Something else"]);
    await failNextJob(gitea, ref.repo, [...Array(200).fill("Compiling"), "2 tests failed"]);
    const check = await until(async () =>
      (await read()).checks.find(({ name, state }) => name.includes("second") && state === "failed"),
    );
    const log = await forge.log(ref.repo, check, 300);
    expect(log).toEndWith("2 tests failed\n");
    expect(log).toHaveLength(300);

    await stage.as("owner", "PATCH", "", { private: true });
    expect(await forge.log(ref.repo, check, 300)).toBeNull();
    expect(await connectForge(stage.host, async () => gitea.tokens.owner).log(ref.repo, check, 300)).toBe(log);
  });

  test("someone without write access is refused", async () => {
    const { ref, forge, read, reach } = await setUp("outsider");
    await reach("yes");
    const error = await failureOf(forge.merge(ref, { sha: (await read()).headSha, method: "merge" }));
    expect(error).not.toBeInstanceOf(Unreachable);
    expect(error.message).toMatch(/was not merged: .*not allowed/);
  });

  test("a merge waits out a recheck", async () => {
    const { stage, ref, forge, read, reach } = await setUp();
    await reach("yes");
    const { headSha: sha } = await read();
    const { id } = await stage.as("owner", "GET", `/pulls/${ref.number}`);
    gitea.setCheck(id, "running");
    const ending = Bun.sleep(2000).then(() => gitea.setCheck(id, "passed"));
    await Promise.all([forge.merge(ref, { sha, method: "merge" }), ending]);
    expect((await read()).state).toBe("merged");
  });

  test("a pull request that is level with its base has no conflict, however long Gitea calls it unmergeable", async () => {
    const { stage, ref, read, reach } = await setUp();
    await reach("yes");
    gitea.setCheck((await stage.as("owner", "GET", `/pulls/${ref.number}`)).id, "failed");
    await reach("unknown");
    await Bun.sleep(conflictAfterMs);
    expect((await read()).mergeable).toBe("unknown");
  });

  test("a merged pull request keeps the name of its deleted branch", async () => {
    const { stage, ref, forge, read, reach } = await setUp();
    await reach("yes");
    await forge.merge(ref, { sha: (await read()).headSha, method: "rebase" });
    await stage.as("owner", "DELETE", "/branches/work");
    expect(await read()).toMatchObject({ state: "merged", branch: "work", isFromFork: false });
    expect(await forge.byAuthors(ref.repo, ["owner"], "finished")).toMatchObject([
      { branch: "work", isFromFork: false },
    ]);
  });

  test("unchanged pull requests come to cost one request each, and a new review is still seen", async () => {
    const { stage, ref } = await setUp();
    const refs = [ref, { ...ref, number: await stage.open("b") }, { ...ref, number: await stage.open("c") }];
    let requests = 0;
    await using counter = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch({ url, headers }) {
        requests++;
        return fetch(url.replace(counter.url.origin, gitea.url), { headers });
      },
    });
    const forge = connectForge({ kind: "gitea", url: counter.url.origin }, async () => stage.token);
    const listAndRules = 2;
    await until(async () => {
      requests = 0;
      await forge.pulls(refs);
      return requests === refs.length + listAndRules || Bun.sleep(200);
    });
    await stage.review(ref.number, "reviewer", "changes", "No");
    expect((await forge.pulls(refs))[0].reviews).toMatchObject([{ author: "reviewer", verdict: "changes" }]);
  });
});
