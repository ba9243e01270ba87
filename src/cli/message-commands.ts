import type { Command } from "commander";
import { acrossRestarts, connect } from "../client/connect";
import { newId, oneLine, sentence } from "../common/text";
import { messageText, seconds } from "./input";
import { dryRunOption } from "./options";
import { print, table } from "./output";

type SendOptions = { wait?: boolean; timeout?: number; now?: boolean; command?: boolean; dryRun?: boolean };

/** With the id chosen here, a daemon that ends before it answers can be asked again, and queues it only once. */
async function queue(message: { session: string; text: string; id: string; dryRun?: boolean }, triesLeft = 3) {
  const { api, daemon, isClosed } = await connect();
  if (daemon.caller === "session" && !message.dryRun)
    return api.fleet.tell({ teammate: message.session, text: message.text });
  try {
    return await api.messages.send(message);
  } catch (error) {
    if (!isClosed() || triesLeft === 1) throw error;
    return queue(message, triesLeft - 1);
  }
}

async function send(
  session: string,
  words: string,
  { wait, timeout, ...how }: SendOptions,
  command: Command,
): Promise<void> {
  const text = await messageText(words);
  const queued = await queue({ session, text, ...how, id: newId("m") });
  if (!queued) return print(command, { id: null, state: "queued" }, () => `Would queue the message for "${session}".`);
  const isWaiting = wait || timeout !== undefined;
  const { id, state, reason } = isWaiting
    ? await acrossRestarts(timeout, (api, timeoutSeconds) => api.messages.wait({ id: queued.id, timeoutSeconds }))
    : queued;
  print(command, { id, state, reason }, () => sentence(`Message ${id} is ${state}${reason ? `: ${reason}` : ""}`));
  if (state !== "delivered" && (isWaiting || state !== "queued")) process.exitCode = 1;
}

export function addMessageCommands(program: Command): void {
  program
    .command("send")
    .description("queue a message, to be typed in when that is safe")
    .argument("<name>")
    .argument("<text>", "the message, or - to read it from standard input; put -- before text that starts with a dash")
    .option("--wait", "return once it is no longer queued; exit 1 unless it was delivered")
    .option("--timeout <seconds>", "wait no longer than this; the message stays queued", seconds)
    .option("--now", "go ahead of the queue, and do not wait for the turn to end")
    .option("--command", "run it as the agent's slash command, not as text")
    .option(...dryRunOption)
    .action(send);

  const messages = program.command("messages").description("see and cancel queued messages");

  messages
    .command("ls", { isDefault: true })
    .description("list the messages that are held, and why")
    .argument("[name]", "only this session's")
    .option("--all", "the last 1,000 in any state")
    .action(async (session: string | undefined, { all }: { all?: boolean }, command: Command) => {
      const receipts = await (await connect()).api.messages.list({ session, all });
      const rows = receipts.map(({ id, session, state, text, reason }) => [
        id,
        session ?? "(removed)",
        state,
        oneLine(text, 40),
        reason ?? "",
      ]);
      print(command, receipts, () =>
        rows.length > 0
          ? table([["ID", "SESSION", "STATE", "TEXT", "WHY"], ...rows])
          : `No messages${all ? "" : " are queued"}.`,
      );
    });

  messages
    .command("show")
    .description("print a message's whole text")
    .argument("<id>")
    .action(async (id: string, _options, command: Command) => {
      const message = await (await connect()).api.messages.show({ id });
      print(command, message, () => message.text);
    });

  messages
    .command("cancel")
    .description("take a message out of the queue")
    .argument("<id>")
    .option(...dryRunOption)
    .action(async (id: string, { dryRun }: { dryRun?: boolean }, command: Command) => {
      const receipt = await (await connect()).api.messages.cancel({ id, dryRun });
      print(command, receipt, () => `${dryRun ? "Would cancel" : "Cancelled"} ${id}.`);
    });
}
