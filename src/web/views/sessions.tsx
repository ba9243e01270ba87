import { useSearchParams } from "@solidjs/router";
import { createMemo, Index, Show } from "solid-js";
import { timeInWords } from "../../client/wording";
import { arrange } from "../../common/layout";
import { plural } from "../../common/text";
import type { SessionView } from "../../daemon/api-types";
import { PullChips, StatusChip } from "../parts/badges";
import { Action, SearchBox } from "../parts/controls";
import { dotted, Empty, Page, Rows, Section } from "../parts/page";
import { createLive, useUi } from "../ui";

const Row = (session: SessionView) => (
  <a class="row" href={`/sessions/${session.id}`}>
    <div class="grow">
      <div class="line">
        <strong>{session.name}</strong>
        <Show when={session.unread}>
          <span class="unread" role="img" aria-label="unread" />
        </Show>
      </div>
      <div class="note clipped">
        {dotted(session.remote && `on ${session.machine}`, session.agent, session.branch, session.reason)}
      </div>
      <Show when={session.pull}>
        <div class="line chips">
          <PullChips session={session} />
        </div>
      </Show>
    </div>
    <StatusChip session={session} />
  </a>
);

function Archive(props: { matches(name: string): boolean }) {
  const trash = createLive((api) => api.trash.list(), /^(workspace|session\.removed|layout)/);
  const shown = () => trash.value?.filter(({ name }) => props.matches(name)) ?? [];
  return (
    <Show when={shown().length > 0}>
      <Section title="Archived">
        <Rows each={shown()}>
          {({ id, name, branch, archivedAt, unsavedCount }) => (
            <div class="row">
              <div class="grow">
                <strong>{name}</strong>
                <div class="note">
                  {dotted(
                    branch,
                    timeInWords(archivedAt),
                    unsavedCount > 0 && `keeps ${plural(unsavedCount, "unsaved file")}`,
                  )}
                </div>
              </div>
              <Action
                run={async (api) => {
                  const { setupProblem, branch } = await api.trash.restore({ session: id });
                  return `Restored ${name}${branch ? `, on ${branch}` : ""}. ${setupProblem ?? ""}`;
                }}
              >
                Restore
              </Action>
            </div>
          )}
        </Rows>
      </Section>
    </Show>
  );
}

export function Sessions() {
  const { store, canAct } = useUi();
  const fleet = createLive((api) => api.fleet.status(), /^fleet\.(joined|left)/);
  const [search, setSearch] = useSearchParams<{ q: string }>();
  const matches = (name: string) =>
    name.toLowerCase().includes(
      String(search.q ?? "")
        .trim()
        .toLowerCase(),
    );
  const sections = createMemo(() => {
    const tabs = Map.groupBy(
      store.sessions.filter(({ name }) => matches(name)),
      ({ workspaceId }) => workspaceId,
    );
    return arrange(store.layout.sections, tabs.keys())
      .map(({ name, workspaces }) => ({ name, sessions: workspaces.flatMap((id) => tabs.get(id) ?? []) }))
      .filter(({ sessions }) => sessions.length > 0);
  });
  return (
    <Page
      title="Sessions"
      note={plural(store.sessions.length, "session")}
      actions={
        <>
          <Show when={fleet.value?.membership?.role === "operator"}>
            <a class="button" href="/fleet">
              Fleet
            </a>
          </Show>
          <Show when={canAct}>
            <a class="button primary" href="/sessions/new">
              New
            </a>
          </Show>
        </>
      }
    >
      <SearchBox label="Filter by name" value={search.q} onInput={(q) => setSearch({ q }, { replace: true })} />
      <Index
        each={sections()}
        fallback={
          <Empty title={search.q ? "No session has that name" : "No sessions yet"}>
            A session is one agent, at work in a folder or a worktree of its own.
          </Empty>
        }
      >
        {(section) => (
          <Show when={section().name} fallback={<Rows each={section().sessions}>{Row}</Rows>}>
            <Section title={section().name}>
              <Rows each={section().sessions}>{Row}</Rows>
            </Section>
          </Show>
        )}
      </Index>
      <Archive matches={matches} />
    </Page>
  );
}
