import { For, Show } from "solid-js";
import { factsOfPull, type PullDetail, pullHeadline, reviewLooks, worstChecksFirst } from "../../client/pull-wording";
import { timeInWords } from "../../client/wording";
import type { SessionView } from "../../daemon/api-types";
import { Chip } from "../parts/badges";
import { Action } from "../parts/controls";
import { dotted, Facts, Outward, Rows, Section } from "../parts/page";
import { createLive } from "../ui";

const colours = { passed: "status_running", pending: "status_waiting", failed: "status_error" } as const;

function Pull(props: { pull: PullDetail; session: string }) {
  const control = () => (props.pull.repair === "on" ? "pause" : "resume");
  return (
    <>
      <Section title="Pull request">
        <div class="card stack">
          <strong>{pullHeadline(props.pull)}</strong>
          <Facts each={factsOfPull(props.pull)} />
          <div class="actions">
            <For each={props.pull.reviews}>
              {(review) => (
                <Chip colour={reviewLooks[review.verdict].colour}>
                  {review.author} {reviewLooks[review.verdict].words}
                </Chip>
              )}
            </For>
          </div>
          <Show when={props.pull.state === "open"}>
            <div class="actions">
              <Action run={(api) => api.pulls.repair({ pull: props.session, control: control() })}>
                {control() === "pause" ? "Pause" : "Resume"} repair
              </Action>
            </div>
          </Show>
        </div>
      </Section>
      <Section title="Checks">
        <Rows each={worstChecksFirst(props.pull)} ifNone={<p class="muted">None has reported.</p>}>
          {(check) => (
            <div class="row">
              <div class="grow">
                <Outward url={check.url}>{check.name}</Outward>
                <div class="note">{dotted(check.isRequired && "required", check.summary)}</div>
              </div>
              <Chip colour={colours[check.state]}>{check.state}</Chip>
            </div>
          )}
        </Rows>
      </Section>
    </>
  );
}

/** Its pull request, with checks and repairs, and its commits. */
export function Progress(props: { session: SessionView }) {
  const session = props.session.id;
  const pull = createLive(
    async (api) => {
      void props.session.status;
      // Asking to see one that is not known would have the forge searched for it each time.
      if (props.session.remote) return null;
      const isKnown =
        props.session.pull || (await api.pulls.list({})).some((row) => row.session === props.session.name);
      return isKnown ? api.pulls.show({ pull: session }) : null;
    },
    /^pull\./,
    { everyMs: 10_000 },
  );
  const commits = createLive(
    (api) => {
      void props.session.status;
      return api.sessions.commits({ session });
    },
    /^pull\./,
    { everyMs: 10_000 },
  );
  return (
    <section class="pane stack" tabindex="0" aria-label="Progress">
      <Show
        when={pull.value}
        fallback={<p class="muted">{pull.problem || (pull.value === null ? "It has no pull request." : "")}</p>}
      >
        {(found) => <Pull pull={found()} session={session} />}
      </Show>
      <Section title="Commits">
        <Rows each={commits.value ?? []} ifNone={<p class="muted">{commits.problem || "None of its own yet."}</p>}>
          {(commit) => (
            <div class="row">
              <div class="grow">
                {commit.subject}
                <div class="note">
                  {commit.author} · {timeInWords(commit.at)}
                </div>
              </div>
              <code>{commit.id}</code>
            </div>
          )}
        </Rows>
      </Section>
    </section>
  );
}
