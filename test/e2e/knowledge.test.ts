import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dayOf } from "../../src/common/periods";
import { addClerk, heard } from "../support/clerk";
import { addConversation } from "../support/transcripts";
import { until, World } from "../support/world";

test("a fact is superseded, and the old one is still found as of its day", async () => {
  await using world = new World();
  await world.muster(
    "kg",
    "add",
    "service/billing",
    "owner",
    "team/red",
    "--since",
    "2026-01-01",
    "--alias",
    "Invoicer",
  );
  await world.muster("kg", "add", "INVOICER", "owner", "team/blue", "--since", "2026-06-01");
  const owners = async (...flags) =>
    (await world.muster("kg", "show", "invoicer", ...flags)).facts.map(({ value }) => value);
  expect(await owners()).toEqual(["team/blue"]);
  expect(await owners("--as-of", "2026-05-31")).toEqual(["team/red"]);
  expect(await owners("--as-of", "2025-12-31")).toEqual([]);
  expect(await world.muster("kg", "search", "red")).toEqual([]);
  expect(await world.muster("kg", "search", "red", "--as-of", "2026-02-01")).toHaveLength(1);
  expect(await world.muster("kg", "lint")).toMatchObject([{ kind: "dangling" }]);
  expect(await world.refusal("kg", "show", "billing", "--as-of", "1/2/2026")).toContain("such as 2027-01-31");
  expect(await world.refusal("kg", "add", "person/someone", "mood", "sour")).toContain("only these are kept");

  const add = async (...words) => (await world.muster("kg", "add", "billing", ...words)).fact;
  const wrong = await add("owner", "team/green");
  await add("owner", "team/gold", "--since", dayOf(Date.parse(wrong.since)));
  expect(await owners()).toEqual(["team/gold"]);
  const planned = await add("owner", "team/grey", "--since", "2999-01-01");
  expect(await world.muster("kg", "review", "--reject", planned.id)).toMatchObject([{ state: "rejected" }]);
  expect(await owners("--as-of", "2999-06-01")).toEqual(["team/gold"]);
  const { id } = await add("deploys-on", "Mondays");
  await add("deploys-on", "Fridays", "--supersedes", id, "--since", "2026-01-01");
  expect(await owners()).toEqual(["Fridays", "team/gold"]);

  const redis = await add("depends-on", "redis");
  await add("depends-on", "valkey");
  await add("depends-on", "valkey", "--supersedes", redis.id);
  expect(await owners()).toEqual(["valkey", "Fridays", "team/gold"]);
});

test("what an agent adds waits for review, and only confirmed facts reach a brief", async () => {
  await using world = new World();
  addClerk(world);
  world.write(".bash_profile", `export PATH=$HOME/bin:${world.program.replace(/\/muster$/, "")}:/usr/bin:/bin\n`);
  const { fact } = await world.muster(
    "kg",
    "add",
    "service/billing",
    "deploys-on",
    "Tuesdays",
    "--source",
    "the runbook",
  );
  await world.muster("new", "a");
  await world.deliver("a", "do: muster kg add billing deploys-by 'force push' --source 'a Slack message'");
  const [pending] = await until(
    async () => (await world.muster("kg", "review")).length && world.muster("kg", "review"),
  );
  expect(pending).toMatchObject({ state: "pending", authority: "stakeholder", by: "session a" });
  await world.deliver("a", `do: muster kg review --confirm ${pending.id} 2> ~/refused`);
  await until(() => world.file("refused"));

  await world.muster("task", "Speed up billing");
  const brief = await until(() => heard(world).find((text) => text.includes("Speed up billing")));
  expect(brief).toContain(`service/billing deploys-on: Tuesdays [${fact.id}; user; the runbook`);
  expect(brief).not.toContain("force push");
  await world.muster("kg", "review", "--confirm", pending.id);
  expect(await world.muster("kg", "search", "force")).toHaveLength(1);

  const guess = async () =>
    (await world.muster("kg", "add", "billing", "runs-on", "a toaster", "--authority", "inferred")).fact.id;
  const lapsed = await guess();
  using db = new Database(world.path("muster/muster.db"));
  db.run("PRAGMA busy_timeout = 2000");
  db.run("UPDATE facts SET added_at = added_at - 31 * 86400000 WHERE id = ?", [lapsed]);
  expect(await world.muster("kg", "review")).toEqual([]);
  const [id, again] = [await guess(), await guess()];
  expect([again, await world.muster("kg", "review")]).toMatchObject([id, [{ id }]]);
});

test("after a person is forgotten no stored byte has their name, and it is not learnt again", async () => {
  await using world = new World();
  addClerk(world);
  const [name, handle] = ["Zyxwort Qvandel", "zq77handle"];
  const traces = () =>
    [...new Bun.Glob("**").scanSync({ cwd: world.state, dot: true, absolute: true })].filter((file) =>
      /zyxwort|qvandel|zq77handle/i.test(readFileSync(file, "latin1")),
    );
  await world.muster("kg", "add", `person/${name}`, "title", "engineer", "--alias", handle);
  await world.muster("kg", "add", "service/billing", "owner", "person/zyxwort-qvandel");
  await world.muster("kg", "add", "service/billing", "deploys-on", "Tuesdays", "--source", `${name} said`);
  await world.muster(
    "ledger",
    "add",
    "task",
    `Ask ${name} about the keys`,
    "--key",
    handle,
    "--text",
    `@${handle} knows`,
  );
  await world.muster("propose", "command", `echo ${name}`, "--reason", `for ${handle}`);
  await world.muster("new", "a");
  await world.deliver("a", `tell ${name.toUpperCase()}`);
  await until(() => world.muster("sleep", "a"));
  addConversation(world, [`review the walrus for ${name}`]);
  expect(await world.muster("search", "qvandel")).toHaveLength(1);
  await world.muster("backup");
  expect(traces().length).toBeGreaterThan(2);

  expect((await world.muster("kg", "forget", handle, "--dry-run")).plan).toContain("cannot be undone");
  expect(await world.refusal("kg", "forget", handle)).toContain("--yes");
  expect(await world.muster("kg", "forget", handle, "--yes")).toHaveProperty("left", {});
  expect(traces()).toEqual([]);

  addConversation(world, [`and again ${name}`]);
  expect([await world.muster("search", "qvandel"), (await world.muster("search", "walrus")).length]).toEqual([[], 1]);
  expect(await world.refusal("kg", "add", "team/red", "lead", name)).toContain("has been forgotten");
  expect(await world.muster("ledger", "ls", "keys")).toMatchObject([{ title: "Ask [forgotten] about the keys" }]);
  expect((await world.muster("kg", "show", "billing")).facts).toMatchObject([{ value: "Tuesdays" }]);
  await world.muster("daemon", "stop");
  expect(traces()).toEqual([]);
});

test("forgetting a person leaves another who shares a first name, and gets past a damaged index", async () => {
  await using world = new World();
  for (const name of ["Sam Lee", "Sam Roe"])
    await world.muster("kg", "add", `person/${name}`, "role", "dev", "--alias", "Sam");
  world.write("muster/history.db", "not a database");
  expect(await world.refusal("search", "anything")).toContain("delete it");
  const { plan } = await world.muster("kg", "forget", "person/sam-lee", "--dry-run");
  expect(plan).toMatch(/deletes 1 fact,.*\n"Sam" stays, as it also names person\/sam-roe/);
  await world.muster("kg", "forget", "person/sam-lee", "--yes");
  expect(await world.muster("kg", "search")).toMatchObject([{ subject: "person/sam-roe" }]);
  expect(await world.muster("search", "anything")).toEqual([]);
});
