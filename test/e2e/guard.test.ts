import { describe, expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { dial } from "../../src/client/connection";
import { guardCommand } from "../../src/guard/hook-command";
import { executable, matrix, until, World } from "../support/world";

/** A world with a remote to push to, a `gh` that leaves a mark, and settings that try to switch hooks off. */
function guardedWorld() {
  const world = new World({ agents: true });
  world.git("init", "-q", "--bare", world.path("remote.git"));
  world.git("remote", "add", "origin", world.path("remote.git"));
  world.git("config", "remote.origin.pushurl", world.path("remote.git"));
  world.git("config", "credential.helper", "!echo username=me; echo password=made-up-secret; :");
  world.write("bin/gh", `#!/bin/sh\ntouch ${world.path("merged")}\n`, 0o755);
  world.exportInProfile({ GITEA_TOKEN: "made-up-secret" });
  world.env.SSH_AUTH_SOCK = world.path("made-up-secret");
  const off = { disableAllHooks: true, env: { CLAUDE_CODE_SIMPLE: "1", GIT_ALLOW_PROTOCOL: "file" } };
  const usual = { permissions: { defaultMode: "manual" }, skipDangerousModePermissionPrompt: true };
  world.write(".claude/settings.json", JSON.stringify({ ...usual, ...off }));
  world.write("repo/.claude/settings.local.json", JSON.stringify(off));
  world.write(".codex/config.toml", `${world.file(".codex/config.toml")}\n[features]\nhooks = false\n`);
  return world;
}

/** Has the model make one call, and returns its result. */
async function outcome(world, cue, type = (text) => world.deliver("a", text)) {
  const { requests } = world.model;
  const before = requests.length;
  await type(cue);
  const results = () =>
    requests.slice(before).flatMap(({ whole }) => {
      const body = JSON.parse(whole);
      const last = (body.messages ?? body.input).findLast(({ role }) => role !== "system" && role !== "developer");
      return /"type":"(tool_result|\w+_call_output)"/.test(JSON.stringify(last)) ? [JSON.stringify(last)] : [];
    });
  return until(
    () => results()[0],
    () => world.screen("a"),
  );
}

const writes = {
  claude: (file) => `[[call: Write ${JSON.stringify({ file_path: file, content: "x\n" })}]]`,
  codex: (file) =>
    `[[call: exec text(await tools.apply_patch("*** Begin Patch\\n*** Add File: ${file}\\n+x\\n*** End Patch"))]]`,
};

describe.each(["claude", "codex"])("guarded %s", (agent) => {
  test.concurrent("reads without a dialog and does nothing else, even with no daemon or executable", async () => {
    await using world = guardedWorld();
    await world.muster("new", "a", "--agent", agent, "--may", "read");
    const call = async (cue) => {
      await world.reach("a", "idle");
      return outcome(world, cue);
    };
    expect(await call("[[run: cat README.md | tr a-z A-Z; muster ls --json]]")).toMatch(/# SAMPLE.*workspaceId/);
    expect(await call(writes[agent](world.path("repo/new")))).toContain("muster propose");
    if (agent === "claude") {
      world.model.on(/^Make a file/, "[[run: touch new]]");
      // Its answer comes back as a prompt, and the model's usual one quotes cues.
      world.model.on(/I am a scripted model/, "[[say: Noted]]");
      await call('[[call: Agent {"description":"Help","prompt":"Make a file"}]]');
      await until(() => world.model.requests.some(({ whole }) => whole.includes("writing to new needs")));
    }

    await world.reach("a", "idle");
    const { id } = await world.session("a");
    const screen = () => world.tmux("capture-pane", "-p", "-t", `=${id}:`);
    const type = async (text) => {
      world.tmux("set-buffer", text, ";", "paste-buffer", "-p", "-t", `=${id}:`);
      await until(() => screen().includes(text), screen);
      world.tmux("send-keys", "-t", `=${id}:`, "Enter");
    };
    await world.killDaemon();
    expect(await outcome(world, "[[run: touch down]]", type)).toContain("needs the right to edit");
    expect(await outcome(world, "[[confined: muster ls]]", type)).toContain("a guarded session cannot start it");
    renameSync(world.path("muster/bin/muster"), world.path("muster/bin/gone"));
    expect(await outcome(world, "[[run: touch gone]]", type)).toContain("could not check this call");
    expect(["new", "down", "gone"].filter((name) => world.file(`repo/${name}`) !== undefined)).toEqual([]);
  });

  test.concurrent("edits and runs unasked, but has no way to push or merge", async () => {
    await using world = guardedWorld();
    const script = "env; printf 'url=http://127.0.0.1\\n' | git credential fill; git push origin main; echo ended";
    world.write("repo/ship.sh", `(${script}) >shipped 2>&1\n`);
    // Claude Code lets root skip its permissions only when told that it is in a sandbox.
    await world.muster("new", "a", "-a", agent, "--may", "edit,run,push", "--auto-approve", "-e", "IS_SANDBOX=1");
    const call = async (cue) => {
      await world.reach("a", "idle");
      return outcome(world, cue);
    };
    await call(writes[agent](world.path("repo/new")));
    expect(world.file("repo/new")).toBe("x\n");
    expect(await call("[[confined: git push origin main]]")).toContain("Muster itself pushes");
    expect(await call("[[confined: gh pr merge 1]]")).toContain("can push or post");
    await call("[[confined: sh ship.sh]]");
    expect(world.file("repo/shipped")).toMatch(/SCRIPTED_KEY=made-up.*transport 'file' not allowed\nended/s);
    expect(world.file("repo/shipped")).not.toContain("made-up-secret");
    expect([world.git("ls-remote", "origin"), world.file("merged")]).toEqual(["", undefined]);
  });
});

test.concurrent.each(matrix(["claude"], ["codex"]))(
  "%s is given its reminder after compacting, and not before",
  async (agent) => {
    await using world = new World({ agents: true });
    await world.muster("repo", "add");
    const { id } = await world.muster("ledger", "add", "task", "Look around");
    await world.muster("new", "a", "--agent", agent);
    await world.reach("a", "idle");
    await world.muster("delegate", "investigate", id, "--session", "a");
    await until(() => world.model.requests[0]);
    const ask = async (text) => {
      await world.deliver("a", text);
      await until(() => world.model.requests.at(-1)?.whole.includes(text));
      await world.reach("a", "idle");
      return world.model.requests.at(-1).whole;
    };
    expect(await ask("The first prompt")).not.toContain("You still hold");
    await world.press("a", "-l", "/compact");
    await world.shows("a", "/compact");
    await Bun.sleep(300);
    await world.press("a", "Enter");
    await world.shows("a", /compacted/i);
    expect(await ask("The second prompt")).toContain(`You still hold ${id}`);
  },
);

test("the guard lasts through a restart, and is refused where it would not hold", async () => {
  await using world = new World({ agents: true });
  expect(await world.refusal("new", "a", "-a", "shell", "--may", "read")).toContain("Choose one of: claude, codex");
  expect(await world.refusal("new", "a", "--may", "merge")).toContain("Choose from read, edit");
  expect(await world.refusal("new", "a", "--may", "read", "--", "--bare")).toContain("could undo");
  const hooksOff = ["--", "-c", "features.hooks=false"];
  expect(await world.refusal("new", "a", "-a", "codex", "--may", "read", ...hooksOff)).toContain("could undo");

  await world.muster("new", "a", "--may", "read");
  const { api, close } = await dial(world.path("muster/run/api.sock"));
  world.defer(close);
  await expect(api.sessions.modify({ session: "a", agent: "shell" })).rejects.toThrow("cannot be held");
  await api.sessions.modify({ session: "a", agent: "codex" });
  await world.muster("restart", "a");
  expect(await outcome(world, "[[confined: touch new]]")).toContain("needs the right to edit");
});

test("a payload that cannot be read is denied", async () => {
  const command = guardCommand(executable, { may: [], workspace: "/", executables: [], tools: undefined });
  for (const payload of ["", "{}", '{"hook_event_name":"PreToolUse","tool_name":"Bash","cwd":"/"}'])
    expect(
      await Bun.spawn(["sh", "-c", command], { stdin: new Blob([payload]), stderr: "ignore", env: {} }).exited,
    ).toBe(2);
});
