import { expect, test } from "bun:test";
import { startFakeAtlassian } from "../support/fake-atlassian";
import { startFakeSlack } from "../support/fake-slack";
import { openOn } from "../support/terminal";
import { until, World } from "../support/world";

const ids = async (world: World, ...args: string[]) =>
  (await world.muster("ledger", "ls", ...args)).map(({ id }) => id);

test("items keep their ids, move only as their kind allows, and are linked, searched and exported", async () => {
  await using world = new World();
  const add = (key: string, title: string, ...more: string[]) =>
    world.muster("ledger", "add", "Task", title, "--key", key, ...more);
  await add("a", "Rotate the keys", "--text", "![x](http://elsewhere.invalid) <b>");
  await add("b", "Ask for access");
  await world.muster("ledger", "link", "task:a", "blocked_by", "TASK:B");
  expect(await world.refusal("ledger", "link", "task:b", "blocked-by", "task:a")).toContain("circle");
  expect(await world.refusal("ledger", "move", "task:a", "merged")).toContain(
    "It can go to: delegated, done, dropped.",
  );
  expect(await world.refusal("ledger", "move", "task:a", "done", "--dry-run")).toContain("blocked by task:b");
  for (const id of ["task:b", "task:b", "task:a"]) await world.muster("ledger", "move", id, "Done");
  expect(await add("a", "Rotate the café's keys")).toMatchObject({ state: "done" });
  await world.killDaemon();

  expect(await world.muster("ledger", "show", "task:b")).toMatchObject({
    links: [{ type: "blocks", item: "task:a" }],
    history: [{ what: "added" }, { what: "done" }],
  });
  expect([
    await ids(world),
    await ids(world, "--all", "cafe", "rot"),
    await ids(world, "--all", '"; NEAR(*'),
    await ids(world, "--all", "--before", "task:b"),
  ]).toEqual([[], ["task:a"], [], ["task:a"]]);
  expect((await world.muster("ledger", "export")).map(({ id }) => id)).toEqual(["task:b", "task:a"]);
  expect((await world.run(["ledger", "export"])).stdout).toContain(
    String.raw`> \!\[x\]\(http\://elsewhere\.invalid\) \<b\>`,
  );
  expect((await world.muster("status")).standUp).toContain("- Finished: Ask for access");

  await world.shell("inside");
  await world.deliver("inside", "muster ledger add task mine");
  await world.shows("inside", "Only the user");
  await world.deliver("inside", "muster ledger show task:a");
  await world.shows("inside", "[untrusted] ![x]");
  for (const title of ["C++", "C#", "c#"]) await world.muster("ledger", "add", "workstream", title);
  expect(await ids(world)).toHaveLength(2);

  await world.muster("ledger", "link", "task:a", "part-of", "workstream:c");
  await add("c", "Revoke the old keys", "--from", "task:a");
  await add("d", "Something else");
  expect((await world.muster("status", "c")).standUp).toBe(
    "Done:\n- Finished: Rotate the café's keys\nToday:\n- Revoke the old keys",
  );
  expect(await world.refusal("status", "nothing")).toContain('no item "nothing"');
  expect((await add("e", "Revoke the keys", "--from", "task:a")).siblings).toEqual([
    { id: "task:c", state: "accepted" },
  ]);
});

test("Slack, Jira and Confluence are read into the ledger once, across an outage, and no token is kept", async () => {
  await using slack = startFakeSlack();
  await using atlassian = startFakeAtlassian();
  await using world = new World({ env: { ...slack.env, ...atlassian.env } });
  const [ticket, page] = [
    atlassian.addIssue("Renew the certificate"),
    atlassian.addPage("Search design", { html: "<p>One index</p>" }),
  ];
  const asked = slack.mention(
    `please review <${atlassian.env.MUSTER_JIRA_URL}/wiki/spaces/ENG/pages/${page.id}/Search> ${slack.env.MUSTER_SLACK_TOKEN}`,
  );
  await world.muster("ledger", "sync");

  slack.isDown = true;
  slack.say({ text: "a direct question", isDm: true });
  slack.say({ channel: asked.channel, thread: asked.ts, text: "by Friday" });
  expect((await world.run(["ledger", "sync"])).code).toBe(1);
  expect((await world.muster("status")).problems).toEqual([expect.stringContaining("slack cannot be read")]);
  slack.isDown = false;
  for (const _ of [1, 2]) await world.muster("ledger", "sync");

  const items = await world.muster("ledger", "export");
  expect(items.map(({ kind }) => kind).sort()).toEqual(["design", "mention", "mention", "ticket"]);
  expect(items.find(({ kind }) => kind === "design")).toMatchObject({
    title: "Search design",
    text: "One index",
    links: [{ item: `mention:${asked.channel}/${asked.ts}` }],
  });
  expect(JSON.stringify(items).split("by Friday")).toHaveLength(2);
  expect(JSON.stringify([items, await world.events(), await world.run(["logs"])])).not.toContain(
    slack.env.MUSTER_SLACK_TOKEN,
  );

  await world.muster("approve", (await world.muster("propose", "ticket", ticket.key, "--state", "in-progress")).id);
  await world.muster("ledger", "sync");
  expect((await world.muster("ledger", "show", `ticket:${ticket.key}`)).state).toBe("in-progress");
});

test("a source whose token has gone is not said to be read, and goes on from its cursor when it is back", async () => {
  await using slack = startFakeSlack();
  await using world = new World();
  const syncWith = async (env) => {
    await world.run(["daemon", "stop"]);
    world.exportInProfile(env);
    return world.muster("ledger", "sync");
  };
  expect(await syncWith(slack.env)).toEqual([{ name: "slack", problem: null }]);
  slack.mention("are you there?");
  expect(await syncWith({ MUSTER_SLACK_TOKEN: "" })).toEqual([]);
  expect(await syncWith(slack.env)).toEqual([{ name: "slack", problem: null }]);
  expect(await ids(world)).toHaveLength(1);
});

test("the UI shows today, searches and moves items, and edits a proposal before it is approved", async () => {
  await using slack = startFakeSlack();
  await using world = new World({ env: slack.env });
  for (const title of ["Rotate the keys", "Write the report"]) await world.muster("ledger", "add", "task", title);
  for (const text of ["done", "never send this"]) await world.muster("propose", "slack", "#general", text);
  const tui = await openOn(world, []);
  tui.type("Lrot");
  await tui.shows(/Ledger[\s\S]*Rotate the keys/);
  await tui.hides("Write the report");
  tui.press("Enter");
  await tui.shows("Move to done");
  tui.type("move done\r");
  await tui.shows(/Ledger[\s\S]*Write the report/);
  await tui.escape("Ledger");
  tui.type("w");
  await tui.shows(/Needs you[\s\S]*Post on Slack[\s\S]*Stand-up draft[\s\S]*Finished: Rotate the keys/);

  tui.type("qi");
  await tui.shows("e edit");
  tui.type("e");
  await tui.shows("save");
  tui.press("C-e");
  tui.type(" at last\r");
  await tui.shows(/Inbox[\s\S]*done at last/);
  expect(slack.posts).toEqual([]);
  // A choice that comes before the entry can have been read is ignored.
  await until(() => {
    tui.type("1");
    return slack.posts[0];
  });
  expect(slack.posts).toMatchObject([{ text: "done at last" }]);
});
