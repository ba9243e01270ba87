// From a change in a pane or signal until a client prints the event.
import { readFileSync, writeFileSync } from "node:fs";
import type { World } from "../test/support/world";
import { screenFile } from "./crew";
import { median, repeat, timed } from "./measure";
import { row } from "./report";

export async function hookCall(world: World, name: string) {
  const { id } = await world.session(name);
  const launch = world.tmux("show-environment", "-t", `=${id}`, "MUSTER_LAUNCH").trim().split("=")[1];
  const env = { MUSTER_SESSION: id, MUSTER_LAUNCH: launch };
  return (event: string, fields = {}) =>
    world.spawn(["hook", "fleeting", world.state], {
      env,
      stdin: JSON.stringify({ hook_event_name: event, error: "unknown", ...fields }),
    }).exited;
}

export async function measureStatusDelay(world: World) {
  const follower = world.spawn(["events", "--follow"]);
  let awaited: { name: string; status: string; resolve(): void };
  const lines = new WritableStream({
    write(text) {
      if (awaited && new RegExp(`"name":"${awaited.name}".*"status":"${awaited.status}"`).test(text)) awaited.resolve();
    },
  });
  void follower.stdout.pipeThrough(new TextDecoderStream()).pipeTo(lines);
  await Bun.sleep(500);

  /** Alternates between two statuses, at uneven moments. */
  async function delay(name: string, changes: Record<string, () => unknown>, pauseMs = 100) {
    const samples = await repeat(40, async (round) => {
      await Bun.sleep(pauseMs + ((round * 37) % 350));
      const [status, change] = Object.entries(changes)[round % 2];
      return timed(
        () =>
          new Promise((resolve) => {
            awaited = { name, status, resolve };
            change();
          }),
      );
    });
    return median(samples);
  }

  async function onScreen(name: string, pauseMs?: number) {
    const tty = world.tmux("display-message", "-p", "-t", `=${(await world.session(name)).id}:`, "#{pane_tty}").trim();
    const draw = (scene) => () =>
      writeFileSync(tty, `\x1b[H\x1b[2J${readFileSync(screenFile(scene), "utf8").trimEnd()}`);
    return delay(name, { waiting: draw("permission"), working: draw("streaming") }, pauseMs);
  }

  const { pid } = await world.session("busy-1");
  const state = (status) => () =>
    world.write(
      `.claude/sessions/${pid}.json`,
      JSON.stringify({ sessionId: "11111111-2222-4333-8444-555555555555", startedAt: Date.now(), status }),
    );
  const hook = await hookCall(world, "quiet-2");
  row(
    "Status from a state file, p50",
    await delay("busy-1", { waiting: state("waiting"), working: state("busy") }),
    " ms",
    50,
  );
  const byHook = await delay("quiet-2", { error: () => hook("StopFailure"), idle: () => hook("Stop") });
  row("Status from a hook, its process included, p50", byHook, " ms", 50);
  row("Status from a quiet screen, p50", await onScreen("quiet-1", 400), " ms", 100);
  row("Status from an animating screen, p50", await onScreen("busy-2"), " ms", 100);
  follower.kill();
}
