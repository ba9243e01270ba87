// The refusals of docs/limits.md that no feature's own test meets.
import { Database } from "bun:sqlite";
import { afterAll, beforeAll, expect, test } from "bun:test";
import { once } from "node:events";
import { truncateSync } from "node:fs";
import { createConnection } from "node:net";
import { protocol } from "../../src/api/wire";
import { dial } from "../../src/client/connection";
import { limits } from "../../src/common/limits";
import { pathsIn } from "../../src/config/paths";
import { pairByHand } from "../support/browser";
import { until, World } from "../support/world";

const world = new World();
const connect = () => dial(pathsIn(world.state).socket);
let connection: Awaited<ReturnType<typeof connect>>;

beforeAll(async () => {
  await world.shell("a");
  await world.muster("stop", "a");
  connection = await connect();
});
afterAll(async () => {
  connection.close();
  await world[Symbol.asyncDispose]();
});

const long = (length: number) => "x".repeat(length);
const times = (count: number, ...words: string[]) => Array(count).fill(words).flat();
const job = (...more: string[]) => ["job", "add", "j", "hello", "--session", "a", ...more];
const screen = (text: string) => [
  "explain",
  "--agent",
  "shell",
  "--screen",
  world.write(`screen-${text.length}`, text),
];

/** Returns its number. */
function storeEvent(bytes: number): number {
  using store = new Database(world.path("muster/muster.db"));
  store.run("PRAGMA busy_timeout = 10000");
  const body = JSON.stringify({ type: "large", text: long(bytes) });
  return Number(store.run("INSERT INTO events (at, body) VALUES ('', ?)", [body]).lastInsertRowid);
}

test.each([
  ["a timeout", ["wait", "a", "--for", "idle", "--timeout", "2073601"], "0 to 2073600"],
  ["a saved screen's size", screen(long(limits.screenFileBytes + 1)), "over 4 MB"],
  ["its width", screen(long(1001)), "at most 1000 lines and columns"],
  ["its height", screen("x\n".repeat(1001)), "at most 1000 lines and columns"],
  ["a schedule", job("--cron", long(201)), /cron.*200/],
  ["a gate", job("--cron", "0 8 * * *", "--gate", long(10_001)), /gate.*10000/],
  ["a task's agents", ["task", "hello", ...times(51, "--agent", "shell")], /agents.*50/],
  ["a repository's setting", ["repo", "set", ".", "setup", long(4001)], "4000"],
  ["an item's title", ["ledger", "add", "task", long(2001)], /title.*2000/],
  ["an item's text", ["ledger", "add", "task", "t", "--text", long(20_001)], /text.*20000/],
  ["a page of the ledger", ["ledger", "ls", "--limit", "1001"], /limit.*1000/],
  ["a search of the ledger", ["ledger", "ls", long(201)], /search.*200/],
  ["a report's summary", ["report", "task:1", long(501)], /summary.*500/],
  ["a proposal's text", ["propose", "command", long(20_001)], "at most 20,000"],
  ["a proposal's reason", ["propose", "command", "ls", "--reason", long(2001)], /reason.*2000/],
  [
    "a standing rule's uses",
    ["rule", "add", "slack", "C1", "--text", "hello", "--per-day", "51", "--yes"],
    /perDay.*50/,
  ],
  ["an entity", ["kg", "add", `service/${long(120)}`], "at most 120"],
  ["a fact's value", ["kg", "add", "service/billing", "note", long(501)], "at most 500"],
  ["aliases", ["kg", "add", "service/billing", ...times(21, "--alias", "other")], /aliases.*20/],
  ["a search of transcripts", ["search", long(501)], /words.*500/],
  ["its hits", ["search", "a", "--limit", "201"], /limit.*200/],
  ["the period of impact", ["impact", "--days", "3661"], /days.*3660/],
  ["the period of learning", ["learn", "run", "--hours", "169", "--dry-run"], /hours.*168/],
  ["a bug report's comment", ["bug-report", long(10_001)], /comment.*10000/],
  ["a device's name", ["web", "pair", "--name", long(61), "--dry-run"], /name.*60/],
  ["a link's life", ["web", "pair", "--minutes", "61", "--dry-run"], "at most 60"],
  ["a request's prompt", ["fleet", "request", "r", "--prompt", long(65_537)], "is too long"],
  ["its labels", ["fleet", "request", "r", ...times(21, "--label", "gpu")], /labels.*20/],
  ["its options", ["fleet", "request", "r", ...times(21, "--option", "fast")], /options.*20/],
  ["an invite's life", ["fleet", "invite", "m", "--minutes", "10081"], /minutes.*10080/],
])("%s is refused past its limit, which is named", async (_, args, words) => {
  expect(await world.refusal(...args)).toMatch(words);
});

test.each([
  ["sections", limits.sections, (api, name) => api.layout.addSection({ name })],
  ["jobs", 1000, (api, name) => api.jobs.add({ name, prompt: "hello", cron: "0 0 29 2 *", target: { session: "a" } })],
  ["proposals", 200, (api, text) => api.proposals.propose({ type: "command", to: world.repo, text })],
  [
    "facts",
    200,
    (api, value) => api.knowledge.add({ entity: "service/billing", predicate: "note", value, authority: "inferred" }),
  ],
])("%s are taken up to %d, and no further", async (what, most, add) => {
  await Promise.all(Array.from({ length: most }, (_, number) => add(connection.api, `n${number}`)));
  await expect(add(connection.api, "last")).rejects.toThrow(`${most} ${what}`);
});

test("a full queue takes no more messages", async () => {
  const { id } = await world.send("a", "the first");
  // Each message that is sent costs a disk sync.
  using store = new Database(world.path("muster/muster.db"));
  store.run("PRAGMA busy_timeout = 10000");
  store.run(
    `WITH RECURSIVE copies (n) AS (SELECT 3 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)
     INSERT INTO messages (id, session_id, is_command, is_urgent, queued_at, preview)
     SELECT 'm-' || n, session_id, 0, 0, queued_at, preview FROM copies, messages WHERE id = ?`,
    [limits.queuedMessagesPerSession, id],
  );
  expect((await world.send("a", "the last")).state).toBe("queued");
  expect(await world.refusal("send", "a", "one more")).toContain("10000 messages queued");
});

test("a browser is held to its sockets, the size and rate of its calls, and its requests", async () => {
  const { origin, own, open } = await pairByHand(world);
  const sockets = [];
  while (sockets.length < 33) sockets.push(await open("/api"));
  expect(sockets.indexOf(null)).toBe(32);

  sockets[0].send(long(7 * 1024 ** 2 + 1));
  await until(() => sockets[0].readyState === WebSocket.CLOSED);
  const call = (i) => sockets[1].send(JSON.stringify({ i, p: { u: "/layout/none" } }));
  const answers = [];
  sockets[1].onmessage = ({ data }) => answers.push(data);
  for (let number = 1; number <= 3000; number++) call(String(number));
  await until(() => answers.length >= 3000);
  expect(sockets[1].readyState).toBe(WebSocket.OPEN);
  call("last");
  await until(() => sockets[1].readyState === WebSocket.CLOSED);

  let served = 0;
  while (served <= 1200 && (await fetch(`${origin}/app.webmanifest`, { headers: own })).ok) served++;
  expect(served).toBe(1200 - sockets.length);
});

test("a browser that types too fast is cut off", async () => {
  const { id } = await world.shell("typed", "--", "sh", "-c", "stty raw -echo; exec cat >/dev/null");
  const terminal = await (await pairByHand(world)).open(`/terminal?session=${id}`);
  await once(terminal, "message");
  expect(terminal.readyState).toBe(WebSocket.OPEN);
  terminal.send(Buffer.alloc(4 * 1024 ** 2 + 1, "x"));
  await until(() => terminal.readyState === WebSocket.CLOSED);
  expect((await world.session("typed")).pid).toBeNumber();
  await world.muster("rm", "typed");
});

test("links count as devices, so no more than 100 can be paired", async () => {
  const paired = (await world.muster("web", "devices")).length;
  for (let count = paired; count < 100; count++) await connection.api.web.pair({});
  expect(await world.refusal("web", "pair")).toContain("100 devices");
});

test("a call that is too large is refused by name, and its connection goes on", async () => {
  const { api } = connection;
  // The limit is in bytes, and each of these takes two.
  for (const name of [long(limits.frameBytes * 2), "é".repeat(limits.frameBytes / 2)])
    await expect(api.layout.addSection({ name })).rejects.toThrow("at most 16 MB");
  expect(await api.sessions.list()).toMatchObject([{ name: "a" }]);
});

test("an answer may be larger than a call", async () => {
  const [event] = await connection.api.events.list({ after: storeEvent(limits.frameBytes + 1024 ** 2) - 1 });
  expect(event.type).toBe("large");
});

test("a client that stops reading is disconnected, and the others go on", async () => {
  const stalled = createConnection(pathsIn(world.state).socket).on("error", () => {});
  stalled.write(`${JSON.stringify({ protocol, overrides: {} })}\n`);
  await once(stalled, "data");
  stalled.pause();
  const after = storeEvent(4 * 1024 ** 2) - 1;
  let asked = 0;
  await until(() => {
    stalled.write(`${JSON.stringify({ i: String(++asked), p: { u: "/events/list", b: { json: { after } } } })}\n`);
    return stalled.destroyed;
  });
  expect(asked).toBeGreaterThan(limits.backlogBytes / (4 * 1024 ** 2));
  expect(await connection.api.sessions.list()).toMatchObject([{ name: "a" }]);
});

test("a command under [[on]] runs 120 times in a minute, and no more", async () => {
  await using own = new World();
  own.configure(`[[on]]\nevent = "section.*"\nrun = "echo >> ~/runs"\n`);
  await own.muster("ls");
  const { api, close } = await dial(pathsIn(own.state).socket);
  await Promise.all(Array.from({ length: 130 }, (_, number) => api.layout.addSection({ name: `n${number}` })));
  close();
  await until(() => own.file("runs")?.length >= 120);
  expect((await own.run(["logs"])).stdout).toContain("runs too often");
  await own.muster("down");
  expect(own.file("runs")).toHaveLength(120);
});

test("a plugin's folder that is too large is not copied", async () => {
  world.write("plugin/plugin.toml", 'name = "large"\ncommand = ["true"]\n');
  truncateSync(world.write("plugin/sparse", ""), 501 * 1024 ** 2);
  expect(await world.refusal("plugin", "add", world.path("plugin"), "--yes")).toContain("500 MB");
});

test.each([
  ["config.toml", `#${long(limits.configBytes)}`, "larger than 1 MB"],
  ["agents/own.toml", `#${long(limits.configBytes)}`, "larger than 1 MB"],
  ["config.toml", '[[on]]\nevent = "session.status"\nrun = "true"\n'.repeat(101), /on: .*100/],
])("%s counts as broken past a limit", async (file, text, words) => {
  world.write(`muster/${file}`, text);
  expect(await world.refusal("config", "check")).toMatch(words);
  world.write(`muster/${file}`, "");
});
