import { resolve } from "node:path";
import type { Command } from "commander";
import { connect } from "../client/connect";
import { describeEnded, machineFacts, placeInWords } from "../client/fleet-wording";
import { timeInWords } from "../client/wording";
import { MusterError } from "../common/errors";
import { oneLine, plural } from "../common/text";
import { expandHome, findPaths } from "../config/paths";
import type { Api } from "../daemon/api-types";
import { isInstalled, managerFor } from "../service";
import { addOfferOptions, askOffers, askSecret, describeOffers, offersGiven } from "./fleet-offers";
import { addPlacingOptions, requestSession } from "./fleet-request";
import { collect, wholeNumber } from "./input";
import { dryRunOption } from "./options";
import { print, table } from "./output";
import { canAsk, requireConsent } from "./questions";

const fleet = async () => (await connect()).api.fleet;
const file = (path: string) => resolve(expandHome(path));

function describeStatus({ membership, offers }: Awaited<ReturnType<Api["fleet"]["status"]>>): string {
  if (!membership) return "This machine is in no fleet. Make one with `muster fleet init`, or join one with an invite.";
  const { name, role, isHub, servers, isTls, problem, held } = membership;
  return [
    `This machine is ${name}, ${isHub ? "the hub" : role === "worker" ? "a worker" : "an operator"} of the fleet at ${servers.join(", ")}${isTls ? " (TLS)" : ""}. ${problem ?? "It is connected."}`,
    describeOffers(offers),
    ...(held.length > 0
      ? [table([["REQUEST", "STATE", ""], ...held.map(({ name, state, reason }) => [name, state, reason ?? ""])])]
      : []),
  ].join("\n\n");
}

const serviceHint = () =>
  isInstalled(managerFor(findPaths()))
    ? ""
    : "\n\nThe fleet needs this machine's daemon. `muster service install` brings it back after a reboot or a crash.";

function addMembership(group: Command): void {
  group
    .command("status", { isDefault: true })
    .description("say how this machine stands in its fleet (the default)")
    .action(async (_options, command: Command) => {
      const status = await (await fleet()).status();
      print(command, status, () => describeStatus(status));
    });

  group
    .command("init")
    .description("make a fleet, with this machine as its hub; run it again to change its address")
    .option("--name <name>", "this machine's name in it (default: its host name)")
    .option("--host <address>", "the name or IP address that other machines dial (default: only this machine can)")
    .option("--port <port>", "default: 7469", wholeNumber)
    .option("--tls", "use TLS on loopback too; beyond it, TLS is always used")
    .option("--cert <file>", "serve this certificate, rather than one that Muster makes", file)
    .option("--key <file>", "and this key", file)
    .option("--ca <file>", "trust only this authority, rather than the system's", file)
    .option("--server <host:port>", "use an existing NATS server; repeat it for a cluster", collect)
    .option("--replicas <count>", "how many servers of the cluster keep the data", wholeNumber)
    .option("--operator-key <file>", "for a server that has an operator: that operator's seed", file)
    .option("--system-creds <file>", "and credentials of its system account", file)
    .option(...dryRunOption)
    .action(async ({ server, ...options }, command: Command) => {
      const servers = server?.flatMap((list: string) => list.split(","));
      const api = await fleet();
      const plan = await api.init({ ...options, servers, dryRun: true });
      const loss =
        plan.cutOff.length > 0
          ? `At another address, ${oneLine(plan.cutOff.join(", "), 300)} would be cut off until invited again.`
          : "";
      if (options.dryRun)
        return print(command, plan, () =>
          `Would ${plan.membership ? "set the fleet up again" : "make a fleet"}. ${loss}`.trimEnd(),
        );
      if (loss) await requireConsent(command, `${loss} Go on?`);
      const status = await api.init({ ...options, servers });
      const isLocal = status.membership?.servers.every((address) => /^(127\.|localhost:|\[::1])/i.test(address));
      const reach = isLocal ? " Only this machine can reach it; run this again with --host to let others." : "";
      print(
        command,
        status,
        () => `${describeStatus(status)}\n\n\`muster fleet invite NAME\` lets a machine in.${reach}${serviceHint()}`,
      );
    });

  group
    .command("invite")
    .description("print the line and the secret with which one machine can join")
    .argument("<name>", "what that machine is called")
    .option("--operator", "its user may also place, attach and answer across the fleet")
    .option("--minutes <count>", "how long the invite lasts (default: 30)", Number)
    .option(...dryRunOption)
    .action(async (name: string, { operator, ...options }, command: Command) => {
      const made = await (await fleet()).invite({ ...options, name, isOperator: operator });
      print(command, made, () =>
        options.dryRun
          ? `Would invite ${made.name}, as ${made.role}.`
          : `On ${made.name}, run:\n\nmuster fleet join ${made.invite}\n\nIt asks for this secret, which is not shown again:\n\n${made.secret}\n\nThat lets one ${made.role} in, until ${timeInWords(made.expiresAt)}.`,
      );
    });

  addOfferOptions(group.command("join"))
    .description("join a fleet; the secret is asked for, or read from standard input")
    .argument("<invite>", "from `muster fleet invite`")
    .option(...dryRunOption)
    .action(async (invite: string, options, command: Command) => {
      const { api } = await connect();
      const given = offersGiven(options);
      // A mistake in them must not spend the invite.
      const planned = await api.fleet.offer({ ...given, dryRun: true });
      if (options.dryRun) return print(command, planned, () => `Would join, and offer:\n${describeOffers(planned)}`);
      await api.fleet.join({ invite, secret: await askSecret() });
      const asking = () =>
        askOffers(api).catch(() => {
          throw new MusterError("This machine has joined, and offers nothing yet. `muster fleet offer` chooses what.");
        });
      const changes = given ?? (canAsk(command) && !command.optsWithGlobals().yes ? await asking() : undefined);
      if (changes) await api.fleet.offer(changes);
      const status = await api.fleet.status();
      print(command, status, () => describeStatus(status) + serviceHint());
    });

  addOfferOptions(group.command("offer"))
    .description("show or change what this machine offers its fleet")
    .option("--remove <name>", "withdraw an agent, repository, folder or label; its sessions stay", collect)
    .option(...dryRunOption)
    .action(async (options, command: Command) => {
      const [api, given] = [await fleet(), offersGiven(options)];
      const offers = given ? await api.offer({ ...given, dryRun: options.dryRun }) : (await api.status()).offers;
      print(command, offers, () => `${options.dryRun ? "It would offer:\n" : ""}${describeOffers(offers)}`);
    });

  group
    .command("revoke")
    .description("shut a machine out at once, or withdraw its invite")
    .argument("<name>")
    .option(...dryRunOption)
    .action(async (name: string, { dryRun }, command: Command) => {
      const revoked = await (await fleet()).revoke({ name, dryRun });
      const when = revoked.isInForce ? "" : ", which takes effect once the server can be told";
      print(command, revoked, () =>
        dryRun
          ? `Would revoke ${revoked.name}.`
          : `Revoked ${revoked.name}${when}. Agents there keep working; move or release any requests that it has.`,
      );
    });

  group
    .command("leave")
    .description("forget this machine's credential; on the hub, end the fleet")
    .option(...dryRunOption)
    .action(async ({ dryRun }, command: Command) => {
      const api = await fleet();
      const left = await api.leave({ dryRun: true });
      const what = left.wasHub ? "end the fleet, and delete its keys and requests" : "leave the fleet";
      if (!dryRun)
        await requireConsent(command, `This would ${what}. No agent is stopped. Go on?`).then(() => api.leave({}));
      const own =
        left.sessions.length > 0
          ? ` These go on as its own, even if their requests are placed again: ${left.sessions.join(", ")}.`
          : "";
      const rest = left.wasHub ? "" : ` On its hub, \`muster fleet revoke ${left.name}\` takes it off the list.`;
      print(command, left, () => (dryRun ? `Would ${what}.` : `This machine is in no fleet now.${own}${rest}`));
    });
}

function addRequests(group: Command): void {
  addPlacingOptions(group.command("request"))
    .description("ask for a session on some machine, and return at once")
    .argument("<name>")
    .option("-a, --agent <agent>", "default: the first that the machine offers")
    .option("-m, --model <model>", "the model to use")
    .option("--effort <level>", "how hard the model thinks")
    .option("-o, --option <name>", "arguments named in that machine's config; may be repeated", collect)
    .option("-p, --prompt <text>", "the first message, or - to read it from standard input")
    .option(...dryRunOption)
    .action((name: string, options, command: Command) => requestSession(name, options, command, { waits: false }));

  group
    .command("ls")
    .description("list the requests, with where each runs or why it waits")
    .action(async (_options, command: Command) => {
      const requests = await (await fleet()).list();
      const rows = requests.map((row) => [
        row.name,
        placeInWords(row),
        row.state,
        row.machine ?? "",
        row.status ?? "",
        oneLine(row.reason ?? "", 600),
      ]);
      print(command, requests, () =>
        rows.length > 0
          ? table([["NAME", "IN", "STATE", "MACHINE", "STATUS", "WHY"], ...rows])
          : "No requests. Make one with `muster new NAME --on any`.",
      );
    });

  group
    .command("machines")
    .description("list the machines, or say all that one offers")
    .argument("[name]")
    .action(async (name: string | undefined, _options, command: Command) => {
      const machines = (await (await fleet()).machines()).filter((row) => !name || row.name === name.toLowerCase());
      if (machines.length === 0)
        throw new MusterError(`There is no machine called ${name}. \`muster fleet machines\` lists them.`);
      const rows = machines.map(({ name, role, state, seenAt, assigned, running, about }) => [
        name,
        role,
        state === "silent" && seenAt ? `silent since ${timeInWords(seenAt)}` : state,
        `${assigned}/${about?.caps.assigned ?? 0}`,
        `${running}/${about?.caps.running ?? 0}`,
        about?.version ?? "",
        oneLine(
          about ? [...about.agents.map((agent) => agent.name), ...about.repos, ...about.folders].join(", ") : "",
          60,
        ),
      ]);
      const details = machines.flatMap((machine) =>
        machineFacts(machine).flatMap(([label, value]) =>
          name
            ? [[label, value]]
            : /^(Kept|Sessions|Stray)/.test(label)
              ? [[`${label} on ${machine.name}`, value]]
              : [],
        ),
      );
      print(command, machines, () =>
        `${table([["NAME", "ROLE", "STATE", "ASSIGNED", "RUNNING", "VERSION", "OFFERS"], ...rows])}\n\n${table(details)}`.trimEnd(),
      );
    });

  for (const [verb, description] of [
    ["release", "end a request and its session; unsaved or unpushed work stays on its machine"],
    ["move", "end a request's session, and place it again, in a new conversation"],
  ] as const) {
    group
      .command(verb)
      .description(description)
      .argument("<name>")
      .option(...dryRunOption)
      .action(async (request: string, { dryRun }, command: Command) => {
        const ended = await (await fleet())[verb]({ request, dryRun });
        print(command, ended, () =>
          dryRun
            ? `Would ${verb} "${ended.name}"${ended.machine ? `, on ${ended.machine}` : ""}.`
            : describeEnded(ended, verb),
        );
      });
  }

  group
    .command("drain")
    .description("move all of a machine's requests, and give it no more")
    .argument("<machine>")
    .option("--undo", "let it take work again")
    .option(...dryRunOption)
    .action(async (name: string, { undo, dryRun }, command: Command) => {
      const api = await fleet();
      const plan = await api.drain({ name, undo, dryRun: true });
      const moving = `${plural(plan.moving.length, "request")} (${oneLine(plan.moving.join(", "), 300) || "none"})`;
      if (!dryRun && plan.moving.length > 0)
        await requireConsent(command, `Interrupt ${moving}, and start afresh elsewhere?`);
      if (!dryRun) await api.drain({ name, undo });
      const [does, would] = undo
        ? ["takes work again", "would take work again"]
        : [`is being drained of ${moving}`, `would be drained of ${moving}`];
      print(command, plan, () => `${plan.name} ${dryRun ? would : does}.`);
    });

  group
    .command("clear")
    .description("remove the worktree that a request left, if nothing in it is unsaved; its branch stays")
    .argument("<name>")
    .option(...dryRunOption)
    .action(async (request: string, { dryRun }, command: Command) => {
      const outcomes = await (await fleet()).clear({ request, dryRun });
      const line = ({ machine, branch, keptBecause }: (typeof outcomes)[number]) =>
        `The worktree of ${branch} on ${machine} ${keptBecause ? `stays: ${keptBecause}` : dryRun ? "would go" : "is gone, and the branch stays"}.`;
      print(command, outcomes, () => outcomes.map(line).join("\n"));
      if (outcomes.some(({ keptBecause }) => keptBecause)) process.exitCode = 1;
    });
}

export function addFleetCommands(program: Command): void {
  const group = program.command("fleet").description("run sessions on many machines");
  addMembership(group);
  addRequests(group);
}
