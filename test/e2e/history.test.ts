import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { appendFileSync, copyFileSync } from "node:fs";
import { addClerk, heard } from "../support/clerk";
import { openOn } from "../support/terminal";
import { addConversation, claudeRecords } from "../support/transcripts";
import { noonZone, until, World } from "../support/world";

const housePrices = '[prices."House-Model"]\ninput = 1000\noutput = 10000';

test("cost comes from the price list or the config, and a model in neither is not free", async () => {
  await using world = new World();
  const usage = { cache_read_input_tokens: 10_000, cache_creation_input_tokens: 2000 };
  addConversation(world, ["listed"], { model: "claude-sonnet-4-5", usage });
  addConversation(world, ["unlisted"], { cwd: "/gone/=cmd" });
  addConversation(world, ["long ago"], { at: Date.now() - 40 * 86_400_000 });
  const { total, unpricedModels } = await world.muster("impact");
  expect(total.cost).toBeCloseTo((1000 * 3 + 100 * 15 + 10_000 * 0.3 + 2000 * 3.75) / 1e6, 8);
  expect([total.requests, total.unpriced, total.agentMs, unpricedModels]).toEqual([2, 1100, 4000, ["house-model"]]);
  expect((await world.run(["impact", "--by", "model"])).stdout).toMatch(/house-model +unpriced/);
  expect((await world.run(["impact", "--by", "repo", "--csv"])).stdout).toContain("\n'=cmd,1,1000,100,0,0,,1100,2,0\n");

  world.configure(housePrices);
  expect((await world.muster("impact", "--days", "60")).by.model[0]).toMatchObject({ name: "house-model", cost: 4 });
});

test("a half-written line waits, a streamed message and a copied file count once, and what is deleted stays counted", async () => {
  await using world = new World();
  const { id, file } = addConversation(world, ["first"]);
  const part = (output_tokens) =>
    claudeRecords(id, world.repo).reply(
      Date.now(),
      { type: "text", text: "part" },
      { id: "one", usage: { output_tokens } },
    );
  const output = async () => (await world.muster("impact")).total.output;
  const last = part(50);
  appendFileSync(file, `not json\n${part(1)}${last.slice(0, 99)}`);
  expect(await output()).toBe(101);
  appendFileSync(file, last.slice(99));
  expect(await output()).toBe(150);
  copyFileSync(file, file.replace(id, crypto.randomUUID()));
  await Bun.file(file).delete();
  expect(await output()).toBe(150);
});

test("search takes any text as words, and a talkative conversation hides no other", async () => {
  await using world = new World();
  const quiet = addConversation(world, ["Fix the Login redirect, NOT the café", "田中さんに確認 today"], {
    at: Date.now() - 60_000,
  });
  await world.muster("search", "login");
  addConversation(
    world,
    Array.from({ length: 2100 }, (_, turn) => `login attempt ${turn}`),
  );
  const found = async (...words) => (await world.muster("search", "--", ...words)).map((hit) => hit.conversation);
  expect(await found("login")).toHaveLength(2);
  for (const words of [
    ["login redirect"],
    ["redir*"],
    ["田中"],
    ["確認", "today"],
    ["CAFE", "NOT"],
    ['"fix', "(the)", "-login"],
  ])
    expect(await found(...words)).toEqual([quiet.id]);
  for (const words of [["redirect login"], ["redir"], ["text:login"], ["*"]]) expect(await found(...words)).toEqual([]);
  expect(await world.muster("search", "cafe")).toMatchObject([
    { before: "Fix the Login redirect, NOT the ", match: "café" },
  ]);
  expect(await world.refusal("search")).toContain("some words");
  expect(await world.refusal("search", "redirect", "--open", "2")).toContain("no hit 2");
  expect(await world.refusal("search", "--open", "no-such-id")).toMatch(/No conversation's id.*search --json/);
});

test("a hit is resumed in a real Claude Code from the terminal UI, which also shows the cost", async () => {
  await using world = new World({ agents: true });
  await world.muster("new", "a", "--agent", "claude");
  await world.deliver("a", "remember the walrus");
  await until(async () => (await world.session("a")).contextTokens);
  expect(await world.muster("search", "walrus", "--open", "1")).toMatchObject({ name: "a" });
  await world.muster("rm", "a");

  const tui = await openOn(world, []);
  tui.type("$");
  await tui.shows(/\ba +unpriced/);
  tui.type("$");
  await tui.hides("unpriced");
  tui.type("S");
  await tui.shows("search every conversation");
  tui.type("walr");
  await tui.shows("remember the walrus");
  tui.press("Enter");
  const [{ name }] = await until(async () => ((await world.muster("ls")).length > 0 ? world.muster("ls") : undefined));
  await world.deliver(name, "which animal");
  const asked = await until(() => world.model.requests.find(({ prompts }) => prompts.join().includes("which animal")));
  expect(asked.history.join()).toContain("remember the walrus");
});

test("a spent budget holds a job, but not the user, until it is waived", async () => {
  await using world = new World();
  addClerk(world);
  world.env.TZ = noonZone;
  addConversation(world, ["dear"], { at: Date.now() - 2000 });
  world.amend("", `${housePrices}\n[budget]\ndaily = 1.5`);
  await world.muster("new", "a");
  const entry = await world.entry(/\$2\.00 has reached the budget of \$1\.5/);
  await world.muster("job", "add", "tick", "from the job", "--cron", "* * * * * *", "--session", "a");
  await until(async () => (await world.muster("job", "show", "tick")).runs.some(({ detail }) => /budget/.test(detail)));
  await world.deliver("a", "from the user");
  await until(() => heard(world).length > 0);
  expect(heard(world)).toEqual(["from the user"]);
  await world.muster("answer", entry.id, "go on today");
  await until(() => heard(world).join().includes("from the job"));
});

test("the watchdog tells of an orchestrator that takes too much of the spend", async () => {
  await using world = new World();
  const prompts = Array.from({ length: 60 }, (_, turn) => `turn ${turn}`);
  const [own] = [addConversation(world, prompts), addConversation(world, prompts)];
  await world.muster("daemon", "start");
  {
    using store = new Database(world.path("muster/muster.db"));
    store.run("PRAGMA busy_timeout = 5000");
    store.run("INSERT INTO stints VALUES (?, 0, 'orchestrator', 'w', 'repo', 'orchestrator')", [own.id]);
  }
  world.configure("[budget]\ndaily = 100");
  expect((await world.muster("impact")).orchestratorShare).toBe(0.5);
  await until(async () => (await world.run(["watchdog"])).stdout.includes("orchestrator took 50%"));
});
