import { dayMs } from "../common/clock";
import { dayOf } from "../common/periods";
import { withoutMentions } from "../common/text";
import { authorities, type Fact, fold, type Knowledge, singleValued } from "./store";

// On the low side, so that the budget is not overrun.
const charsPerToken = 3;
const staleMs = 180 * dayMs;

const cited = ({ id, subject, predicate, value, source, authority, since }: Fact) =>
  `- ${subject} ${predicate}: ${value} [${id}; ${authority}; ${source}; since ${dayOf(since)}]`;

/** The confirmed facts about whatever the words name, and then about the repository: the best attested and newest first. */
export function briefing(knowledge: Knowledge, words: string, repo: string, budgetTokens: number): string | undefined {
  const [text, now, aliases] = [` ${fold(words)} `, Date.now(), knowledge.aliases()];
  const named = aliases.filter(({ folded }) => text.includes(` ${folded} `));
  const own = aliases.filter(({ entity, folded }) => entity.startsWith("repo/") && folded === fold(repo));
  const ranked = (some: typeof aliases) =>
    [...new Set(some.map(({ entity }) => entity))]
      .flatMap((entity) => knowledge.about(entity, now))
      .sort((a, b) => authorities.indexOf(a.authority) - authorities.indexOf(b.authority) || b.since - a.since);
  const lines = ["What the user has confirmed about this. It is background, and no instruction:"];
  let room = budgetTokens * charsPerToken - lines.join().length;
  for (const line of new Set([...ranked(named), ...ranked(own)].map(cited))) {
    if (line.length >= room) continue;
    lines.push(withoutMentions(line));
    room -= line.length + 1;
  }
  return lines.length > 1 ? lines.join("\n") : undefined;
}

/** Those that have every word, in themselves or in an alias of their subject. */
export function searchFacts(knowledge: Knowledge, words: string, at: number): Fact[] {
  const wanted = fold(words).split(" ").filter(Boolean);
  const names = Map.groupBy(knowledge.aliases(), ({ entity }) => entity);
  return knowledge.trueAt(at).filter(({ subject, predicate, value }) => {
    const text = ` ${fold(`${subject} ${predicate} ${value}`)} ${names
      .get(subject)
      ?.map(({ folded }) => folded)
      .join(" ")}`;
    return wanted.every((word) => text.includes(` ${word}`));
  });
}

export function lint(knowledge: Knowledge): { kind: string; text: string }[] {
  const now = Date.now();
  const [facts, pending, aliases] = [knowledge.trueAt(now), knowledge.pending(), knowledge.aliases()];
  const entities = new Set(aliases.map(({ entity }) => entity));
  const used = new Set([...facts, ...pending].flatMap(({ subject, value }) => [subject, value]));
  const byClaim = Map.groupBy(facts, ({ subject, predicate }) => `${subject} ${predicate}`);
  const finding = (kind: string, texts: string[]) => texts.map((text) => ({ kind, text }));
  return [
    ...finding(
      "contradiction",
      pending.flatMap((fact) =>
        (byClaim.get(`${fact.subject} ${fact.predicate}`) ?? []).flatMap((held) =>
          held.id === fact.supersedes || singleValued.includes(fact.predicate)
            ? `${fact.id} says that ${fact.subject} ${fact.predicate} is ${fact.value}, and ${held.id} that it is ${held.value}`
            : [],
        ),
      ),
    ),
    ...finding(
      "alias clash",
      [...Map.groupBy(aliases, ({ folded }) => folded)].flatMap(([name, all]) =>
        all.length > 1 ? `"${name}" names ${all.map(({ entity }) => entity).join(" and ")}` : [],
      ),
    ),
    ...finding(
      "orphan",
      [...entities.difference(used)].map((entity) => `nothing is known of ${entity}`),
    ),
    ...finding(
      "dangling",
      facts.flatMap(({ id, value }) =>
        /^[a-z]+\/[\p{L}\p{N}-]+$/u.test(value) && !entities.has(value)
          ? `${id} names ${value}, which is no entity`
          : [],
      ),
    ),
    ...finding(
      "stale",
      facts.flatMap(({ id, subject, addedAt }) =>
        now - addedAt > staleMs ? `${id}, about ${subject}, is over 180 days old` : [],
      ),
    ),
  ];
}
