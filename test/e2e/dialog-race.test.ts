// A dialog opens in the gap between Muster's look at the screen and its next keys. A stand-in for
// tmux holds back the daemon's command for as long as the test needs to bring the dialog up.
import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { matrix, repeatUntil, tmuxProgram, until, World } from "../support/world";

function stallingWorld(command: string) {
  const world = new World({ agents: true });
  const relay = [process.execPath, join(import.meta.dir, "../support/stalling-relay.ts"), command, world.home];
  const script = `#!/bin/sh\ncase " $* " in *" -C "*) exec ${relay.map((word) => `'${word}'`).join(" ")} '${tmuxProgram}' "$@" ;; esac\nexec '${tmuxProgram}' "$@"\n`;
  world.write("stand-in/tmux", script, 0o755);
  world.env.PATH = `${world.path("stand-in")}:${world.env.PATH}`;
  return world;
}

const dialogs = {
  permission: { cue: (world) => `[[run: touch ${world.path("ran")}]]`, text: /1\. Yes/ },
  question: { cue: () => "[[ask]]", text: /1\. Green/ },
};

const races = matrix(
  [
    ["claude", "permission", "paste-buffer"],
    ["claude", "question", "send-keys"],
    ["codex", "permission", "send-keys"],
  ],
  [
    ["claude", "permission", "send-keys"],
    ["claude", "question", "paste-buffer"],
    ["codex", "permission", "paste-buffer"],
  ],
);

describe.each(races)("real %s, with a %s dialog due just before %s", (agent, kind, command) => {
  test("is not answered, and the message arrives once", async () => {
    await using world = stallingWorld(command);
    const dialog = dialogs[kind];
    const { id } = await world.muster("new", "a", "--agent", agent);
    await world.reach("a", "idle");
    const screen = () => world.tmux("capture-pane", "-p", "-t", `=${id}:`);
    const keys = (...names) => world.tmux("send-keys", "-t", `=${id}:`, ...names);
    world.tmux("set-buffer", `[[late: go]]${dialog.cue(world)}`, ";", "paste-buffer", "-dp", "-t", `=${id}:`);
    await until(() => screen().includes("[[late: go]]"));
    keys("Enter");
    await until(() => world.model.requests.length === 1);

    const sent = await world.send("a", "y 1 the raced message", "--now");
    await until(() => world.file("stalled") !== undefined);
    world.model.release("go");
    // The hook that precedes the dialog is held for a while, but not for ever.
    await until(() => dialog.text.test(screen()), screen);
    world.write("resume", "");

    await until(() => world.file("resumed") !== undefined);
    await world.muster("wait", "a", "--for", "idle", "--timeout", "2").then(
      () => expect.unreachable("the dialog was answered"),
      () => {},
    );
    expect((await world.session("a")).status).toBe("waiting");
    expect(screen()).toMatch(dialog.text);
    expect(world.file("ran")).toBeUndefined();
    expect(world.model.requests).toHaveLength(1);

    await repeatUntil(
      async () => (await world.session("a")).status !== "waiting",
      () => keys("Escape"),
      1200,
    );
    await until(
      async () => (await world.receipt(sent.id)).state === "delivered",
      async () => JSON.stringify(await world.receipt(sent.id)) + screen(),
    );
    await until(() => world.model.requests.at(-1).history.join().includes("the raced message"), screen);
    await world.reach("a", "idle");
    expect(world.model.requests.at(-1).history.join().split("the raced message")).toHaveLength(2);
    expect(world.file("ran")).toBeUndefined();
  });
});
