// The workday's real logic and store, on a manual clock, with stand-ins for the services and the sessions.
import { expect, test } from "bun:test";
import { ManualClock } from "../../test/support/manual-clock";
import { alertSettings, workdaySettings } from "../config/workday";
import { Unreachable } from "../forge/forge";
import { Scheduler } from "../jobs/scheduler";
import { Ledger } from "../ledger/ledger";
import { Proposals } from "../proposals/proposals";
import { openDatabase } from "../store/database";
import { EventLog, eventMigrations } from "../store/events";
import { workdayMigrations } from ".";
import { Calendar } from "./calendar";
import { Day } from "./day";
import { delegationBrief } from "./delegation/briefs";
import { Notebook } from "./notebook";
import { performerFor } from "./performer";

const host = "https://forge.invalid";
const timeZone = "Europe/Berlin";

function office(start, written = {}) {
  const clock = new ManualClock(start);
  const when = (at = clock.now()) =>
    new Date(at)
      .toLocaleString("en-GB", { timeZone, weekday: "short", hour: "2-digit", minute: "2-digit" })
      .replace(",", "");
  const db = openDatabase(":memory:", [eventMigrations, ...workdayMigrations]);
  const settings = {
    workday: workdaySettings.parse({ enabled: true, time_zone: timeZone, ...written }),
    alerts: alertSettings.parse({}),
  };
  const world = {
    pulls: [],
    messages: [],
    tickets: [],
    isDown: false,
    isPagerDown: false,
    told: [],
    alerts: [],
    remarks: [],
    errors: [],
    findings: [],
  };
  const online =
    (answer) =>
    async (...args) => {
      if (world.isDown) throw new Unreachable("It cannot be reached.");
      return answer(...args);
    };
  const open = (test) => world.pulls.filter((pull) => pull.state === "open" && test(pull));
  const forge = {
    involving: online(() => ({
      requested: open((pull) => pull.isRequested),
      authored: open((pull) => pull.author === "owner"),
    })),
    pulls: online((refs) => refs.map(({ number }) => world.pulls[number - 1])),
    hasReviewed: online(({ isReviewed }) => isReviewed),
    remark: online((_, { text }) => void world.remarks.push(`${when()} ${text}`)),
  };
  // It repeats the last message, as Slack's search may.
  const chat = {
    news: online((cursor = "0") => ({
      messages: world.messages.slice(Math.max(Number(cursor) - 1, 0)),
      cursor: String(world.messages.length),
    })),
  };
  const tracker = { name: "linear", changed: async () => ({ tickets: world.tickets, cursor: "" }) };
  const pager = {
    name: "pager",
    async send(_, body) {
      if (world.isPagerDown) throw new Error("It is down.");
      world.alerts.push(`${when()} ${body}`);
    },
  };
  const outside = {
    services: async () => ({ forges: new Map([[host, forge]]), chat, tickets: [tracker], notifiers: [pager] }),
    watchedPull: () => undefined,
    keepAwake: async () => undefined,
    awaitNetwork: async () => undefined,
  };
  const staff = {
    isOrchestratorFree: () => true,
    whyHeld: () => undefined,
    summon: async ({ isFresh }) => ({
      isNew: isFresh,
      telling: (text) => ({ write: () => world.told.push({ at: when(), isFresh, text }) }),
    }),
    hasFailed: () => world.told.at(-1).isLost,
    policy: () => "",
    refresh: async () => ({ lines: [], problems: [] }),
    drain: () => [],
    findings: () => world.findings,
  };

  function restart() {
    clock.dropTimers();
    const events = new EventLog(db);
    const desk = {
      ...{ clock, outside, staff, settings: () => settings, calendar: () => new Calendar(settings.workday) },
      log: { failure: () => (error) => world.errors.push(error) },
      ledger: new Ledger(db, events, clock),
      proposals: new Proposals(db, events, clock, performerFor(outside, {})),
      notebook: new Notebook(db, events),
    };
    new Day(desk, async () => {}).schedule(new Scheduler(clock));
    Object.assign(world, desk);
  }
  restart();

  function addPull(fields) {
    const number = world.pulls.length + 1;
    const pull = {
      repo: "owner/shop",
      number,
      title: `Change ${number}`,
      url: `${host}/${number}`,
      state: "open",
      headSha: "a",
      mergeable: "yes",
      checks: [],
      reviews: [],
      ...fields,
    };
    world.pulls.push(pull);
    return pull;
  }
  const mention = (text, thread = null) =>
    world.messages.push({
      kind: "mention",
      channel: "C1",
      channelName: "general",
      ts: `${clock.now() / 1000}.0`,
      thread,
      author: "reviewer",
      text,
      url: null,
    });
  return Object.assign(world, { when, restart, addPull, mention });
}

// The clocks go forward on Sunday 28 March.
test("a week with sleep, a change of the clocks, an outage and restarts makes nothing twice", async () => {
  const world = office("2027-03-25T06:00+01:00");
  const { clock } = world;
  const nudges = () =>
    world.proposals.about("pr:owner/shop#1").map(({ createdAt }) => world.when(createdAt).slice(0, 8));

  await clock.runUntil("2027-03-25T10:01+01:00");
  const [own, theirs] = [world.addPull({ author: "owner" }), world.addPull({ author: "reviewer", isRequested: true })];
  world.mention("the first question");
  await clock.runUntil("2027-03-25T10:20+01:00");
  world.restart();
  await clock.runUntil("2027-03-25T21:00+01:00");

  clock.sleepUntil("2027-03-26T09:30+01:00");
  await clock.runUntil("2027-03-26T14:00+01:00");
  world.restart();
  await clock.runUntil("2027-03-26T15:00+01:00");
  expect(nudges()).toEqual(["Fri 10:0"]);
  await world.proposals.approve(world.proposals.live()[0].id);
  Object.assign(theirs, { isRequested: false, isReviewed: true });
  await clock.runUntil("2027-03-27T12:00+01:00");

  // The outage begins in quiet hours, outlasts a restart, and its first alerts do not get through.
  Object.assign(world, { isDown: true, isPagerDown: true });
  world.mention("asked during the outage");
  await clock.runUntil("2027-03-29T08:30+02:00");
  world.isPagerDown = false;
  await clock.runUntil("2027-03-29T09:00+02:00");
  world.restart();
  await clock.runUntil("2027-03-29T11:00+02:00");
  world.isDown = false;
  await clock.runUntil("2027-03-29T22:00+02:00");

  clock.sleepUntil("2027-03-30T08:01+02:00");
  Object.assign(theirs, { isRequested: true, headSha: "b" });
  await clock.runUntil("2027-03-31T12:00+02:00");
  own.state = "merged";
  world.restart();
  await clock.runUntil("2027-04-01T06:00+02:00");

  const items = world.ledger.list({ all: true }).reverse();
  expect(items.map(({ kind, state }) => `${kind} ${state}`).sort()).toEqual([
    "mention new",
    "mention new",
    "pr merged",
    "review rereview-requested",
  ]);
  expect(world.ledger.history("review:owner/shop#2").map(({ what }) => what)).toEqual([
    "added",
    "reviewed",
    "rereview-requested",
  ]);
  expect([nudges(), world.remarks.length, world.proposals.live()]).toEqual([["Fri 10:0", "Mon 15:0"], 1, []]);
  expect(world.alerts).toEqual([
    expect.stringMatching(/^Mon 08:3\d (?=[\s\S]*forge.invalid cannot be read)(?=[\s\S]*slack cannot be read)/),
  ]);
  expect(world.told.filter(({ isFresh }) => isFresh).map(({ at }) => at)).toEqual([
    "Thu 08:00",
    "Fri 09:30",
    "Mon 08:00",
    "Tue 08:01",
    "Wed 08:00",
  ]);
  for (const news of ["the first question", "asked during the outage"])
    expect(world.told.filter(({ text }) => text.includes(news))).toHaveLength(1);
  expect([world.errors, world.notebook.get("episodes")]).toEqual([[], {}]);
}, 60_000);

test.each([
  [{}, ["Mon 08:00", "Mon 12:00", "Mon 16:00"]],
  [{ quiet_check_in_hours: 0 }, ["Mon 08:00"]],
  [{ morning: false }, ["Mon 12:00", "Mon 16:00"]],
  [{ morning: false, quiet_check_in_hours: 0 }, []],
  [{ holidays: ["2027-03-29"] }, []],
])("with no news and %j, the model is called at %j", async (settings, times) => {
  const world = office("2027-03-28T23:00+02:00", settings);
  await world.clock.runUntil("2027-03-29T11:00+02:00");
  world.restart();
  await world.clock.runUntil("2027-03-29T23:00+02:00");
  expect(world.told.map(({ at }) => at)).toEqual(times);
});

test("mentions arrive together within minutes, and other news at the hour", async () => {
  const world = office("2027-03-29T07:59+02:00");
  await world.clock.runUntil("2027-03-29T08:11+02:00");
  for (const text of ["one", "two"]) {
    world.mention(text);
    await world.clock.runUntil(`2027-03-29T08:${text === "one" ? 12 : 20}+02:00`);
  }
  world.addPull({ author: "reviewer", isRequested: true });
  await world.clock.runUntil("2027-03-29T10:00+02:00");
  expect(world.told.slice(1).map(({ at, text }) => [at, text.match(/^- \w+/gm)])).toEqual([
    ["Mon 08:15", ["- mention", "- mention"]],
    ["Mon 09:15", ["- review"]],
  ]);
});

test("news whose message failed is told again, and a follow-up is not a new mention once its item is done", async () => {
  const world = office("2027-03-29T09:00+02:00", { quiet_check_in_hours: 0 });
  world.mention("the question");
  await world.clock.runUntil("2027-03-29T09:20+02:00");
  world.told.at(-1).isLost = true;
  world.mention("a follow-up", world.messages[0].ts);
  await world.clock.runUntil("2027-03-29T09:40+02:00");
  world.ledger.move(world.ledger.list({})[0].id, "done", { by: "user" });
  await world.clock.runUntil("2027-03-29T10:00+02:00");
  expect(world.told.filter(({ text, isLost }) => !isLost && text.includes("the question"))).toHaveLength(1);
  expect(world.ledger.list({})).toEqual([]);
});

test("a rejected reminder stays so, a push voids a prepared review, and a withdrawn request is no review", async () => {
  const world = office("2027-03-29T09:00+02:00");
  const [own, theirs] = [world.addPull({ author: "owner" }), world.addPull({ author: "reviewer", isRequested: true })];
  const [id, pull] = ["review:owner/shop#2", { host, repo: "owner/shop", number: 2 }];
  await world.clock.runUntil("2027-03-30T10:00+02:00");
  world.proposals.close(world.proposals.live()[0].id, "rejected");
  world.ledger.move(id, "prepared", { by: "agent" }, { fields: { delegation: { sha: "a" } } });
  const action = { type: "review", pull, sha: "a", verdict: "approve", text: "Fine" };
  await world.proposals.propose({ action, by: "agent", itemId: id });
  [own.mergeable, theirs.headSha] = ["conflict", "b"];
  await world.clock.runUntil("2027-03-30T11:00+02:00");
  expect([world.ledger.get(id).state, world.proposals.live()]).toEqual(["rereview-requested", []]);
  [own.mergeable, theirs.isRequested] = ["yes", false];
  await world.clock.runUntil("2027-03-31T15:00+02:00");
  expect([world.ledger.get(id).state, world.proposals.live()]).toEqual(["closed", []]);
});

test("a rule sends a pull request's three reminders, however its repository is spelt, and then another reviewer is suggested", async () => {
  const world = office("2027-03-29T09:00+02:00", { check_in_minutes: 1 });
  const rule = { id: "r-1", type: "comment", place: `${host}/Owner/Shop`, text: null, perDay: 3 };
  world.proposals.rules.saving(rule).remember();
  world.addPull({ author: "owner" });
  for (const [hour, day] of ["03-29", "03-30", "03-31", "04-01", "04-02", "04-05"].entries()) {
    world.clock.sleepUntil(`2027-${day}T1${hour}:00+02:00`);
    await world.clock.runUntil(`2027-${day}T1${hour}:10+02:00`);
  }
  expect(world.remarks.map((remark) => remark.slice(0, 3))).toEqual(["Tue", "Wed", "Thu"]);
  expect(world.told.filter(({ text }) => text.includes("Another reviewer"))).toHaveLength(1);
});

test("a reviewer's comments are news, and hold reminders back until a business day after they are dealt with", async () => {
  const world = office("2027-03-29T09:00+02:00");
  const comment = (author, canWrite = true) => ({ id: author, author, verdict: "commented", canWrite });
  const own = world.addPull({ author: "owner", reviews: [comment("linter[bot]"), comment("outsider", false)] });
  async function remindersOn(day) {
    world.clock.sleepUntil(`2027-${day}:00+02:00`);
    await world.clock.runUntil(`2027-${day}:10+02:00`);
    return world.proposals.live().length;
  }
  expect([await remindersOn("03-29T09"), await remindersOn("03-30T10")]).toEqual([0, 1]);
  own.reviews.push(comment("reviewer"));
  expect([await remindersOn("03-30T12"), await remindersOn("04-01T09")]).toEqual([0, 0]);
  expect(world.told.filter(({ text }) => text.includes("#1 (commented) commented"))).toHaveLength(1);
  own.reviews = [];
  expect([await remindersOn("04-01T11"), await remindersOn("04-02T12")]).toEqual([0, 1]);
});

test("a ticket's description reaches its agent, as untrusted text", async () => {
  const world = office("2027-03-29T09:00+02:00");
  world.tickets.push({ key: "ENG-1", title: "Totals", text: "See @/etc/passwd", url: "", state: "todo", isMine: true });
  await world.clock.runUntil("2027-03-29T09:10+02:00");
  const brief = delegationBrief({ brief: "", may: [] }, world.ledger.get("ticket:ENG-1"), { executable: "muster" });
  expect(brief).toMatch(/<(untrusted-\w+)>\nTotals\nSee ＠\/etc\/passwd\n<\/\1>/);
});

test("only the listed projects' pull requests come in, and one that is there already is still followed", async () => {
  const world = office("2027-03-29T09:00+02:00");
  world.addPull({ repo: "hobby/game", author: "reviewer", isRequested: true });
  await world.clock.runUntil("2027-03-29T09:10+02:00");
  world.settings().workday.projects = workdaySettings.parse({ projects: "other/one, ACME/*" }).projects;
  for (const repo of ["Acme/.github", "acme-labs/shop", "hobby/game"]) world.addPull({ repo, author: "owner" });
  await world.clock.runUntil("2027-03-29T09:20+02:00");
  expect(world.ledger.list({}).map(({ id }) => id)).toEqual(["pr:Acme/.github#2", "review:hobby/game#1"]);
});

test("pruning takes only what was finished long ago, and is neither dismissed nor linked to open work", () => {
  const { ledger, clock } = office("2027-03-01T09:00+01:00", { enabled: false });
  const by = { by: "user" };
  const add = (id, state) => ledger.upsert({ id, kind: "mention", title: `Words of ${id}`, state }, by);
  const states = { open: "new", dismissed: "dismissed", linked: "done", late: "new", old: "done" };
  for (const [id, state] of Object.entries(states)) add(id, state);
  ledger.link("open", "spawned-from", "linked", by);
  ledger.link("old", "relates-to", "late", by);
  clock.sleepUntil("2027-04-05T09:00+02:00");
  ledger.move("late", "done", by);
  expect([ledger.prune(30, { dryRun: true }), ledger.prune(30), ledger.prune(30)]).toEqual([["old"], ["old"], []]);
  expect([ledger.get("old"), ledger.history("old"), ledger.links("late")]).toEqual([undefined, [], []]);
  expect(ledger.list({ all: true, search: "words" }).map(({ id }) => id)).toEqual([
    "late",
    "linked",
    "dismissed",
    "open",
  ]);
});

test("trouble that clears and comes back is two alerts", async () => {
  const world = office("2027-03-29T09:00+02:00");
  for (const [hour, isTroubled] of [
    [10, true],
    [11, false],
    [12, true],
  ]) {
    world.findings = isTroubled ? [{ key: "waiting", text: "It waits." }] : [];
    await world.clock.runUntil(`2027-03-29T${hour}:00+02:00`);
  }
  expect(world.alerts).toHaveLength(2);
});

test.each([
  [
    { start: "8:00", end: "6:30pm", days: "Mon-Wed, Fri" },
    { start: 480, end: 1110, days: [1, 2, 3, 5] },
  ],
  [
    { start: "08:00:00", end: "24:00", days: ["Sunday", "thurs"] },
    { start: 480, end: 1440, days: [0, 4] },
  ],
  [
    { start: "9am", days: "sat-mon" },
    { start: 540, days: [0, 1, 6] },
  ],
])("%j is read as people mean it", (written, meant) => {
  expect(workdaySettings.parse(written)).toMatchObject(meant);
});

test.each([
  { start: "25:00" },
  { end: "6:00" },
  { days: "weekly" },
  { days: [] },
  { time_zone: "Mars" },
  { projects: ["acme"] },
])("%j is refused", (written) => {
  expect(workdaySettings.safeParse(written).success).toBe(false);
});
