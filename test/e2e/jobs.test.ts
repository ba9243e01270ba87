import { expect, test } from "bun:test";
import { addClerk, committing, heard } from "../support/clerk";
import { matrix, until, World } from "../support/world";

const yearly = ["--cron", "@yearly"];
// The clerk is known only by its screen, where a turn must last long enough to be seen.
const visibly = "sleep 1";

function withClerk() {
  const world = new World();
  addClerk(world);
  return world;
}

test("a job previews its runs in its zone, can be edited, and a bad one is refused", async () => {
  await using world = withClerk();
  const add = ["job", "add", "morning", "tidy up"];
  const { next } = await world.muster(...add, "--cron", "0 9 * * MON-FRI", "--tz", "asia/tokyo", "--dry-run");
  expect(next.map((at) => at.slice(11, 16))).toEqual(["00:00", "00:00", "00:00"]);
  expect(await world.refusal(...add, "--cron", "9am")).toContain("five cron fields");
  expect(await world.refusal(...add, "--cron", "0 0 31 2 *")).toContain("never comes");
  expect(await world.refusal(...add, ...yearly, "--tz", "Mars/Base")).toContain("not a time zone");
  expect(await world.refusal(...add, ...yearly, "--session", "nobody")).toContain("no session called");
  expect(await world.muster("job", "ls")).toEqual([]);
  await world.muster(...add, ...yearly);
  expect(await world.refusal(...add, ...yearly)).toContain("already exists");

  const edit = ["job", "edit", "morning"];
  await world.muster(...edit, "--cron", "30 9 * * *", "--tz", "UTC", "--gate", "true");
  expect(await world.refusal(...edit, "--cron", "9am", "--prompt", "lost")).toContain("five cron fields");
  expect(await world.refusal(...edit, "--prompt", "")).toContain("empty");
  expect(await world.refusal(...edit)).toContain("Say what to change");
  await world.muster(...edit, "--name", "early", "--gate", "");
  const [job] = await world.muster("job", "ls");
  expect(job).toMatchObject({ name: "early", prompt: "tidy up", zone: "UTC", gate: null, runs: [] });
  expect(job.next[0]).toContain("T09:30");
});

test("a job messages a session on schedule, without piling up, and stops when paused", async () => {
  await using world = withClerk();
  await world.muster("new", "a");
  await world.muster("stop", "a");
  await world.muster("job", "add", "tick", "check in", "--cron", "* * * * * *", "--session", "a");
  await until(async () =>
    (await world.muster("job", "show", "tick")).runs.some(({ outcome }) => outcome === "skipped"),
  );
  expect(await world.muster("messages", "ls")).toHaveLength(1);
  await world.killDaemon();
  await world.muster("restart", "a");
  await until(() => heard(world).length >= 2);
  expect((await world.muster("job", "pause", "tick")).next).toEqual([]);
  await world.muster("job", "rm", "tick");
  expect(await world.muster("job", "ls")).toEqual([]);
});

test("a gate with no work is quiet, and a broken one is in the inbox until it works", async () => {
  await using world = withClerk();
  await world.muster("job", "add", "triage", "look", ...yearly, "--gate", "~/gate");
  expect(await world.refusal("job", "run", "triage")).toContain("gate is broken: it exited with code 127");
  await world.entry(/gate is broken/);
  world.write("gate", "#!/bin/sh\necho no such module >&2; exit 1", 0o755);
  expect(await world.refusal("job", "run", "triage")).toContain("no such module");
  world.write("gate", "#!/bin/sh\necho nothing new; exit 1", 0o755);
  expect(await world.muster("job", "run", "triage")).toMatchObject({ outcome: "no work", detail: "nothing new" });
  expect([await world.muster("inbox"), await world.muster("ls")]).toEqual([[], []]);
});

test.each([
  ["skip", "skipped", 1, 0],
  ["replace", "started", 1, 1],
  ["allow", "started", 2, 0],
])("with the last run still there, the rule %s has the next one %s", async (rule, outcome, rows, archived) => {
  await using world = withClerk();
  await world.muster("job", "add", "lint", `do: ${visibly}; ${committing("fix")}`, ...yearly, "--overlap", rule);
  await world.muster("job", "run", "lint");
  await until(async () => (await world.events()).some(({ type }) => type === "job.kept"));
  expect((await world.muster("job", "run", "lint")).outcome).toBe(outcome);
  expect([(await world.muster("ls")).length, (await world.muster("trash")).length]).toEqual([rows, archived]);
});

test("a run of real claude that changes nothing leaves only its answer", async () => {
  await using world = new World({ agents: true });
  await world.muster("repo", "add", "--setup", "touch lockfile");
  await world.muster("job", "add", "audit", "[[say: All is well]]", ...yearly);
  await world.muster("job", "run", "audit");
  const last = async () => (await world.muster("job", "show", "audit")).runs.at(-1);
  await until(async () => (await last()).outcome === "no change");
  expect([(await last()).detail, await world.muster("trash")]).toEqual(["All is well", []]);
  expect([await world.muster("ls"), await world.muster("repo", "strays"), world.git("branch")]).toEqual([
    [],
    [],
    "* main",
  ]);
});

test.each([
  ["undid its commit", `${committing("fix")}; git reset -q --hard HEAD~`, 1, 0],
  ["writes a file as it is ended", "trap 'echo late > notes.md; exit' TERM HUP", 1, 0],
  ["wrote only an ignored file", "echo report > report.log", 0, 1],
])("a run that %s loses nothing", async (_, command, rows, archived) => {
  await using world = withClerk();
  world.write("repo/.git/info/exclude", "*.log");
  await world.muster("job", "add", "look", `do: ${visibly}; ${command}`, ...yearly);
  await world.muster("job", "run", "look");
  await until(async () => (await world.events()).some(({ type }) => /^job.(kept|cleaned)/.test(type)));
  expect([(await world.muster("ls")).length, (await world.muster("trash")).length]).toEqual([rows, archived]);
  // One that is restored is the user's: the job neither cleans it up again nor waits for it.
  for (const { id } of await world.muster("trash")) await world.muster("restore", id);
  if (archived) expect((await world.muster("ls"))[0].status).not.toBe("stopped");
  expect((await world.muster("job", "run", "look")).outcome).toBe(archived ? "started" : "skipped");
});

test.each(
  matrix(
    [["removes a run that changed nothing", "true", "job.cleaned", []]],
    [["keeps what the agent wrote last", "echo late > notes.md", "job.kept", ["look"]]],
  ),
)("after a crash in a clean-up, the next daemon %s", async (_, lastAct, event, kept) => {
  await using world = withClerk();
  const onEnd = `touch ~/ending; until [ -e ~/go ]; do sleep 0.05; done; ${lastAct}; exit`;
  await world.muster("job", "add", "halted", "do: touch ~/begun; sleep 60", ...yearly);
  await world.muster("job", "add", "look", `do: ${visibly}; trap '${onEnd}' TERM HUP`, ...yearly);
  await world.muster("job", "run", "halted");
  await until(() => world.file("begun") === "");
  // Stopped by the user, with nothing changed either.
  await world.muster("stop", (await world.muster("ls"))[0].name);
  await world.muster("job", "run", "look");
  await until(() => world.file("ending") === "");
  await world.killDaemon();
  world.write("go", "");
  await world.muster("ls");
  await until(async () => (await world.events()).some(({ type }) => type === event));
  const names = (await world.muster("ls")).map(({ name }) => name.split("-")[0]);
  expect([names, await world.muster("trash")]).toEqual([["halted", ...kept], []]);
  expect((await world.muster("job", "run", "look")).outcome).toBe(kept.length > 0 ? "skipped" : "started");
});
