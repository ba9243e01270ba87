import { describe, expect, test } from "bun:test";
import { Unreachable } from "../../src/forge/forge";
import { ticketSources } from "../../src/tracker";
import { startFakeAtlassian } from "../support/fake-atlassian";
import { startFakeLinear } from "../support/fake-linear";
import { failureOf } from "../support/forge-stages";

const hour = 3_600_000;
const words = "Ask @reviewer\nabout https://example.invalid/a\n- the log (https://example.invalid/b)\n- the totals";
const node = (type, ...content) => ({ type, content });
const text = (text, ...marks) => ({ type: "text", text, marks });
const bullet = (...content) => node("listItem", node("paragraph", ...content));
const document = node(
  "doc",
  node(
    "paragraph",
    text("Ask "),
    { type: "mention", attrs: { id: "7", text: "@reviewer" } },
    { type: "hardBreak" },
    text("about "),
    { type: "inlineCard", attrs: { url: "https://example.invalid/a" } },
  ),
  node(
    "bulletList",
    bullet(text("the log", { type: "link", attrs: { href: "https://example.invalid/b" } })),
    bullet(text("the "), text("totals", { type: "strong" })),
  ),
);
const jira = (isCloud) => ({
  start: () => startFakeAtlassian({ isCloud }),
  at: (updatedAt) => ({ updatedAt }),
  done: { status: "Done" },
  dropped: { status: "Done", resolution: "Duplicate" },
  theirs: { assignee: "reviewer" },
  description: isCloud ? document : words,
});
const trackers = {
  Linear: {
    start: startFakeLinear,
    at: (time) => ({ updatedAt: new Date(time).toISOString() }),
    done: { state: "Done" },
    dropped: { trashed: true },
    theirs: { assignee: null },
    description: words,
  },
  "Jira Cloud": jira(true),
  "Jira Data Center": jira(false),
};
const keyOf = (issue) => issue.key ?? issue.identifier;

test("a tracker is a source only with its key", () => {
  const names = (env) => ticketSources(env).map(({ name }) => name);
  expect(names({ MUSTER_JIRA_URL: "http://127.0.0.1:1" })).toEqual([]);
  expect(
    names({ LINEAR_API_KEY: "made-up", MUSTER_JIRA_URL: "http://127.0.0.1:1", MUSTER_JIRA_TOKEN: "made-up" }),
  ).toEqual(["linear", "jira"]);
});

describe.concurrent.each(Object.entries(trackers))("%s", (_, { start, at, done, dropped, theirs, description }) => {
  test("lists all that is unfinished, then what has changed, also once it is someone else's", async () => {
    await using fake = start();
    const [source] = ticketSources(fake.env);
    const old = at(Date.now() - 3 * hour);
    const issues = Array.from({ length: 130 }, (_, index) => fake.addIssue(`Work ${index}`, old));
    fake.addIssue("Finished", { ...old, ...done });
    fake.addIssue("Never mine", theirs);
    issues[0].description = description;
    const first = await source.changed(undefined, []);
    expect(first.tickets.map(({ key }) => key).sort()).toEqual(issues.map(keyOf).sort());
    expect(first.tickets[0]).toMatchObject({
      state: "todo",
      isMine: true,
      url: expect.stringContaining(first.tickets[0].key),
    });

    const textOf = (issue) => first.tickets.find(({ key }) => key === keyOf(issue)).text;
    expect(issues.slice(0, 2).map(textOf)).toEqual([words, ""]);

    // Changed a minute before that poll, and shown only now.
    for (const [index, change] of [done, dropped, theirs].entries())
      Object.assign(issues[index], at(Date.now() - 60_000), change);
    const known = [...issues.map(keyOf), "GONE-7", 'OPS-1") OR key in ("OPS-132'];
    const { tickets } = await source.changed(first.cursor, known);
    expect(tickets.map(({ title, state, isMine }) => `${title} ${state} ${isMine}`).sort()).toEqual([
      "Work 0 done true",
      "Work 1 cancelled true",
      "Work 2 todo false",
    ]);
  });

  test("makes a change, and recognizes all of it", async () => {
    await using fake = start();
    const [source] = ticketSources(fake.env);
    const key = keyOf(fake.addIssue("Work"));
    const since = Date.now();
    const comment = "Ready:\n\n[~reviewer] {code} a\\b";
    for (const state of ["in-progress", "in-review", "done", "cancelled", "todo"]) {
      expect(await source.has(key, { state }, since)).toBe(false);
      await source.change(key, { state });
      expect(await source.has(key, { state }, since)).toBe(true);
    }
    expect(await source.has(key, { state: "todo", comment }, since)).toBe(false);
    await source.change(key, { state: "todo", comment });
    expect(await source.has(key, { state: "todo", comment }, since)).toBe(true);
    expect(await source.has(key, { comment: "Ready" }, since)).toBe(false);
    expect(await source.has(key, { comment }, since + hour)).toBe(false);
  });

  test("refuses a bad key, and takes a bad token for an outage", async () => {
    await using fake = start();
    for (const key of ["GONE-7", "../myself"])
      expect(await failureOf(ticketSources(fake.env)[0].change(key, { comment: "Hello" }))).not.toBeInstanceOf(
        Unreachable,
      );
    const variable = Object.keys(fake.env).find((name) => name.endsWith("_TOKEN"));
    const [source] = ticketSources({ ...fake.env, [variable]: "wrong" });
    expect(await failureOf(source.changed(undefined, []))).toBeInstanceOf(Unreachable);
  });
});

describe.concurrent("Jira", () => {
  test("a move that the workflow lacks names those it has, and leaves no comment", async () => {
    await using fake = startFakeAtlassian();
    const issue = fake.addIssue("Work", { leadsTo: ["Blocked", "In Progress"] });
    const [source] = ticketSources(fake.env);
    const error = await failureOf(source.change(issue.key, { state: "done", comment: "Done" }));
    expect(error).not.toBeInstanceOf(Unreachable);
    expect([error.message, issue.comments]).toEqual([expect.stringContaining("Blocked, In Progress"), []]);
    await source.change(issue.key, { state: "in-progress" });
    expect(issue.status).toBe("In Progress");
  });

  test("a comment refused after a move does not pass for nothing having happened", async () => {
    await using fake = startFakeAtlassian();
    const { key } = fake.addIssue("Work");
    fake.intercept = ({ path, headers }) =>
      path.endsWith("/comment") && Response.json({ errors: { body: headers.get("authorization") } }, { status: 400 });
    const error = await failureOf(ticketSources(fake.env)[0].change(key, { state: "done", comment: "Done" }));
    expect(error).toBeInstanceOf(Unreachable);
    expect(error.message).toMatch(/was moved.*\(Basic \[token\]\)/);
  });

  test("a comment on Data Center holds no markup", async () => {
    await using fake = startFakeAtlassian({ isCloud: false });
    const issue = fake.addIssue("Work");
    await ticketSources(fake.env)[0].change(issue.key, { comment: "[~reviewer] !a.png!" });
    expect(issue.comments[0].body).toBe("\\[\\~reviewer\\] \\!a.png\\!");
  });
});
