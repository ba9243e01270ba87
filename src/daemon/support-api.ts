// For when something is wrong: the daemon's part of `muster doctor`, and the bug report.
import { z } from "zod";
import { allAgents } from "../agents/registry";
import { operation } from "../api/operation";
import type { Check } from "../common/checks";
import { messageOf } from "../common/errors";
import { plural } from "../common/text";
import { expandHome } from "../config/paths";
import { onePerHost } from "../pulls/forges";
import { specSchema } from "../sessions/schema";
import { isRewired } from "../sessions/wiring";
import { runSetupStep } from "../workday/setup-steps";
import type { Features } from "./features";

async function checkLogins(features: Features): Promise<Check[]> {
  const checks: Check[] = [];
  for (const { name, checkLogin } of allAgents()) {
    if (!checkLogin || !(await features.launcher.find(specSchema.parse({ agent: name }), "/"))) continue;
    const { isOk, text } = await runSetupStep({ login: name }, features);
    const isUsed =
      features.sessions.all().some(({ spec }) => spec.agent === name) ||
      features.config.current().default_agent === name;
    checks.push({ name: `${name} login`, state: isOk ? "ok" : isUsed ? "missing" : "note", found: text });
  }
  return checks;
}

/** Where a session may start with nobody there to answer. */
async function checkTrust({ config, repos, trust }: Features): Promise<Check[]> {
  const { sessions, default_agent } = config.current();
  const places = [
    ...sessions.map(({ dir, agent = default_agent }) => ({ dir: expandHome(dir), agent })),
    ...repos.all().map(({ dir }) => ({ dir, agent: default_agent })),
  ];
  const checks = places.map(async ({ dir, agent }): Promise<Check[]> => {
    const isDue = (await trust.grant({ dir, agent, dryRun: true })).some(({ changed }) => changed);
    return isDue
      ? [
          {
            name: "trust",
            state: "note",
            found: `${agent} will ask whether to trust ${dir}`,
            fix: "`muster trust` there answers ahead.",
          },
        ]
      : [];
  });
  const due = (
    await Promise.all(
      checks.map((check) =>
        check.catch((error): Check[] => [{ name: "trust", state: "missing", found: messageOf(error) }]),
      ),
    )
  ).flat();
  return due.length > 0 || places.length === 0
    ? due
    : [{ name: "trust", state: "ok", found: plural(places.length, "folder") }];
}

function checkTokens({ repos, forges, day, config }: Features): Promise<Check[]> {
  const tokens = [...onePerHost(repos)].map(([url, repo]) =>
    forges.token(repo).then(
      (): Check => ({ name: "token", state: "ok", found: `there is one for ${url}` }),
      (error): Check => ({ name: "token", state: "missing", found: messageOf(error) }),
    ),
  );
  const sources = config.current().workday.enabled ? day.sources.states() : [];
  return Promise.all([
    ...tokens,
    ...sources.map(
      ({ name, problem }): Check => ({ name, state: problem ? "missing" : "ok", found: problem ?? "can be read" }),
    ),
  ]);
}

async function checkRunning({ panes, sessions, fleet, plugins, web }: Features): Promise<Check[]> {
  const waiting = sessions
    .all()
    .filter(isRewired)
    .map(({ name }) => name);
  const link = fleet.store.membership && (await fleet.require()).member.link;
  const problem = (name: string, found: string | null | undefined, fix?: string): Check[] =>
    found ? [{ name, state: "missing", found, fix }] : [];
  return [
    panes.isCurrent
      ? { name: "tmux server", state: "ok", found: plural(panes.count, "pane") }
      : { name: "tmux server", state: "missing", found: "cannot be asked", fix: "`muster logs` says why." },
    ...problem("fleet", link?.problem),
    ...problem("web console", web.problem),
    ...plugins
      .list()
      .flatMap(({ name, state, reason }) =>
        problem(`plugin ${name}`, state === "failed" ? reason : null, "Answer its entry in the inbox."),
      ),
    ...(waiting.length > 0
      ? [
          {
            name: "update",
            state: "note" as const,
            found: `still to be restarted once idle: ${waiting.join(", ")}`,
            fix: "`muster restart` does one now.",
          },
        ]
      : []),
  ];
}

export const supportApi = (features: Features) => ({
  check: operation("control").handler(async () =>
    (await Promise.all([checkRunning, checkLogins, checkTrust, checkTokens].map((check) => check(features)))).flat(),
  ),

  bugReport: operation("control")
    .input(z.object({ comment: z.string().max(10_000).default("") }))
    .handler(async ({ input }) => (await import("./bug-report")).writeBugReport(features, input.comment)),
});
