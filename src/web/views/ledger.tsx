import { useSearchParams } from "@solidjs/router";
import { For, Show } from "solid-js";
import { timeInWords } from "../../client/wording";
import { Chip } from "../parts/badges";
import { SearchBox } from "../parts/controls";
import { dotted, Empty, Loaded, Page, Rows } from "../parts/page";
import { createLive } from "../ui";
import { itemPath } from "./item";

const pageSize = 50;

export function Ledger() {
  const [filter, setFilter] = useSearchParams<{ q: string; kind: string; all: string; before: string }>();
  const change = (patch: Partial<typeof filter>) => setFilter({ ...patch, before: undefined }, { replace: true });
  const kinds = createLive((api) => api.ledger.kinds());
  const items = createLive(
    (api) =>
      api.ledger.list({
        search: filter.q,
        kind: filter.kind,
        all: Boolean(filter.all),
        before: filter.before,
        limit: pageSize + 1,
      }),
    /^item\./,
  );
  return (
    <Page title="Ledger" note="What you owe, and what you wait for">
      <search class="filters">
        <SearchBox label="Search" value={filter.q} onInput={(q) => change({ q })} />
        <select aria-label="Kind" onChange={({ target }) => change({ kind: target.value })}>
          <option value="">every kind</option>
          <For each={kinds.value}>{(kind) => <option selected={kind === filter.kind}>{kind}</option>}</For>
        </select>
        <label class="check">
          <input
            type="checkbox"
            checked={Boolean(filter.all)}
            onChange={({ target }) => change({ all: target.checked ? "1" : "" })}
          />{" "}
          Finished too
        </label>
      </search>
      <Loaded live={items}>
        {(list) => (
          <>
            <Rows
              each={list().slice(0, pageSize)}
              ifNone={
                <Empty title={filter.q || filter.kind ? "No item matches" : "No items"}>
                  Review requests, pull requests, mentions and tickets come here from your sources.{" "}
                  <code>muster ledger add</code> adds your own.
                </Empty>
              }
            >
              {(item) => (
                <a class="row" href={itemPath(item.id)}>
                  <div class="grow">
                    {item.title}
                    <div class="note clipped">
                      {dotted(item.kind, timeInWords(item.movedAt), item.session && `with ${item.session}`)}
                    </div>
                  </div>
                  <Chip colour={item.isOpen ? "accent" : "text_muted"}>{item.state}</Chip>
                </a>
              )}
            </Rows>
            <Show when={list().length > pageSize}>
              <button type="button" onClick={() => setFilter({ before: list()[pageSize - 1]?.id })}>
                Older
              </button>
            </Show>
          </>
        )}
      </Loaded>
    </Page>
  );
}
