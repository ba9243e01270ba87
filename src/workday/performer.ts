import { MusterError } from "../common/errors";
import type { Remark } from "../forge/forge";
import type { Action } from "../proposals/actions";
import type { Performer } from "../proposals/proposals";
import { refusal } from "../pulls/landing";
import { whyMoved, whyNotGreen } from "../pulls/plan";
import { readUntilRechecked } from "../pulls/standing";
import type { Outside } from "./ports";

type Of<Type extends Action["type"]> = Extract<Action, { type: Type }>;

/** What needs more of the daemon than an outside service. */
export type Hands = {
  run(action: Of<"command">): Promise<string>;
  delegate(action: Of<"delegate">): Promise<string>;
  /** Set by learning, which is built on top of this. */
  note?(action: Of<"note">): Promise<string>;
  mergeMethod(pull: Of<"merge">["pull"]): "merge" | "squash" | "rebase";
};

export function need<T>(service: T | undefined, name: string, step: string): T {
  if (!service) throw new MusterError(`Muster is not connected to ${name}. ${step}.`);
  return service;
}

const remarkOf = (action: Of<"comment" | "review">): Remark => ({
  text: action.text,
  review: action.type === "review" ? { sha: action.sha, verdict: action.verdict } : undefined,
});

export function performerFor(outside: Pick<Outside, "services">, hands: Hands): Performer {
  const chat = async () => need((await outside.services()).chat, "Slack", "Set MUSTER_SLACK_TOKEN");
  const forgeAt = async (host: string) =>
    need((await outside.services()).forges.get(host), host, "Add one of its repositories");
  const tracker = async (name: string) =>
    need(
      (await outside.services()).tickets.find((one) => one.name === name),
      name,
      "Set its token",
    );

  async function merge({ pull: ref, sha }: Of<"merge">): Promise<void> {
    const forge = await forgeAt(ref.host);
    const pull = await readUntilRechecked(async () => (await forge.pulls([ref]))[0]);
    if (!pull) throw new MusterError("The forge no longer has that pull request. Check its address.");
    const obstacle = whyMoved(pull, sha) ?? whyNotGreen(pull, { withoutChecks: true, byUser: true });
    if (obstacle) throw refusal(pull, obstacle);
    await forge.merge(pull, { sha, method: hands.mergeMethod(ref) });
  }

  return {
    async perform({ action }) {
      switch (action.type) {
        case "slack":
          return (await chat()).post(action).then(({ channel, ts }) => `${channel}/${ts}`);
        case "comment":
        case "review":
          return (await forgeAt(action.pull.host)).remark(action.pull, remarkOf(action)).then(() => "posted");
        case "merge":
          return merge(action).then(() => "merged");
        case "ticket":
          return (await tracker(action.tracker))
            .change(action.key, { state: action.state, comment: action.text })
            .then(() => "changed");
        case "command":
          return hands.run(action);
        case "note":
          return need(hands.note, "learning", "Restart the daemon")(action);
        case "delegate":
          return hands.delegate(action);
      }
    },

    async verify({ action, startedAt: since = 0 }) {
      const found = (outcome: string) => (isThere: boolean) => (isThere ? outcome : null);
      switch (action.type) {
        case "slack":
          return (await chat()).find(action, since).then((post) => (post ? `${post.channel}/${post.ts}` : null));
        case "comment":
        case "review":
          return (await forgeAt(action.pull.host))
            .hasRemarked(action.pull, remarkOf(action), since)
            .then(found("posted"));
        case "merge":
          return (await forgeAt(action.pull.host))
            .pulls([action.pull])
            .then(([pull]) => found("merged")(pull?.state === "merged"));
        case "ticket":
          return (await tracker(action.tracker))
            .has(action.key, { state: action.state, comment: action.text }, since)
            .then(found("changed"));
        default:
          return undefined;
      }
    },
  };
}
