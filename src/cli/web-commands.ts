import { resolve } from "node:path";
import type { Command } from "commander";
import { connect } from "../client/connect";
import { timeInWords } from "../client/wording";
import { expandHome } from "../config/paths";
import { write } from "../host/output";
import { dryRunOption } from "./options";
import { print, table, wantsJson } from "./output";

const web = async () => (await connect()).api.web;
const file = (path: string) => resolve(expandHome(path));

async function pair(options: Parameters<Awaited<ReturnType<typeof web>>["pair"]>[0], command: Command): Promise<void> {
  const link = await (await web()).pair(options);
  const { url, expiresAt } = link;
  if (!expiresAt) return print(command, link, () => `Would serve the console at ${url}.`);
  // A phone cannot reach a loopback address.
  if (!wantsJson(command) && process.stdout.isTTY && url.startsWith("https:")) {
    const { renderUnicodeCompact } = await import("uqr");
    write(`${renderUnicodeCompact(url, { border: 2 }).replace(/^.+$/gm, "\x1b[97;40m$&\x1b[0m")}\n\n`);
  }
  const rights = options.readOnly
    ? "It can look, and change nothing."
    : "It can do all that you can, so keep it to yourself.";
  print(command, link, () => `${url}\n\nThis link pairs one browser, until ${timeInWords(expiresAt)}. ${rights}`);
}

export function addWebCommands(program: Command): void {
  const group = program.command("web").description("use Muster from a browser or a phone");

  group
    .command("pair", { isDefault: true })
    .description("switch the console on, and print a link that pairs one browser (the default)")
    .option("--read-only", "that browser can look, and change nothing")
    .option("--name <name>", "what to call it")
    .option("--minutes <count>", "how long the link lasts (default: 10)", Number)
    .option("--port <port>", "default: 7468; 0 picks a free one", Number)
    .option("--url <address>", "the https address that browsers use, such as a proxy's")
    .option("--host <ip>", "listen there, rather than on 127.0.0.1; needs --url")
    .option("--cert <file>", "serve TLS with this certificate", file)
    .option("--key <file>", "and this key", file)
    .option(...dryRunOption)
    .action(pair);

  group
    .command("status")
    .description("say whether it is on, and where")
    .action(async (_options, command: Command) => {
      const status = await (await web()).status();
      print(
        command,
        status,
        () => status.problem ?? (status.isOn ? `The console is at ${status.origin}` : "The console is off."),
      );
    });

  group
    .command("off")
    .description("switch it off, and forget its address; devices stay paired")
    .option(...dryRunOption)
    .action(async (options, command: Command) =>
      print(command, await (await web()).off(options), () => `The console ${options.dryRun ? "would be" : "is"} off.`),
    );

  group
    .command("devices")
    .description("list the paired browsers")
    .action(async (_options, command: Command) => {
      const devices = await (await web()).devices();
      const rows = devices.map(({ id, name, isReadOnly, hasPush, seenAt }) => [
        id,
        name,
        isReadOnly ? "read" : "all",
        hasPush ? "on" : "off",
        timeInWords(seenAt),
      ]);
      print(command, devices, () =>
        rows.length > 0
          ? table([["ID", "NAME", "MAY", "PUSH", "LAST SEEN"], ...rows])
          : "No browser is paired. `muster web` pairs one.",
      );
    });

  group
    .command("revoke")
    .description("unpair a browser, and end its open connections")
    .argument("<device>", "its id or name")
    .option(...dryRunOption)
    .action(async (device: string, { dryRun }, command: Command) => {
      const revoked = await (await web()).revoke({ device, dryRun });
      print(command, revoked, () => `${dryRun ? "Would revoke" : "Revoked"} "${revoked.name}".`);
    });
}
