import { useSearchParams } from "@solidjs/router";
import { type ParentProps, Show } from "solid-js";
import { dayOf } from "../../common/periods";
import type { Api } from "../../daemon/api-types";
import { Action, SearchBox } from "../parts/controls";
import { dotted, Empty, Facts, Loaded, Rows, Section } from "../parts/page";
import { createLive } from "../ui";

type Fact = Awaited<ReturnType<Api["knowledge"]["search"]>>[number];

const Row = ({ fact, children }: ParentProps<{ fact: Fact }>) => (
  <div class="row">
    <div class="grow">
      <strong>{fact.subject}</strong> {fact.predicate}: {fact.value}
      <div class="note">
        {dotted(fact.id, fact.authority, fact.source, `since ${dayOf(Date.parse(fact.since))}`, `added by ${fact.by}`)}
      </div>
    </div>
    {children}
  </div>
);

export default function Knowledge() {
  const [query, setQuery] = useSearchParams<{ q: string; on: string }>();
  const changes = /^knowledge\./;
  const facts = createLive(
    (api) => api.knowledge.search({ words: query.q ?? "", asOf: query.on || undefined }),
    changes,
  );
  const pending = createLive((api) => api.knowledge.pending(), changes);
  const problems = createLive((api) => api.knowledge.lint(), changes);
  const none = (
    <Empty title="No confirmed fact">
      <code>muster kg add</code> adds one, and <code>muster kg forget</code> erases a person.
    </Empty>
  );
  return (
    <div class="stack">
      <Show when={pending.value?.length}>
        <Section title="To review">
          <Rows each={pending.value ?? []}>
            {(fact) => (
              <Row fact={fact}>
                <Action run={(api) => api.knowledge.review({ confirm: [fact.id] })}>Confirm</Action>
                <Action run={(api) => api.knowledge.review({ reject: [fact.id] })}>Reject</Action>
              </Row>
            )}
          </Rows>
        </Section>
      </Show>
      <search class="filters">
        <SearchBox label="Search facts" value={query.q} onInput={(q) => setQuery({ q }, { replace: true })} />
        <input
          type="date"
          aria-label="As of"
          value={query.on ?? ""}
          onChange={({ target }) => setQuery({ on: target.value }, { replace: true })}
        />
      </search>
      <Loaded live={facts}>
        {(list) => (
          <Rows each={list()} ifNone={none}>
            {(fact) => <Row fact={fact} />}
          </Rows>
        )}
      </Loaded>
      <Show when={problems.value?.length}>
        <Section title="To tidy">
          <Facts each={(problems.value ?? []).slice(0, 50).map(({ kind, text }) => [kind, text])} />
        </Section>
      </Show>
    </div>
  );
}
