import { expect, test } from "bun:test";
import { startFakeSlack } from "../support/fake-slack";
import { until, World } from "../support/world";

const stateOf = async (world: World, id: string) => (await world.muster("proposal", "show", id)).state;

test("a changed proposal voids the old id, and two approvals at once post once", async () => {
  await using slack = startFakeSlack();
  await using world = new World({ env: slack.env });
  const first = await world.muster("propose", "slack", "#general", "first words");
  expect((await world.muster("propose", "slack", "#general", "first words")).id).toBe(first.id);
  expect(await world.refusal("propose", "command", "echo \u202ehidden")).toContain("invisible");
  expect(await world.refusal("propose", "slack", "#general", "x".repeat(4001))).toContain("at most 4000");
  expect(await world.refusal("propose", "slack", "#general", `it is ${slack.env.MUSTER_SLACK_TOKEN}`)).toContain(
    "one of your tokens",
  );
  const { id } = await world.muster("proposal", "edit", first.id, "<!channel> second words");
  expect(await world.refusal("approve", first.id)).toContain("no longer");
  const post = "Post on Slack as you, in #general\n";
  expect((await world.run(["reject", id, "--dry-run"])).stdout).toBe(`Would reject: ${post}`);
  const results = await Promise.all([1, 2].map(() => world.run(["approve", id])));
  expect(results.map(({ stdout }) => stdout).join("")).toBe(`Approved and done: ${post}`);
  expect([results.map(({ code }) => code).sort(), slack.posts.map(({ text }) => text)]).toEqual([
    [0, 1],
    ["&lt;!channel&gt; second words"],
  ]);
});

test("a post whose answer is lost, or whose daemon dies, is looked for and never sent again", async () => {
  await using slack = startFakeSlack();
  await using world = new World({ env: slack.env });
  slack.dropNextAnswer();
  await world.muster("approve", (await world.muster("propose", "slack", "#general", "lost answer")).id);

  const { id } = await world.muster("propose", "slack", "#general", "cut short");
  slack.intercept = async ({ method }) => {
    if (method === "chat.postMessage") await world.killDaemon();
  };
  await world.run(["approve", id]);
  await until(async () => slack.posts.length === 2 && (await world.muster("daemon", "start")));
  await until(
    async () => (await stateOf(world, id)) === "done" || (await world.run(["answer", id, "check"])).code === 0,
  );
  expect(slack.posts.map(({ text }) => text)).toEqual(["lost answer", "cut short"]);
});

test("a command that was cut short is shown as unknown, and one that fails can be proposed again", async () => {
  await using world = new World();
  const slow = await world.muster("propose", "command", "echo ran >> ~/count; sleep 600");
  world.spawn(["approve", slow.id]);
  await until(() => world.file("count"));
  await world.killDaemon();
  expect(await world.entry(/Outcome unknown: Run as you/)).toMatchObject({ choices: ["check", "dismiss"] });
  expect(await world.refusal("approve", slow.id)).toContain("not one of the choices");
  await world.muster("answer", slow.id, "dismiss");

  const failing = await world.muster("propose", "command", "muster approve anything");
  expect(await world.refusal("approve", failing.id)).toContain("exited with code");
  await world.muster("answer", failing.id, "propose again");
  expect([world.file("count"), (await world.muster("proposal", "ls")).map(({ state }) => state)]).toEqual([
    "ran\n",
    ["pending"],
  ]);
});

test("a standing rule covers its one text in its one place, so many times a day, and is on record", async () => {
  await using slack = startFakeSlack();
  await using world = new World({ env: slack.env });
  expect(await world.refusal("rule", "add", "slack", "DOWNER", "--text", "hello")).toContain("direct message");
  await world.muster("rule", "add", "Slack", "#general", "--text", "Deployed.");
  const rule = await world.muster("rule", "add", "slack", "#general", "--text", "Deployed.", "--per-day", "1");
  const states = [];
  for (const [channel, text] of [
    ["#general", "Deployed!"],
    ["#random", "Deployed."],
    ["#general", "Deployed."],
    ["#general", "Deployed."],
  ])
    states.push((await world.muster("propose", "slack", channel, text)).state);
  expect([states, slack.posts.length]).toEqual([["pending", "pending", "done", "pending"], 1]);
  expect(await world.events()).toContainEqual(expect.objectContaining({ type: "proposal.done", approvedBy: rule.id }));
});

test("outreach is sent by its proposal, and a reply in its thread moves it on", async () => {
  await using slack = startFakeSlack();
  await using world = new World({ env: slack.env });
  const { id } = await world.muster("ledger", "add", "outreach", "Which region?");
  await world.muster("approve", (await world.muster("propose", "slack", "#general", "Which region?", "--item", id)).id);
  expect((await world.muster("ledger", "show", id)).state).toBe("sent");
  slack.say({ thread: slack.posts[0].ts, text: "The northern one" });
  await world.muster("ledger", "sync");
  expect(await world.muster("ledger", "ls")).toMatchObject([{ id, state: "replied" }]);

  // In threads that are under way, what was said before is no reply, and an earlier mention is still a mention.
  const [busy, other] = ["Zones", "Costs"].map((text) => slack.say({ text }).ts);
  const earlier = slack.mention("any view?", { thread: busy });
  slack.say({ thread: other, text: "Old talk" });
  const later = slack.mention("and here?", { thread: other });
  const { id: zone } = await world.muster("ledger", "add", "outreach", "Which zone?");
  const post = async (text) => {
    const proposal = await world.muster("propose", "slack", "#general", text, "--thread", busy, "--item", zone);
    await world.muster("approve", proposal.id);
  };
  async function repliesAfterSync() {
    await world.muster("ledger", "sync");
    const items = (await world.muster("ledger", "export")).filter((item) => item.id !== id);
    const replies = (history) => history.flatMap(({ what, detail }) => (what === "reply" ? detail : []));
    return Object.fromEntries(items.map(({ id, state, history }) => [id, [state, ...replies(history)]]));
  }
  const [first, second] = [earlier, later].map(({ channel, ts }) => `mention:${channel}/${ts}`);
  await post("Which zone?");
  expect(await repliesAfterSync()).toEqual({ [zone]: ["sent"], [first]: ["new"], [second]: ["new"] });
  slack.say({ thread: busy, text: "The second" });
  slack.say({ thread: other, text: "By Friday" });
  // A follow-up does not hide an answer that has not been read yet.
  await post("Anyone?");
  expect(await repliesAfterSync()).toEqual({
    [zone]: ["replied", "reviewer: The second"],
    [first]: ["new"],
    [second]: ["new", "reviewer: By Friday"],
  });
});

test("Muster's own tokens reach no session, and no command that it runs", async () => {
  await using world = new World();
  world.exportInProfile({ MUSTER_SLACK_TOKEN: "made-up-secret", OTHER: "kept" });
  const probe = (file) => `echo "$OTHER:$MUSTER_SLACK_TOKEN" > ~/${file}`;
  await world.shell("a", "--", "sh", "-c", `${probe("session")}; cat`);
  await world.muster("approve", (await world.muster("propose", "command", probe("command"))).id);
  await world.muster(
    "job",
    "add",
    "j",
    "hi",
    "--cron",
    "@daily",
    "--session",
    "a",
    "--gate",
    `${probe("gate")}; exit 1`,
  );
  await world.muster("job", "run", "j");
  await until(() => world.file("session"));
  expect(["session", "command", "gate"].map((file) => world.file(file))).toEqual(Array(3).fill("kept:\n"));
});
