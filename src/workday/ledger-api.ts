import { z } from "zod";
import { type Caller, operation } from "../api/operation";
import { iso } from "../common/clock";
import { MusterError } from "../common/errors";
import { newId, oneLine, shortId, slug } from "../common/text";
import { word } from "../config/values";
import type { Ledger } from "../ledger/ledger";
import { allStates, firstState, kinds, type LinkType, linkTypes, movesFrom } from "../ledger/machines";
import type { Item } from "../ledger/tables";
import type { SessionStore } from "../sessions/store";
import { type Books, markerFor } from "./books";
import type { Day } from "./day";

type Parts = { books: Books; sessions: SessionStore; day: Day };

const kind = word.pipe(z.enum(kinds, `must be one of ${kinds.join(", ")}`));
const item = z.string().max(2000);
const filter = z.object({
  kind: kind.optional(),
  state: word.refine((state) => allStates.includes(state), "is not a state of any item").optional(),
  all: z.boolean().default(false),
  search: z.string().max(200).optional(),
  before: item.optional(),
  limit: z.int().min(1).max(1000).default(50),
});
const shownHistory = 200;

/** Its title in short, unless that stands for another, as "c" would for both C++ and C#. */
function workstreamKey(title: string, ledger: Ledger): string {
  const [words, key] = [oneLine(title).toLowerCase(), slug(title).toLowerCase()];
  const holder = ledger.get(`workstream:${key}`);
  return !holder || holder.title.toLowerCase() === words ? key : shortId(key, words);
}

export function ledgerApi({ books, sessions, day }: Parts) {
  function present({ fields: _, sessionId, createdAt, movedAt, ...rest }: Item, caller: Caller) {
    const mark = markerFor(caller);
    const session = sessions.get(sessionId ?? "")?.name ?? null;
    return {
      ...rest,
      title: mark(rest.title),
      text: mark(rest.text),
      session,
      createdAt: iso(createdAt),
      movedAt: iso(movedAt),
    };
  }

  function whole(one: Item, caller: Caller, limit?: number) {
    const [{ ledger }, mark] = [books.of(caller), markerFor(caller)];
    return {
      ...present(one, caller),
      moves: movesFrom(one.kind, one.state),
      links: ledger.links(one.id),
      history: ledger
        .history(one.id, limit)
        .map(({ at, by, what, detail }) => ({ at: iso(at), by, what, detail: mark(detail) })),
    };
  }

  return {
    list: operation("read")
      .input(filter)
      .handler(({ input, context }) =>
        books
          .of(context.caller)
          .ledger.list(input)
          .map((one) => present(one, context.caller))
          .map(({ text: _, ...row }) => row),
      ),

    kinds: operation("read").handler(() => kinds),

    /** One page, with each item's text, links and whole history. */
    export: operation("read")
      .input(filter)
      .handler(({ input, context }) => {
        const { ledger } = books.of(context.caller);
        return ledger.list(input).map((one) => whole(one, context.caller));
      }),

    show: operation("read")
      .input(z.object({ item }))
      .handler(({ input, context }) => {
        const { ledger } = books.of(context.caller);
        return whole(ledger.require(input.item), context.caller, shownHistory);
      }),

    /** With a key, adding it again only brings its words up to date. `siblings` arose from the same item, and may be the same work. */
    add: operation("orchestrate")
      .input(
        z.object({
          kind,
          title: z.string().trim().min(1, "must not be empty").max(2000),
          text: z.string().max(20_000).optional(),
          url: z.url({ protocol: /^https?$/ }).optional(),
          key: z
            .string()
            .trim()
            .regex(/^[\w./#-]{1,200}$/, "must be letters, digits and . / # -")
            .optional(),
          from: item.optional(),
        }),
      )
      .handler(({ input: { key, from, ...draft }, context: { caller } }) => {
        const { ledger, by } = books.of(caller);
        const source = from === undefined ? undefined : ledger.require(from);
        const id = `${draft.kind}:${key ?? (draft.kind === "workstream" ? workstreamKey(draft.title, ledger) : newId("").slice(1))}`;
        const before = ledger.get(id);
        // An agent may reword only what is still a draft of its own kind.
        if (
          before &&
          caller.kind !== "user" &&
          !["task proposed", "outreach draft"].includes(`${before.kind} ${before.state}`)
        )
          return { ...present(before, caller), siblings: [] };
        // What the user asks for needs no accepting.
        const state = draft.kind === "task" && caller.kind === "user" ? "accepted" : firstState(draft.kind);
        const added = ledger.upsert(
          { ...draft, id, state },
          { by, news: caller.kind === "user" ? "routine" : undefined },
        );
        if (source) ledger.link(added.id, "spawned-from", source.id, { by });
        const siblings = (source ? ledger.links(source.id) : [])
          .flatMap(({ type, item: other }) => (type === "spawned" && other !== added.id ? ledger.require(other) : []))
          .filter((other) => other.kind === added.kind)
          .map((other) => ({ id: other.id, state: other.state }));
        return { ...present(added, caller), siblings };
      }),

    move: operation("orchestrate")
      .input(
        z.object({
          item,
          state: word,
          note: z.string().max(20_000).optional(),
          force: z.boolean().default(false),
          dryRun: z.boolean().default(false),
        }),
      )
      .handler(({ input: { state, note: detail, force, dryRun, ...input }, context: { caller } }) => {
        const { ledger, by } = books.of(caller);
        const one = ledger.require(input.item);
        if (one.state !== state) ledger.check(one, state, force);
        if (caller.kind !== "user" && one.sessionId)
          throw new MusterError(`${one.id} is held by a session, so only the user may move it. Wait for its report.`);
        if (caller.kind !== "user" && one.state === "proposed" && state === "accepted")
          throw new MusterError(`Only the user may accept "${oneLine(one.title)}". \`muster delegate\` asks them.`);
        const patch = one.state === "delegated" ? { sessionId: null } : {};
        return present(dryRun ? { ...one, state } : ledger.move(one.id, state, { by, detail, force }, patch), caller);
      }),

    link: operation("orchestrate")
      .input(
        z.object({
          item,
          type: word.overwrite((text) => text.replace("_", "-")).pipe(z.enum(Object.keys(linkTypes) as LinkType[])),
          other: item,
          remove: z.boolean().default(false),
        }),
      )
      .handler(({ input, context }) => {
        const { ledger, by } = books.of(context.caller);
        ledger.link(input.item, input.type, input.other, { by }, input);
        return whole(ledger.require(input.item), context.caller, 0);
      }),

    prune: operation("control")
      .input(
        z.object({
          olderThan: z
            .int()
            .min(14, "must be 14 days or more, since replies to newer items are still followed")
            .default(30),
          dryRun: z.boolean().default(false),
        }),
      )
      .handler(({ input, context }) => ({
        count: books.of(context.caller).ledger.prune(input.olderThan, input).length,
      })),

    /** Reads every source now. */
    sync: operation("control").handler(async () => {
      await day.sync();
      return day.sources.states().map(({ name, problem = null }) => ({ name, problem }));
    }),
  };
}
