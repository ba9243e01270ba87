import { z } from "zod";
import { type Caller, operation } from "../api/operation";
import { iso } from "../common/clock";
import { MusterError } from "../common/errors";
import { hasToken } from "../common/secrets";
import { newId, plural } from "../common/text";
import type { Paths } from "../config/paths";
import { word } from "../config/values";
import type { InboxSource } from "../inbox/inbox";
import { visibleText } from "../proposals/actions";
import type { SessionStore } from "../sessions/store";
import { Forgotten } from "./forgotten";
import { lint, searchFacts } from "./recall";
import { authorities, type Fact, fold, hasLapsed, type Knowledge } from "./store";

type Parts = { knowledge: Knowledge; sessions: SessionStore; paths: Paths };

const types = [
  "person",
  "team",
  "process",
  "step",
  "gate",
  "channel",
  "system",
  "repo",
  "service",
  "environment",
  "feature",
  "decision",
  "principle",
  "lesson",
];
/** All that is kept about a person. */
const workAttributes = [
  "title",
  "team",
  "manager",
  "timezone",
  "role",
  "owns",
  "reviews",
  "expertise",
  "handle",
  "hours",
  "prefers",
];
const [mostPending, mostListed] = [200, 100];

const line = (most: number) =>
  visibleText.max(most, `must be at most ${most} characters`).overwrite((text) => text.replace(/\s+/g, " "));
const alias = line(100).refine((text) => fold(text).length > 1, "must have two letters or more");
const day = z.iso.date("must be a date, such as 2027-01-31");
const startOf = (date: string) => new Date(`${date}T00:00`).getTime();
const asOf = day.optional().transform((date) => (date ? new Date(`${date}T23:59:59.999`).getTime() : Date.now()));

const present = ({ addedAt, since, until, ...fact }: Fact) => ({
  ...fact,
  addedAt: iso(addedAt),
  since: iso(since),
  until: until === null ? null : iso(until),
});
const isPerson = ({ kind }: Caller) => kind === "user" || kind === "reader";

export function reviewReminder(knowledge: Knowledge): InboxSource {
  const about = {
    id: "knowledge",
    kind: "alert",
    session: "knowledge",
    sessionId: "",
    detail: "",
    choices: [] as string[],
  } as const;
  function entries() {
    const count = knowledge.pending().length;
    return count > 0
      ? [
          {
            ...about,
            text: `${plural(count, "fact")} to confirm or reject, with \`muster kg review\` or in the console.`,
            act() {},
          },
        ]
      : [];
  }
  return { changed: knowledge.changed, entries };
}

export function knowledgeApi({ knowledge, sessions, paths }: Parts) {
  function entityFor(written: string): { entity: string; name?: string } {
    const [, type = "", name = ""] = /^(\w+)\s*\/(.+)$/.exec(written) ?? [];
    if (!name) return { entity: knowledge.require(written) };
    if (!types.includes(type.toLowerCase()))
      throw new MusterError(`${type} is not a type. Choose from: ${types.join(", ")}.`, "usage");
    if (fold(name).length < 2) throw new MusterError("An entity's name needs two letters or more.", "usage");
    return { entity: `${type.toLowerCase()}/${fold(name).replaceAll(" ", "-")}`, name: name.trim() };
  }

  const show = (entity: string, facts: Fact[]) => ({
    entity,
    aliases: knowledge.aliasesOf(entity),
    facts: facts.map(present),
  });

  return {
    /** Only the user's own word, or what they saw, counts at once. */
    add: operation("propose")
      .input(
        z.object({
          entity: line(120),
          aliases: z.array(alias).max(20).default([]),
          predicate: word.regex(/^[a-z][a-z-]{0,39}$/, "must be a word such as owner or depends-on").optional(),
          value: line(500).optional(),
          source: line(300).optional(),
          authority: word.pipe(z.enum(authorities)).optional(),
          since: day.optional(),
          supersedes: z.string().optional(),
        }),
      )
      .handler(({ input, context: { caller } }) => {
        const { aliases, predicate, value, since } = input;
        const [{ entity, name }, isUser] = [entityFor(input.entity), caller.kind === "user"];
        const all = [entity, ...aliases, value, input.source].join("\n");
        if (Forgotten.read(paths.forgotten).isIn(all))
          throw new MusterError("That names someone who has been forgotten, so it was not kept.");
        if (hasToken(all)) throw new MusterError("That holds a token or a key. Take that out.");
        if (!isUser && (aliases.length > 0 || !predicate))
          throw new MusterError("Only the user may name things. Add a fact, with its source.");
        if (!predicate !== !value) throw new MusterError("Give both a predicate and a value, or neither.", "usage");
        const names = [name ?? [], ...aliases].flat();
        if (!predicate || !value) {
          knowledge.addAliases(entity, names);
          return { ...show(entity, []), fact: null };
        }
        const authority = input.authority ?? (isUser ? "user" : "stakeholder");
        if (!isUser && (authority === "user" || !input.source))
          throw new MusterError("Say where it comes from, with --source. Only the user has the authority `user`.");
        if (entity.startsWith("person/") && (!workAttributes.includes(predicate) || authority === "inferred"))
          throw new MusterError(
            `Of a person only these are kept, and never a guess: ${workAttributes.join(", ")}.`,
            "usage",
          );
        const isConfirmed = isUser && (authority === "user" || authority === "observed");
        const supersedes = input.supersedes ? knowledge.fact(input.supersedes).id : null;
        const same = knowledge
          .about(entity)
          .find(
            (held) =>
              held.subject === entity &&
              held.predicate === predicate &&
              held.value === value &&
              held.until === null &&
              held.since <= Date.now() &&
              (!supersedes || held.supersedes === supersedes) &&
              !hasLapsed(held),
          );
        if (same && !(isConfirmed && (since || same.state !== "confirmed"))) {
          if (aliases.length > 0) knowledge.addAliases(entity, names);
          return { ...show(entity, []), fact: present(same) };
        }
        if (!isConfirmed && knowledge.pending().length >= mostPending)
          throw new MusterError(`${mostPending} facts wait for review already. The user must review some first.`);
        const by = caller.kind === "session" ? `session ${sessions.get(caller.sessionId)?.name}` : caller.kind;
        const fact: Fact = {
          id: newId("f"),
          subject: entity,
          predicate,
          value,
          source: input.source ?? "the user",
          authority,
          by,
          state: isConfirmed ? "confirmed" : "pending",
          addedAt: Date.now(),
          since: since ? startOf(since) : Date.now(),
          until: null,
          supersedes,
        };
        knowledge.add(fact, isUser ? names : undefined);
        return { ...show(entity, []), fact: present(knowledge.fact(fact.id)) };
      }),

    /** With `history`, a person also sees what has ended, waits or was rejected. */
    show: operation("read")
      .input(z.object({ entity: z.string(), asOf, history: z.boolean().default(false) }))
      .handler(({ input, context: { caller } }) => {
        const { entity } = input.entity.includes("/") ? entityFor(input.entity) : { entity: input.entity };
        const found = knowledge.require(entity);
        const facts = knowledge.about(found, input.history ? undefined : input.asOf);
        return show(
          found,
          facts.filter(({ state }) => state === "confirmed" || isPerson(caller)),
        );
      }),

    search: operation("read")
      .input(z.object({ words: z.string().max(200), asOf }))
      .handler(({ input }) => searchFacts(knowledge, input.words, input.asOf).slice(0, mostListed).map(present)),

    pending: operation("control").handler(() => knowledge.pending().map(present)),

    review: operation("control")
      .input(z.object({ confirm: z.array(z.string()).default([]), reject: z.array(z.string()).default([]) }))
      .handler(({ input }) => {
        const verdicts = [
          ...input.confirm.map((id) => [knowledge.fact(id), true] as const),
          ...input.reject.map((id) => [knowledge.fact(id), false] as const),
        ];
        for (const [{ id }, isTrue] of verdicts) knowledge.review(knowledge.fact(id), isTrue);
        return verdicts.map(([{ id }]) => present(knowledge.fact(id)));
      }),

    lint: operation("control").handler(() => lint(knowledge)),
  };
}
