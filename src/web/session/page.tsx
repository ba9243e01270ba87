import { useNavigate, useParams } from "@solidjs/router";
import { createEffect, lazy, Show } from "solid-js";
import { Dynamic } from "solid-js/web";
import type { Api, SessionView } from "../../daemon/api-types";
import { PullChips, StatusChip } from "../parts/badges";
import { Action } from "../parts/controls";
import { dotted, Empty, Page } from "../parts/page";
import { Tabs, useTab } from "../parts/tabs";
import { useUi } from "../ui";
import { endRequest } from "../views/fleet";
import { Changes } from "./changes";
import { Composer } from "./composer";
import { Conversation } from "./conversation";
import { Progress } from "./progress";

const tabs = {
  terminal: lazy(() => import("./terminal")),
  conversation: Conversation,
  changes: Changes,
  progress: Progress,
};

function Session(props: { session: SessionView }) {
  const { session } = props;
  const { store, canAct } = useUi();
  const [tab, navigate] = [useTab(tabs), useNavigate()];
  const named = { session: session.id };
  createEffect(
    () =>
      canAct &&
      session.unread &&
      !document.hidden &&
      store.api.sessions.mark({ ...named, isUnread: false }).catch(() => {}),
  );

  const isSure = (verb: string) => session.status !== "working" || confirm(`${session.name} is at work. ${verb} it?`);
  async function archive(api: Api): Promise<string | undefined> {
    const { sessions } = await api.trash.archive({ ...named, dryRun: true });
    if (!confirm(`Archive ${sessions.join(", ")}? Its unsaved work is kept, and it can be restored.`)) return undefined;
    const { name, keptBecause } = await api.trash.archive(named);
    navigate("/sessions");
    return `Archived ${name}.${keptBecause ? ` Its worktree stays: ${keptBecause}.` : ""}`;
  }

  return (
    <Page
      isFull
      title={session.name}
      note={
        <div class="line">
          <StatusChip session={session} />
          <span class="line wide">
            <PullChips session={session} />
          </span>
          <span class="clipped wide">
            {dotted(session.remote && `on ${session.machine}`, session.agent, session.branch, session.reason)}
          </span>
        </div>
      }
      actions={
        <>
          <Show
            when={session.pid}
            fallback={
              <Action class="primary" run={(api) => api.sessions.restart(named)}>
                Start
              </Action>
            }
          >
            <Action run={async (api) => isSure("Stop") && api.sessions.stop(named)}>Stop</Action>
          </Show>
          <Show when={!session.remote}>
            <Action run={archive}>Archive</Action>
          </Show>
          <Show when={session.remote?.request}>
            {(request) => <Action run={(api) => endRequest(api, "release", request(), session.name)}>Release</Action>}
          </Show>
        </>
      }
    >
      <Tabs label="Views of the session" path={`/sessions/${session.id}`} views={tabs} />
      <Dynamic component={tabs[tab()]} session={session} />
      <div class="asking" role="status">
        <Show when={store.inbox.find(({ sessionId, kind }) => sessionId === session.id && kind !== "message")}>
          {(entry) => (
            <a class="notice row" href={`/inbox/${entry().id}`}>
              <span class="grow clipped">{entry().text}</span> <strong>Answer ›</strong>
            </a>
          )}
        </Show>
      </div>
      <Composer session={session} />
    </Page>
  );
}

export function SessionPage() {
  const { store } = useUi();
  const params = useParams();
  const gone = () => (
    <Page title="Session">
      <Empty title="There is no such session">
        It may have been archived. <a href="/sessions">See all sessions</a>
      </Empty>
    </Page>
  );
  return (
    <Show
      keyed
      when={store.sessions.find(({ id, name }) =>
        [id, encodeURIComponent(id), encodeURIComponent(name)].includes(params.id ?? ""),
      )}
      fallback={gone()}
    >
      {(session) => <Session session={session} />}
    </Show>
  );
}
