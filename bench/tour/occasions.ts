// The commands that need something set up for them, or leave the home changed. Each is timed once.
import { Database } from "bun:sqlite";
import { copyFileSync } from "node:fs";
import { dial } from "../../src/client/connection";
import { pollUntil } from "../../src/common/async";
import { pathsIn } from "../../src/config/paths";
import { pairByHand } from "../../test/support/browser";
import { folderIn } from "../../test/support/fleet";
import { openMcp } from "../../test/support/mcp-client";
import { first, runInstaller } from "../../test/support/releases";
import { freePort } from "../../test/support/servers";
import { withServiceManager } from "../../test/support/service";
import { until, World } from "../../test/support/world";
import { timed } from "../measure";

type Time = (name: string, task: () => unknown) => Promise<void>;

async function untilServing(world: World, time: Time): Promise<void> {
  await world.muster("daemon", "stop");
  await time("daemon run", async () => {
    world.follow("daemon", "run");
    let connection: Awaited<ReturnType<typeof dial>>;
    const isServing = async () => {
      connection = await dial(pathsIn(world.state).socket);
      return Boolean(connection);
    };
    if (!(await pollUntil(isServing, 60_000))) throw new Error("The daemon did not start.");
    connection.close();
  });
  await world.muster("ls");
  await Bun.sleep(2000);
  await time("mcp", async () => {
    await using client = await openMcp(world.env);
    await client.tools();
  });
}

async function undoings(world: World, time: Time): Promise<void> {
  await pairByHand(world);
  await time("web revoke", () => world.muster("web", "revoke", "test"));
  await world.muster("daemon", "stop");
  const lesson = {
    id: "l-1",
    at: 0,
    state: "applied",
    file: world.write("notes.md", "- A line <!-- muster l-1 -->\n"),
  };
  {
    using db = new Database(pathsIn(world.state).database);
    db.run("INSERT INTO lessons VALUES (?, ?)", [lesson.id, JSON.stringify(lesson)]);
  }
  await world.muster("daemon", "start").then(() => Bun.sleep(2000));
  await time("learn undo", () => world.muster("learn", "undo", lesson.id));
}

async function fleet(hub: World, time: Time): Promise<void> {
  const run = (verb: string, ...args: string[]) => time(`fleet ${verb}`, () => hub.muster("fleet", verb, ...args));
  const runs = () => until(async () => (await hub.muster("fleet", "ls")).some(({ state }) => state === "running"));
  await hub.muster("fleet", "leave", "--yes");
  await run("init", "--name", "hub", "--port", String(freePort()));
  await using far = new World();
  const { invite, secret } = await hub.muster("fleet", "invite", "far");
  const offers = ["--agent", "shell", "--repo", far.repo, "--folder", folderIn(far, "folder")];
  await time("fleet join", async () => {
    const { code, stderr } = await far.run(["fleet", "join", invite, ...offers], { stdin: secret });
    if (code !== 0) throw new Error(stderr);
  });
  await hub.muster("fleet", "request", "errand", "--agent", "shell", "--repo", "repo").then(runs);
  await run("move", "errand").then(runs);
  await hub.deliver("errand", "git commit -qm Work --allow-empty");
  await hub.reach("errand", "idle");
  await run("release", "errand");
  await run("clear", "errand");
  await run("drain", "far");
  await run("revoke", "far", "--yes");
}

async function releases(world: World, time: Time, url: string): Promise<void> {
  const { dir } = await world.muster("backup");
  copyFileSync(`${dir}/muster.db`, world.path("copy.db"));
  await time("self-check", () => world.muster("self-check", world.path("copy.db")));
  await runInstaller(world, "--from", url, first);
  world.program = world.path(".local/bin/muster");
  await world.muster("daemon", "stop").then(() => world.muster("daemon", "start"));
  for (const name of ["update", "rollback"]) await time(name, () => world.muster(name, "--yes"));
}

async function service(world: World, time: Time): Promise<void> {
  await withServiceManager(world).muster("service", "install");
  for (const verb of ["restart", "stop", "start"]) await time(`service ${verb}`, () => world.muster("service", verb));
}

/** Milliseconds by command. `releasesUrl` has this build and a later one. */
export async function timeOccasions(world: World, releasesUrl: string): Promise<Map<string, number>> {
  const times = new Map<string, number>();
  const time: Time = async (name, task) => void times.set(`\`${name}\``, await timed(task));
  for (const part of [untilServing, undoings, fleet, releases, service]) await part(world, time, releasesUrl);
  return times;
}
