import { createMemo, Show } from "solid-js";
import type { Today as Day } from "../../client/workday-wording";
import { Action } from "../parts/controls";
import { Loaded, Page, Rows, Section } from "../parts/page";
import { createLive, useUi } from "../ui";
import { itemPath } from "./item";

function Lines(props: { title: string; lines: Day["done"]; ifNone: string }) {
  const { store } = useUi();
  const sessionIds = createMemo(() => new Map(store.sessions.map(({ name, id }) => [name, id])));
  const isSession = (name: string) => sessionIds().has(name);
  function pathOf(id: string): string {
    if (store.inbox.some((entry) => entry.id === id)) return `/inbox/${id}`;
    return isSession(id) ? `/sessions/${sessionIds().get(id)}` : id.includes(":") ? itemPath(id) : "/sessions";
  }
  return (
    <Section title={props.title}>
      <Rows each={props.lines} ifNone={<p class="muted">{props.ifNone}</p>}>
        {(line) => (
          <a class="row" href={pathOf(line.id)}>
            <div class="grow">
              {isSession(line.id) ? line.id : line.text}
              <div class="note clipped">{isSession(line.id) ? line.text : line.id}</div>
            </div>
          </a>
        )}
      </Rows>
    </Section>
  );
}

export function Today() {
  const today = createLive((api) => api.workday.status(), /^(item|source|config|pull)\.|^(inbox|session\.status)$/);
  return (
    <Page title="Today" note={new Date().toLocaleDateString("en-GB", { dateStyle: "full" })}>
      <Loaded live={today}>
        {(day) => (
          <>
            <Show when={!day().isOn}>
              <p class="notice">
                The workday is off, so no source is read. <code>muster config set workday.enabled true</code> switches
                it on.
              </p>
            </Show>
            <Rows each={day().problems}>{(problem) => <p class="row problem">{problem}</p>}</Rows>
            <Lines title="Needs you" lines={day().needsYou} ifNone="Nothing." />
            <Lines title="In flight" lines={day().inFlight} ifNone="Nothing." />
            <Lines title="Done since the last workday began" lines={day().done} ifNone="Nothing yet." />
            <Show when={day().standUp}>
              <Section title="Stand-up draft">
                <div class="card stack">
                  <pre class="prose">{day().standUp}</pre>
                  <div class="actions">
                    <Action isOwn run={() => navigator.clipboard.writeText(day().standUp).then(() => "Copied.")}>
                      Copy
                    </Action>
                  </div>
                </div>
              </Section>
            </Show>
          </>
        )}
      </Loaded>
    </Page>
  );
}
