import { useNavigate, useSearchParams } from "@solidjs/router";
import { Show } from "solid-js";
import { asUnfinished } from "../../client/ui-wording";
import { timeInWords } from "../../client/wording";
import type { Api } from "../../daemon/api-types";
import { Action, SearchBox } from "../parts/controls";
import { dotted, Empty, Loaded, Rows } from "../parts/page";
import { createLive, useUi } from "../ui";
import { createScan } from "./scan";

export default function Search() {
  const [{ store }, navigate, scan] = [useUi(), useNavigate(), createScan()];
  const [query, setQuery] = useSearchParams<{ q: string }>();
  const hits = createLive((api) => {
    const words = asUnfinished(String(query.q ?? ""));
    return scan.done.then(() => api.history.search({ words, limit: 50 }));
  });
  async function open(api: Api, conversation: string): Promise<void> {
    const { id } = await api.history.open({ conversation });
    await store.arrival(id);
    navigate(`/sessions/${id}/conversation`);
  }
  const none = () => (
    <Empty title={query.q ? "No conversation has that" : "Search every conversation"}>
      Of every agent, also from outside Muster.
    </Empty>
  );
  return (
    <div class="stack">
      <SearchBox label="Search conversations" value={query.q} onInput={(q) => setQuery({ q }, { replace: true })} />
      <Show when={scan.progress()}>{(line) => <p role="status">{line()}</p>}</Show>
      <Loaded live={hits}>
        {(list) => (
          <Rows each={list()} ifNone={none()}>
            {(hit) => (
              <div class="row">
                <div class="grow">
                  {hit.before}
                  <mark>{hit.match}</mark>
                  {hit.after}
                  <div class="note clipped">
                    {dotted(hit.session ?? hit.dir, hit.agent, hit.by, timeInWords(hit.at))}
                  </div>
                </div>
                <Action run={(api) => open(api, hit.conversation)}>{hit.sessionId ? "Open" : "Resume"}</Action>
              </div>
            )}
          </Rows>
        )}
      </Loaded>
    </div>
  );
}
