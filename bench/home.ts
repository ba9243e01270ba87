// A home with every feature on, against stand-ins on loopback.

import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { startFakeGithub } from "../test/support/fake-github";
import { startFakeLinear } from "../test/support/fake-linear";
import { startFakeSlack } from "../test/support/fake-slack";
import { freePort, natsProgram } from "../test/support/servers";
import { projectRoot, World } from "../test/support/world";
import { screenFile } from "./crew";
import { prompt } from "./peers";

/** Default settings, but for a light script in Claude Code's place. */
export function plainHome(): World {
  const world = new World();
  world.write(".bashrc", `PS1='\${MARK:-${prompt}} '\nHISTFILE=\n`);
  world.write(".claude/sessions/.keep", "");
  world.configure(
    `[env]\nSCREEN = "${screenFile("fresh")}"\n[agents.claude]\ncommand = "${import.meta.dir}/stand-in.sh"\n`,
  );
  return world;
}

const features = `
[workday]
enabled = true
days = "mon-sun"
start = "0:00"
end = "23:59"
morning = false
orchestrator = "none"
[alerts]
desktop = false
slack = true
[budget]
daily = 100000
[learning]
enabled = true
at = "23:58"
[[on]]
event = "session.exited"
run = "true"
`;

/** A forge, Slack, Linear, the workday, a budget, learning, a job, an event's command, a plugin, the console and a fleet. */
export async function turnEverythingOn(world: World) {
  const [github, slack, linear] = [startFakeGithub(), startFakeSlack(), startFakeLinear()];
  // A daemon that an agent starts has none of the variables of the user's terminal.
  world.exportInProfile({ ...slack.env, ...linear.env, MUSTER_GITHUB_ENTERPRISE_TOKEN: github.token });
  world.defer(() => Promise.all([github, slack, linear].map((server) => server[Symbol.asyncDispose]())));
  world.amend("", features);
  world.git("clone", "-q", "--bare", ".", world.path("remote.git"));
  world.git("remote", "add", "origin", world.path("remote.git"));
  github.repo("owner/shop");
  for (const setting of Object.entries({ forge_url: github.url, project: "owner/shop", forge: "github" }))
    await world.muster("repo", "set", ...setting);
  await world.muster("job", "add", "weekly", "Look around", "--cron", "@yearly");
  cpSync(join(projectRoot, "examples/worklog"), world.path("worklog"), { recursive: true });
  await world.muster("plugin", "add", world.path("worklog"), "--yes");
  await world.muster("web", "--port", "0");
  world.write("bin/.keep", "");
  symlinkSync(natsProgram, world.path("bin/nats-server"));
  await world.muster("fleet", "init", "--name", "hub", "--port", String(freePort()));
  return Object.assign(world, { github, linear });
}

export function fullHome(prepare = (_world: World) => {}) {
  const world = plainHome();
  prepare(world);
  return turnEverythingOn(world);
}
