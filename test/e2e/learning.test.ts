import { describe, expect, test } from "bun:test";
import { transcriptName } from "../support/transcripts";
import { until, World } from "../support/world";

const failure = "cannot touch 'build/out': No such file";
const secrets = { planted: `ghp_${"a1B2c3".repeat(6)}`, own: "plain-words-of-my-own-9431" };
const finding = {
  title: "No build folder",
  quote: failure,
  kind: "memory",
  target: "claude",
  text: "Make build/ first.",
};

/** Claude Code writes its transcript a moment after the turn. */
async function turnIsSaved(world: World, lastWords: string, times = 1) {
  await world.reach("a", "idle");
  const file = transcriptName((await world.session("a")).conversationId, world.repo);
  await until(() => {
    const lines = world.file(file).split("\n");
    const said = lines.filter((line) => line.includes('"role":"user"') && line.includes(lastWords));
    const after = lines.slice(lines.lastIndexOf(said.at(-1)));
    return said.length >= times && after.some((line) => line.includes('"role":"assistant"'));
  });
}

async function fail(world: World, nth: number, prompt = "") {
  const before = world.model.requests.length;
  await world.deliver("a", `${prompt} [[run: touch build/out]]`);
  await world.muster("answer", (await world.entry(/touch build/)).id, "yes");
  await until(() => world.model.requests.length >= before + 2);
  await turnIsSaved(world, failure, nth);
}

async function badDay(findings: object[]) {
  const world = new World({ agents: true });
  const isLearning = ({ whole }) => whole.includes("You review one day");
  world.model.onAside((request) => (isLearning(request) ? JSON.stringify({ findings }) : undefined));
  await world.muster("new", "a", "--agent", "claude", "--env", `DEPLOY_TOKEN=${secrets.own}`);
  await fail(world, 1, `use ${secrets.planted} or ${secrets.own}`);
  await fail(world, 2);
  return Object.assign(world, { sent: () => world.model.asides.filter(isLearning) });
}

describe.concurrent("learning, through a real headless Claude Code", () => {
  test("a repeated failure becomes a proposal, whose line is written, followed up and taken out", async () => {
    const invented = { ...finding, title: "Made up", quote: "the moon is made of cheese", text: "Mind the moon." };
    await using world = await badDay([invented, finding]);
    const notes = "# Mine\r\nKeep it short.\r\n";
    world.write(".claude/CLAUDE.md", notes);

    const run = await world.muster("learn");
    expect(run).toMatchObject({ state: "done", dropped: ['"Made up": its quotation is not in the digest'] });
    const [{ whole }, second] = world.sent();
    expect([second, JSON.parse(whole).tools ?? [], whole.includes(failure)]).toEqual([undefined, [], true]);
    for (const secret of Object.values(secrets)) expect(whole).not.toContain(secret);

    const entry = await world.entry(/Make build\/ first|No build folder/);
    expect([run.proposed, world.file(".claude/CLAUDE.md")]).toEqual([[entry.id], notes]);
    await world.muster("answer", entry.id, "approve");
    await until(() => world.file(".claude/CLAUDE.md").startsWith(`${notes}- Make build/ first.`));

    await world.deliver("a", "all is well now");
    await turnIsSaved(world, "all is well now");
    expect((await world.muster("learn")).applied).toMatchObject([{ recurrences: 0, seen: 2 }]);
    await fail(world, 3);
    const { applied, proposed } = await world.muster("learn");
    expect([applied[0].recurrences, proposed]).toEqual([1, []]);

    await world.muster("learn", "undo", applied[0].id);
    expect(world.file(".claude/CLAUDE.md")).toBe(notes);
    expect(await world.refusal("learn", "undo", applied[0].id)).toContain("nothing to undo");
  });

  test("a finding that was rejected is not proposed again, and an answer that is no list fails the run", async () => {
    const findings = [{ ...finding, kind: "policy" }];
    await using world = await badDay(findings);
    await world.muster("rename", "a", "private");
    await world.muster("rm", "private");
    await world.killDaemon();
    const { proposed, cost } = await world.muster("learn");
    expect(world.sent()[0].whole).not.toContain(secrets.own);
    expect((await world.muster("impact")).by.type).toContainEqual(
      expect.objectContaining({ name: "(learning)", cost }),
    );
    await world.muster("answer", proposed[0], "reject");
    await world.killDaemon();
    findings[0].text = "Create the folder beforehand.";
    expect(await world.muster("learn")).toMatchObject({ proposed: [], dropped: [expect.stringContaining("rejected")] });

    world.model.onAside(() => "I would rather not.");
    expect(await world.refusal("learn")).toContain("did not answer with findings");
    expect((await world.muster("learn", "ls")).runs.map(({ state }) => state)).toEqual(["failed", "done", "done"]);
    world.amend("", '[learning]\nexclude = "private"');
    await until(async () => !(await world.muster("learn", "--dry-run")).digest.includes(failure));
  });
});
