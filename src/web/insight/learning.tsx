import { For, Show } from "solid-js";
import { timeInWords } from "../../client/wording";
import { plural } from "../../common/text";
import type { Api } from "../../daemon/api-types";
import { Chip } from "../parts/badges";
import { Action } from "../parts/controls";
import { dotted, Empty, Facts, Loaded } from "../parts/page";
import { createLive } from "../ui";

async function learn(api: Api): Promise<string | undefined> {
  if (!confirm("Send a digest of the last day to the model? That costs at most your cap.")) return undefined;
  return `${plural((await api.learning.run({})).proposed.length, "proposal")}.`;
}

export default function Learning() {
  const learnt = createLive((api) => api.learning.list(), /^learning\./);
  return (
    <Loaded live={learnt}>
      {(all) => (
        <div class="stack">
          <div class="line">
            <span class="note grow">
              <Show when={all().runs[0]} fallback="It has not run yet.">
                {(run) =>
                  dotted(
                    `Last run: ${timeInWords(run().at)}`,
                    run().state,
                    run().problem,
                    run().cost !== null && `$${run().cost?.toFixed(2)}`,
                  )
                }
              </Show>
            </span>
            <Action run={learn}>Learn now</Action>
          </div>
          <For
            each={all().findings}
            fallback={
              <Empty title="No findings">
                Learning looks for what went wrong more than once, and proposes one line against it.
              </Empty>
            }
          >
            {(finding) => (
              <article class="card stack" aria-label={finding.title}>
                <div class="line">
                  <strong class="grow">{finding.title}</strong>
                  <Chip
                    colour={
                      finding.state === "applied"
                        ? "status_running"
                        : finding.state === "proposed"
                          ? "status_waiting"
                          : "text_muted"
                    }
                  >
                    {finding.state}
                  </Chip>
                </div>
                <Facts
                  each={[
                    ["Seen as", finding.quote],
                    ["Adds", finding.text],
                    ["To", finding.file],
                    ["Result", finding.result],
                  ]}
                />
                <div class="actions">
                  <Show when={finding.state === "proposed"}>
                    <a class="button" href="/inbox">
                      Answer in the inbox
                    </a>
                  </Show>
                  <Show when={finding.state === "applied"}>
                    <Action run={(api) => api.learning.undo({ id: finding.id })}>Undo</Action>
                  </Show>
                </div>
              </article>
            )}
          </For>
        </div>
      )}
    </Loaded>
  );
}
