import { expect, test } from "bun:test";
import { dirname } from "node:path";
import { tmuxProgram, until, World } from "../support/world";

test("while tmux is stalled every status stands, and following it again spawns no process", async () => {
  await using world = new World();
  const counting = world.write("counted/tmux", `#!/bin/sh\necho "$*" >> ~/spawned\nexec ${tmuxProgram} "$@"\n`, 0o755);
  world.env.PATH = `${dirname(counting)}:${world.env.PATH}`;
  await world.shell("quiet");
  await world.shell("busy", "--", "sh", "-c", "until [ -e ../done ]; do date; sleep 0.05; done");
  await world.reach("busy", "working");
  const standing = async () => (await world.muster("ls")).map(({ status, pid }) => [status, pid]);
  const [before, spawned] = [await standing(), world.file("spawned")];
  expect(spawned).toContain("attach-session");

  const server = Number(world.tmux("display-message", "-p", "#{pid}"));
  process.kill(server, "SIGSTOP");
  world.defer(() => process.kill(server, "SIGCONT"));
  const change = await world.run(["wait", "busy", "--for", "error,unknown,exited,idle", "--timeout", "1"]);
  expect([change.code, await standing(), await world.muster("inbox")]).toEqual([1, before, []]);

  process.kill(server, "SIGCONT");
  world.write("done", "");
  await world.reach("busy", "exited");
  await world.deliver("quiet", "touch ../heard");
  await until(() => world.file("heard") === "");
  expect(world.file("spawned")).toBe(spawned);
});

test("a daemon that is killed with output on its way holds up no pane, and its control client ends too", async () => {
  await using world = new World();
  const script = "while [ ! -f ~/go ]; do sleep 0.05; done; seq 300000; touch ~/done; exec cat";
  const { id } = await world.shell("writer", "--", "sh", "-c", script);
  const { pid } = await world.muster("daemon", "status");
  process.kill(pid, "SIGSTOP");
  world.write("go", "");
  const screen = () => world.tmux("capture-pane", "-p", "-t", `=${id}:`);
  const hasStopped = async (before = screen()) => /\d/.test(before) && before === (await Bun.sleep(200).then(screen));
  await until(() => hasStopped()).finally(() => process.kill(pid, "SIGKILL"));
  await until(() => world.file("done") !== undefined);
  await until(() => world.tmux("list-clients") === "");
  expect(screen()).toContain("300000");
});
