import { For, Show } from "solid-js";
import { withoutFlags } from "../../client/ui-wording";
import type { SessionView } from "../../daemon/api-types";
import { Chip } from "../parts/badges";
import { Action, Form } from "../parts/controls";
import { createLive, useUi } from "../ui";
import { createDraft } from "./draft";

const colours = {
  queued: "status_waiting",
  delivered: "status_running",
  unconfirmed: "status_waiting",
  failed: "status_error",
} as const;
const mostQueued = 20;

export function Composer(props: { session: SessionView }) {
  const session = props.session.id;
  const draft = createDraft(session, "message");
  const receipts = createLive((api) => {
    // Why a message is held changes with the session's status.
    void props.session.reason;
    return api.messages.list({ session, all: true });
  }, /^message\./);
  // All that still wait, and how the last one ended.
  function shown() {
    const all = receipts.value?.toSorted((a, b) => a.queuedAt.localeCompare(b.queuedAt)) ?? [];
    return [
      ...all.filter(({ state }) => state !== "queued").slice(-1),
      ...all.filter(({ state }) => state === "queued").slice(0, mostQueued),
    ];
  }
  return (
    <div class="composer">
      <ul class="receipts" aria-label="Receipts" aria-live="polite">
        <For each={shown()}>
          {(receipt) => (
            <li class="line">
              <Chip colour={colours[receipt.state]}>{receipt.state}</Chip>
              <span class="grow">
                <div class="clipped">{receipt.text}</div>
                <Show when={receipt.state !== "delivered"}>{withoutFlags(receipt.reason ?? "")}</Show>
              </span>
              <Show when={receipt.state === "queued"}>
                <Action class="quiet" run={(api) => api.messages.cancel({ id: receipt.id })}>
                  Cancel
                </Action>
              </Show>
            </li>
          )}
        </For>
      </ul>
      <Show when={useUi().canAct}>
        <Form verb="Send" class="inline" submit={(api) => draft.send(api)}>
          <textarea
            aria-label="Message"
            placeholder="Send a message"
            rows="1"
            required
            value={draft.text()}
            onInput={({ target }) => draft.write(target.value)}
          />
        </Form>
      </Show>
    </div>
  );
}
