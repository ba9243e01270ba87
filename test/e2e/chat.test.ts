import { describe, expect, test } from "bun:test";
import { createEmulator } from "emulate";
import { slackChat } from "../../src/chat";
import { MusterError } from "../../src/common/errors";
import { Unreachable } from "../../src/forge/forge";
import { startFakeSlack } from "../support/fake-slack";
import { failureOf } from "../support/forge-stages";
import { freePort } from "../support/servers";

const minute = 60_000;
const day = 1440 * minute;
const textsOf = ({ messages }) => messages.map(({ text }) => text);

/** Polls until one brings nothing new, and checks each against Slack's allowance for a minute. */
async function catchUp(slack, cursor?, threads = []) {
  const chat = slackChat(slack.env);
  const allowed = { "search.messages": 20, "users.info": 100 };
  const seen = new Set();
  for (let before = -1; seen.size > before; ) {
    before = seen.size;
    const news = await chat.news(cursor, threads);
    for (const text of textsOf(news)) seen.add(text);
    cursor = news.cursor;
    for (const [method, calls] of Map.groupBy(slack.requests.splice(0), ({ method }) => method))
      expect(calls.length).toBeLessThanOrEqual(allowed[method] ?? 50);
  }
  return seen;
}

describe.concurrent("Slack", () => {
  test("is off without a token, and its address must be one", () => {
    expect(slackChat({})).toBeUndefined();
    expect(() => slackChat({ MUSTER_SLACK_TOKEN: "xoxp-made-up", MUSTER_SLACK_URL: "nowhere" })).toThrow(
      "MUSTER_SLACK_URL",
    );
  });

  test("the first poll has the last day's mentions, DMs and replies, as a person reads them", async () => {
    await using slack = startFakeSlack();
    const own = slack.say({ channel: "#design", author: "owner", text: "Thoughts?" });
    const other = slack.say({ text: "For nobody" });
    slack.mention("too old", { at: Date.now() - day - minute });
    slack.mention("to self", { author: "owner" });
    slack.say({ text: "Build passed", author: "build-bot", isDm: true });
    slack.mention("see <https://example.invalid/?a=1&amp;b=2|this> in <#C1|ops> &lt;now&gt; <!here>\x1b", {
      thread: other.ts,
    });
    slack.say({ text: "Alone", isDm: true });
    slack.say({ text: "x".repeat(9000), channel: "mpdm-three", isDm: true });
    slack.say({ text: "Looks fine", channel: "design", thread: own.ts });
    const { messages } = await slackChat(slack.env).news(undefined, [own, { channel: "CGONE", ts: "1.1" }]);
    expect(messages).toMatchObject([
      {
        kind: "mention",
        channelName: "general",
        author: "reviewer",
        thread: other.ts,
        text: "@owner see https://example.invalid/?a=1&b=2 in #ops <now> @here␛",
      },
      { kind: "dm", channelName: "reviewer", thread: null, text: "Alone" },
      { kind: "dm", channelName: "mpdm-three", text: `${"x".repeat(3999)}…` },
      { kind: "reply", channelName: "design", thread: own.ts, url: expect.stringContaining("/archives/CDESIGN/p") },
    ]);
  });

  test("what the search shows late, or leaves out of a DM, still comes", async () => {
    await using slack = startFakeSlack();
    const chat = slackChat(slack.env);
    slack.mention("seen", { at: Date.now() - 60 * minute });
    const late = slack.mention("late", { at: Date.now() - 10 * minute, isIndexed: false });
    const first = await chat.news(undefined, []);
    expect(textsOf(first)).toEqual(["@owner seen"]);
    late.isIndexed = true;
    slack.say({ text: "One", isDm: true, isIndexed: false });
    slack.say({ text: "Two", isDm: true });
    expect(textsOf(await chat.news(first.cursor, []))).toEqual(["@owner late", "One", "Two"]);
  });

  test("a group DM that no search finds comes with the round of all conversations", async () => {
    await using slack = startFakeSlack();
    const chat = slackChat(slack.env);
    for (let index = 0; index < 60; index++)
      slack.say({ text: "Long ago", author: `user-${index}`, isDm: true, at: Date.now() - 9 * day });
    slack.say({ text: "Hidden", channel: "mpdm-three", isDm: true, isIndexed: false });
    const first = await chat.news(undefined, []);
    expect(first.messages).toEqual([]);
    expect((await chat.news(first.cursor, [])).messages).toMatchObject([{ kind: "dm", channelName: "mpdm-three" }]);
  });

  test("a backlog of mentions, 300 DMs and 90 threads is read in full, within the limits", async () => {
    await using slack = startFakeSlack();
    for (let index = 0; index < 1000; index++) slack.mention(`m${index}`);
    for (let index = 0; index < 600; index++)
      slack.say({ text: `d${index}`, author: `user-${index % 300}`, isDm: true, isIndexed: index >= 300 });
    const threads = Array.from({ length: 90 }, () => slack.say({ author: "owner", text: "Well?" }));
    for (let index = 0; index < 540; index++)
      slack.say({ text: `r${index}`, thread: threads[index < 90 ? index : 0].ts });
    expect((await catchUp(slack, undefined, threads)).size).toBe(1000 + 600 + 540);
  });

  test("a gap with more than a search can page through loses nothing", async () => {
    await using slack = startFakeSlack();
    const start = JSON.parse((await slackChat(slack.env).news(undefined, [])).cursor);
    const now = Date.now();
    for (let index = 0; index < 10_200; index++) slack.mention(`m${index}`, { at: now - index * 20 * minute });
    const cursor = JSON.stringify({ ...start, mentions: { since: now - 200 * day } });
    expect((await catchUp(slack, cursor)).size).toBe(10_200);
  });

  test("a post pings nobody, and one whose answer is lost is sent once and found", async () => {
    await using slack = startFakeSlack();
    const chat = slackChat(slack.env);
    const { ts: thread } = slack.mention("well?");
    const post = { channel: "#general", thread, text: "<!channel> R&D: https://example.invalid/?a&b" };
    const since = Date.now();
    slack.say({ text: "&lt;!channel&gt; R&amp;D: <https://example.invalid/?a&amp;b>", thread });
    expect(await chat.find(post, since)).toBeUndefined();
    slack.dropNextAnswer();
    expect(await failureOf(chat.post(post))).toBeInstanceOf(Unreachable);
    expect(slack.posts).toMatchObject([{ thread, text: "&lt;!channel&gt; R&amp;D: https://example.invalid/?a&amp;b" }]);
    expect(await chat.find(post, since)).toEqual({ channel: "CGENERAL", ts: slack.posts[0].ts });
    expect(await chat.find(post, since + minute)).toBeUndefined();
    await chat.tellSelf("y".repeat(5000));
    expect(slack.posts[1]).toMatchObject({ channel: "DOWNER", text: `${"y".repeat(3999)}…` });
  });

  test("a refusal is told from an outage, and neither shows the token", async () => {
    await using slack = startFakeSlack();
    const chat = slackChat(slack.env);
    const post = { channel: "#general", text: "Hello" };
    for (const bad of [{ channel: "#nowhere" }, { text: " " }, { text: "z".repeat(4001) }, { thread: "top" }])
      expect(await failureOf(chat.post({ ...post, ...bad }))).toSatisfy(
        (error) => error instanceof MusterError && !(error instanceof Unreachable),
      );
    expect(slack.posts).toEqual([]);
    const failWith = (body, init?) => {
      slack.intercept = () => Response.json({ ok: false, ...body }, init);
      return failureOf(chat.news(undefined, []));
    };
    expect((await failWith({ error: "missing_scope", needed: "search:read" })).message).toContain("scope search:read");
    expect((await failWith({ error: slack.env.MUSTER_SLACK_TOKEN })).message).toContain("([token])");
    for (const error of ["token_revoked", "fatal_error"]) expect(await failWith({ error })).toBeInstanceOf(Unreachable);
    expect(await failWith({ ok: true })).toBeInstanceOf(Unreachable);
  });

  test("finds its own posts and reads a thread on another Slack stand-in", async () => {
    const emulator = await createEmulator({
      service: "slack",
      port: freePort(),
      seed: { tokens: { "xoxp-made-up": { login: "U000000001" } } },
    });
    try {
      const chat = slackChat({ MUSTER_SLACK_URL: `${emulator.url}/api`, MUSTER_SLACK_TOKEN: "xoxp-made-up" });
      const since = Date.now();
      const first = await chat.post({ channel: "general", text: "a < b" });
      expect(await chat.find({ channel: first.channel, text: "a < b" }, since)).toEqual(first);
      const reply = { channel: first.channel, thread: first.ts, text: "And more" };
      expect(await chat.find(reply, since)).toBeUndefined();
      expect(await chat.post(reply)).toEqual(await chat.find(reply, since));
    } finally {
      await emulator.close();
    }
  });
});

// Last, since the wait holds for the port, which another fake could be given.
test("Slack is not asked again before its Retry-After", async () => {
  await using slack = startFakeSlack();
  const chat = slackChat(slack.env);
  slack.intercept = () => new Response("", { status: 429, headers: { "retry-after": "1" } });
  const { retryAt } = await failureOf(chat.news(undefined, []));
  slack.intercept = undefined;
  expect(await failureOf(chat.news(undefined, []))).toBeInstanceOf(Unreachable);
  expect(slack.requests).toHaveLength(1);
  await Bun.sleep(retryAt - Date.now() + 10);
  expect((await chat.news(undefined, [])).messages).toEqual([]);
});
