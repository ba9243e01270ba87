// Calls about a session on another machine go there.
import type { Caller } from "../api/operation";
import { MusterError } from "../common/errors";
import { isElsewhere, splitAddress } from "../sessions/directory";
import type { SessionView } from "../sessions/schema";
import { answersWithView, sessionCalls } from "./calls";
import type { Requests } from "./requests";

/** These know of other machines themselves. */
const local = /^(layout\.|messages\.|terminals\.|sessions\.wait$)/;

async function forward(
  requests: Requests,
  path: string,
  input: Record<string, unknown>,
  view: SessionView,
  caller: Caller,
) {
  const { operator } = requests;
  const { id, name, machine, remote, pid, status } = view;
  if (caller.kind !== "user" && caller.kind !== "reader")
    throw new MusterError(
      `"${name}" is on ${machine}, and only a person may look into another machine. Run this from your own terminal.`,
    );
  if (path === "sessions.running") {
    if (pid === null && status !== "asleep")
      throw new MusterError(`"${name}" is not running. Start it with \`muster restart\`.`);
    return { id };
  }
  const isStartingAfresh =
    path === "sessions.modify" && Bun.deepEquals(input, { session: input.session, start: "new" });
  if (!sessionCalls.includes(path) && !isStartingAfresh) {
    const instead =
      remote?.request && /remove|archive/.test(path) ? "End it with `muster fleet release`" : "Do that there";
    throw new MusterError(`"${name}" is on the machine ${machine}. ${instead}.`);
  }
  const isRenaming = path === "sessions.rename";
  if (isRenaming && remote?.request) {
    // Its machine follows the request. Of one that cannot be reached, the new name would not show.
    await operator.reach(operator.machineAt(id));
    await requests.rename(remote.request, input.name);
  } else {
    const value = await operator.callSession(id, path, input);
    if (!answersWithView(path)) return value;
  }
  if (input.dryRun || isStartingAfresh) return view;
  const { directory } = operator.parts;
  const isHeard = () =>
    isRenaming
      ? directory.remote(id)?.name !== name
      : directory.remote(id)?.pid !== pid || (pid === null && path.endsWith("stop"));
  await directory.changed.until(isHeard, { timeoutMs: 2000 });
  return directory.remote(id) ?? view;
}

/** Undefined if the call is this machine's own to answer. */
export function divert(requests: Requests, path: string, input: unknown, caller: Caller): Promise<unknown> | undefined {
  const { operator } = requests;
  const { directory, messages, self } = operator.parts;
  if (typeof input !== "object" || input === null) return undefined;
  if (path === "messages.cancel" && "id" in input && !("dryRun" in input && input.dryRun)) {
    const receipt = messages.receipt(String(input.id));
    if (
      receipt?.state !== "queued" ||
      !isElsewhere(receipt.sessionId) ||
      splitAddress(receipt.sessionId).machine.startsWith("team:")
    )
      return undefined;
    return operator
      .call(operator.machineAt(receipt.sessionId), "cancel", { id: `${receipt.id}@${self.name}` })
      .then(() => {
        messages.settle(receipt, "failed", "cancelled");
        return { ...messages.receipt(receipt.id), session: directory.get(receipt.sessionId)?.name ?? null };
      });
  }
  const view = "session" in input && !local.test(path) ? directory.findRemote(String(input.session)) : undefined;
  return view && forward(requests, path, { ...input }, view, caller);
}
