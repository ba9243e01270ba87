import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { createEmulator } from "emulate";
import { Unreachable } from "../../src/forge/forge";
import { forgeTracker, linearTracker } from "../../src/tracker";
import { startFakeGithub } from "../support/fake-github";
import { startFakeLinear } from "../support/fake-linear";
import { failureOf, giteaStage, githubStage } from "../support/forge-stages";
import { giteaProgram, startGitea } from "../support/gitea";
import { freePort } from "../support/servers";

const pullUrl = "https://example.invalid/pull/1";
const keysOf = async (issues) => (await issues).map(({ key }) => key);

async function contract(stage) {
  const tracker = forgeTracker(stage.host, stage.repo, async () => stage.token);
  await stage.addIssue("Login fails", "On a slow network");
  await stage.addIssue("Slow search");
  await stage.open("slow");
  expect(await keysOf(tracker.search(""))).toEqual(["#2", "#1"]);
  expect(await keysOf(tracker.search("slow"))).toEqual(["#2", "#1"]);
  expect(await keysOf(tracker.search("login fails"))).toEqual(["#1"]);
  expect(await keysOf(tracker.search("#2"))).toEqual(["#2"]);
  expect(await keysOf(tracker.search("x&type=pulls"))).toEqual([]);
  const url = `${stage.host.url}/${stage.repo}/issues/1`;
  expect(await tracker.get("1")).toEqual({ key: "#1", title: "Login fails", body: "On a slow network", url });
  for (const key of ["#3", "#99", "../1"])
    expect((await failureOf(tracker.get(key))).message).toContain("has no issue");

  await tracker.advance("#1", "opened", pullUrl);
  expect(await stage.isIssueOpen(1)).toBe(true);
  for (const step of ["merged", "merged", "opened"]) await tracker.advance("#1", step, pullUrl);
  expect(await stage.isIssueOpen(1)).toBe(false);
  expect(await keysOf(tracker.search(""))).toEqual(["#2"]);

  for (let count = 0; count < 55; count++) await stage.addIssue("One of many");
  expect(await tracker.search("many")).toHaveLength(50);
}

describe.skipIf(!giteaProgram)("against Gitea", () => {
  let gitea: Awaited<ReturnType<typeof startGitea>>;
  beforeAll(async () => {
    gitea = await startGitea();
  });
  afterAll(() => gitea.stop());
  test("issues are found, read and closed", async () => contract(await giteaStage(gitea)));
});

describe("against the fake GitHub", () => {
  test("issues are found, read and closed", async () => {
    await using github = startFakeGithub();
    await contract(githubStage(github));
  });

  test("search words cannot reach another repository", async () => {
    await using github = startFakeGithub();
    github.addIssue("owner/private");
    github.addIssue("owner/project", { title: "Document repo:owner/private" });
    const tracker = forgeTracker(github.host, "owner/project", async () => github.token);
    for (const words of ["repo:owner/private", '" repo:owner/private "'])
      expect(await tracker.search(words)).toMatchObject([{ title: "Document repo:owner/private" }]);
  });
});

describe("against the fake Linear", () => {
  test("unfinished issues are found by words or number", async () => {
    await using linear = startFakeLinear();
    const { url } = linear.addIssue("Login fails", { description: "On a slow network" });
    linear.addIssue("Slow search", { state: "In Progress" });
    linear.addIssue("Slow start", { state: "Done" });
    const tracker = linearTracker(linear.env);
    const searches = ["", "slow", "SLOW login", "2", "eng-1", "OPS-1", '"} }'];
    expect(await Promise.all(searches.map((words) => keysOf(tracker.search(words))))).toEqual([
      ["ENG-2", "ENG-1"],
      ["ENG-2", "ENG-1"],
      ["ENG-1"],
      ["ENG-2"],
      ["ENG-1"],
      [],
      [],
    ]);
    expect(await tracker.get("ENG-1")).toEqual({ key: "ENG-1", title: "Login fails", body: "On a slow network", url });
    expect((await failureOf(tracker.get("ENG-9"))).message).toContain("Linear has no issue ENG-9");
  });

  test("an issue advances once, and never back", async () => {
    await using linear = startFakeLinear();
    const issue = linear.addIssue("Login fails");
    const advance = (step) => linearTracker(linear.env).advance("ENG-1", step, pullUrl);
    for (const step of ["opened", "opened"]) await advance(step);
    expect(issue).toMatchObject({ state: "In Review", attachments: [pullUrl] });
    for (const step of ["merged", "merged", "opened"]) await advance(step);
    expect(issue.state).toBe("Done");
    expect(linear.writes).toBe(3);
  });

  test.each([
    ["Ready to merge", "opened"],
    ["Released", "merged"],
    ["Canceled", "opened"],
    ["Canceled", "merged"],
  ])("one that is %s stays so when its pull request has %s", async (state, step) => {
    await using linear = startFakeLinear();
    const issue = linear.addIssue("Login fails", { state });
    await linearTracker(linear.env).advance("ENG-1", step, pullUrl);
    expect(issue.state).toBe(state);
  });

  test("the team's own rule names the review state, and with no such state the first started one serves", async () => {
    await using linear = startFakeLinear();
    const issues = [linear.addIssue("One"), linear.addIssue("Two")];
    linear.reviewState = "Ready to merge";
    await linearTracker(linear.env).advance("ENG-1", "opened", pullUrl);
    Object.assign(linear, { reviewState: undefined, states: linear.states.filter(({ name }) => name !== "In Review") });
    await linearTracker(linear.env).advance("ENG-2", "opened", pullUrl);
    expect(issues.map(({ state }) => state)).toEqual(["Ready to merge", "In Progress"]);
  });

  test("a missing key, a wrong one and a rate limit are each unreachable", async () => {
    await using linear = startFakeLinear();
    const fail = (env) =>
      failureOf(linearTracker({ MUSTER_LINEAR_URL: linear.env.MUSTER_LINEAR_URL, ...env }).search(""));
    expect((await fail({})).message).toContain("set MUSTER_LINEAR_TOKEN");
    expect(await fail({ LINEAR_API_KEY: "wrong" })).toBeInstanceOf(Unreachable);
    linear.throttledUntil = Date.now() + 600_000;
    expect((await fail(linear.env)).retryAt - linear.throttledUntil).toBeWithin(0, 3000);
    expect(await fail(linear.env)).toBeInstanceOf(Unreachable);
    expect(linear.requests).toBe(2);
  });
});

describe("against emulate", () => {
  const seed = { tokens: { "made-up": { login: "owner" } }, github: { users: [{ login: "owner" }] } };

  test("a GitHub issue is read and closed", async () => {
    const emulator = await createEmulator({ service: "github", port: freePort(), seed });
    const call = (path, init) => fetch(`http://127.0.0.1:${new URL(emulator.url).port}${path}`, init);
    // It has its routes at the root, where Enterprise has them under /api/v3.
    await using enterprise = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch: ({ url, method, headers, body }) => call(url.split("/api/v3")[1], { method, headers, body }),
    });
    const headers = { authorization: "token made-up", "content-type": "application/json" };
    const post = (path, body) => call(path, { method: "POST", headers, body: JSON.stringify(body) });
    try {
      await post("/user/repos", { name: "project" });
      await post("/repos/owner/project/issues", { title: "Login fails" });
      const tracker = forgeTracker(
        { kind: "github", url: enterprise.url.origin },
        "owner/project",
        async () => "made-up",
      );
      expect(await tracker.get("#1")).toMatchObject({ key: "#1", title: "Login fails", body: "" });
      await tracker.advance("#1", "merged", pullUrl);
      expect((await (await call("/repos/owner/project/issues/1", { headers })).json()).state).toBe("closed");
    } finally {
      await emulator.close();
    }
  });

  test("a Linear issue is read and completed", async () => {
    const port = freePort();
    const emulator = await createEmulator({ service: "linear", port, seed });
    const url = `http://127.0.0.1:${port}/graphql`;
    try {
      const tracker = linearTracker({ MUSTER_LINEAR_URL: url, LINEAR_API_KEY: "made-up" });
      expect((await tracker.get("ENG-1")).key).toBe("ENG-1");
      expect((await failureOf(tracker.get("ENG-99"))).message).toContain("has no issue");
      await tracker.advance("ENG-1", "merged", pullUrl);
      const body = JSON.stringify({ query: '{ issue(id: "ENG-1") { state { type } } }' });
      const headers = { authorization: "made-up", "content-type": "application/json" };
      const { data } = await (await fetch(url, { method: "POST", headers, body })).json();
      expect(data.issue.state.type).toBe("completed");
    } finally {
      await emulator.close();
    }
  });
});
