import { z } from "zod";
import { operation } from "../api/operation";
import { iso } from "../common/clock";
import { MusterError } from "../common/errors";
import { newId, oneLine } from "../common/text";
import { argument, word } from "../config/values";
import type { Ledger } from "../ledger/ledger";
import { type Action, detailOf, headlineOf, textOf, verdicts, visibleText } from "../proposals/actions";
import type { Proposals } from "../proposals/proposals";
import type { Rule } from "../proposals/rules";
import type { Proposal } from "../proposals/store";
import type { Repos } from "../repos/store";
import type { EventLog } from "../store/events";
import { ticketStates } from "../tracker/tickets";
import { usableFolder } from "../workspaces/folder";
import type { Books } from "./books";
import { need } from "./performer";
import type { Outside } from "./ports";

type Parts = { books: Books; proposals: Proposals; outside: Outside; repos: Repos; events: EventLog };

const wishSchema = z.object({
  type: z.enum(["slack", "comment", "review", "merge", "ticket", "command"]),
  /** An item's id or address; a channel; a pull request's address; or for a command, a folder. */
  to: argument.max(2000),
  text: z.string().optional(),
  thread: z.string().optional(),
  verdict: word.pipe(z.enum(verdicts)).optional(),
  state: word.pipe(z.enum(ticketStates)).optional(),
  item: z.string().optional(),
  reason: z.string().max(2000).optional(),
});

export const presentProposal = ({
  id,
  action,
  itemId,
  by,
  reason,
  state,
  createdAt,
  approvedBy,
  outcome,
}: Proposal) => ({
  id,
  state,
  headline: headlineOf(action),
  text: textOf(action),
  detail: detailOf(action),
  action,
  item: itemId,
  by,
  reason,
  createdAt: iso(createdAt),
  approvedBy: approvedBy ?? null,
  outcome: outcome ?? null,
});

const mostListed = 200;

export function proposalApi({ books, proposals, outside, repos, events }: Parts) {
  /** Makes a wish exact: which thread, which pull request, which commit. */
  async function resolve(
    { type, to, text = "", thread, verdict, state }: z.output<typeof wishSchema>,
    ledger: Ledger,
  ): Promise<{ action: Action; itemId?: string }> {
    if (type === "command") return { action: { type, dir: usableFolder(to, "Give a folder that exists."), text } };
    const { chat, forges, tickets } = await outside.services();
    const item = ledger.get(to) ?? (type === "ticket" ? ledger.get(`ticket:${to}`) : undefined);
    const itemId = item?.id;
    if (type === "slack") {
      need(chat, "Slack", "Set MUSTER_SLACK_TOKEN");
      const own = (to.includes(":") ? ledger.require(to) : item)?.fields.thread;
      if (item && !own)
        throw new MusterError(`${item.id} has no Slack thread. Give a channel, and the item with --item.`, "usage");
      const replyTo = item?.kind === "mention" ? oneLine(item.title, 80) : undefined;
      return { action: { type, channel: own?.channel ?? to, thread: own?.ts ?? thread, replyTo, text }, itemId };
    }
    if (type === "ticket") {
      if (!state && !text) throw new MusterError("Give a state with --state, or a comment.", "usage");
      if (!item && !/^[a-z][a-z\d_]*-\d+$/i.test(to))
        throw new MusterError(`"${oneLine(to)}" is not a ticket. Give its key, such as ENG-12.`, "usage");
      const tracker = item?.fields.tracker ?? (tickets.length === 1 ? tickets[0]?.name : undefined);
      const key = (item?.id.slice("ticket:".length) ?? to).toUpperCase();
      return {
        action: {
          type,
          tracker: need(tracker, `a tracker that has ${key}`, "Set its token, and run `muster ledger sync`"),
          key,
          state,
          text: text || undefined,
        },
        itemId,
      };
    }
    const [, host = "", repo = "", number] = /^(.+)\/([\w.-]+\/[\w.-]+)\/pulls?\/(\d{1,9})\/?$/.exec(to) ?? [];
    const ref = item?.fields.pull ?? (number ? { host, repo, number: Number(number) } : undefined);
    if (!ref)
      throw new MusterError(`"${oneLine(to)}" is not a pull request. Give its item's id, or its address.`, "usage");
    const [pull] = await need(forges.get(ref.host), oneLine(ref.host), "Add one of its repositories").pulls([ref]);
    if (!pull) throw new MusterError("The forge has no such pull request. Check its address.");
    const known =
      itemId ??
      ["pr", "review"]
        .map((kind) => ledger.get(`${kind}:${ref.repo}#${ref.number}`))
        .find((one) => one?.fields.pull?.host === ref.host)?.id;
    const actions: Record<typeof type, Action> = {
      comment: { type: "comment", pull: ref, text },
      review: { type: "review", pull: ref, sha: pull.headSha, verdict: verdict ?? "comment", text },
      merge: { type: "merge", pull: ref, sha: pull.headSha },
    };
    return { action: actions[type], itemId: known };
  }

  return {
    list: operation("read")
      .input(z.object({ all: z.boolean().default(false) }))
      .handler(({ input, context }) => {
        const own = books.of(context.caller).proposals;
        return (input.all ? own.latest(mostListed) : own.live()).map(presentProposal);
      }),

    show: operation("read")
      .input(z.object({ id: z.string() }))
      .handler(({ input, context }) => presentProposal(books.of(context.caller).proposals.require(input.id))),

    propose: operation("propose")
      .input(wishSchema)
      .handler(async ({ input, context }) => {
        const { ledger, proposals: own, by } = books.of(context.caller);
        const { action, itemId } = await resolve(input, ledger);
        // A pull request is always about its own item, which is what a standing rule goes by.
        const about = "pull" in action || input.item === undefined ? itemId : ledger.require(input.item).id;
        return presentProposal(await own.propose({ action, by, itemId: about, reason: input.reason }));
      }),

    edit: operation("control")
      .input(z.object({ id: z.string(), text: z.string().optional(), verdict: wishSchema.shape.verdict }))
      .handler(({ input: { id, ...changes } }) => presentProposal(proposals.edit(id, changes))),

    rules: operation("read").handler(() => proposals.rules.all()),

    addRule: operation("control")
      .input(
        z.object({
          type: word.pipe(z.enum(["slack", "comment"])),
          place: z.string().trim(),
          text: visibleText.nullable(),
          perDay: z.int().min(1).max(50).default(3),
          dryRun: z.boolean().default(false),
        }),
      )
      .handler(({ input: { dryRun, ...wish } }) => {
        const settings = repos.all().find(({ name }) => name === wish.place)?.settings;
        if (wish.type === "comment" && !settings?.project)
          throw new MusterError(
            `"${oneLine(wish.place)}" is not a repository with a forge. \`muster repo ls\` lists them.`,
          );
        if (wish.type === "slack" && !/^(#[\w.-]+|C[A-Z\d]+)$/.test(wish.place))
          throw new MusterError("Give a channel, as #name or its id. No rule covers a direct message.", "usage");
        const place = wish.type === "comment" ? `${settings?.forge_url}/${settings?.project}` : wish.place;
        // Two rules for one thing would add up their daily limits.
        const same = proposals.rules
          .all()
          .find((one) => one.type === wish.type && one.place === place && one.text === wish.text);
        const rule: Rule = { id: same?.id ?? newId("r"), ...wish, place };
        if (!dryRun) events.commit({ ...rule, type: "rule.added", action: rule.type }, proposals.rules.saving(rule));
        return rule;
      }),

    removeRule: operation("control")
      .input(z.object({ id: z.string(), dryRun: z.boolean().default(false) }))
      .handler(({ input: { id, dryRun } }) => {
        const rule = proposals.rules.get(id);
        if (!rule) throw new MusterError(`There is no rule ${oneLine(id)}. \`muster rule ls\` lists them.`);
        if (!dryRun) events.commit({ type: "rule.removed", id }, proposals.rules.deleting(id));
        return rule;
      }),
  };
}
