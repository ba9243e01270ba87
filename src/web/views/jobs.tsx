import { For, Show } from "solid-js";
import { timeInWords } from "../../client/wording";
import { Chip } from "../parts/badges";
import { Action } from "../parts/controls";
import { dotted, Empty, Facts, Loaded, Page } from "../parts/page";
import { createLive, useUi } from "../ui";

const shownRuns = 5;

export function Jobs() {
  const { canAct } = useUi();
  const jobs = createLive((api) => api.jobs.list(), /^job\./);
  return (
    <Page
      title="Jobs"
      note="Tasks and messages on a schedule"
      actions={
        <Show when={canAct}>
          <a class="button primary" href="/jobs/new">
            New
          </a>
        </Show>
      }
    >
      <Loaded live={jobs}>
        {(list) => (
          <For
            each={list()}
            fallback={<Empty title="No jobs">A job starts a task, or sends a message, on a schedule.</Empty>}
          >
            {(job) => (
              <article class="card stack" aria-label={job.name}>
                <div class="line">
                  <strong>{job.name}</strong>
                  <Show when={job.isPaused}>
                    <Chip colour="status_waiting">paused</Chip>
                  </Show>
                </div>
                <pre class="prose">{job.prompt}</pre>
                <Facts
                  each={[
                    ["Schedule", [job.cron, job.zone].filter(Boolean).join(", ")],
                    [job.session ? "Goes to" : "Works in", job.session ?? job.repo],
                    ["Next", job.next[0] && timeInWords(job.next[0])],
                    ...job.runs
                      .toSorted((a, b) => b.at.localeCompare(a.at))
                      .slice(0, shownRuns)
                      .map(({ at, outcome, detail }) => [outcome, dotted(timeInWords(at), detail)]),
                  ]}
                />
                <div class="actions">
                  <Action run={(api) => api.jobs.run({ job: job.id })}>Run now</Action>
                  <Action run={(api) => api.jobs.pause({ job: job.id, isPaused: !job.isPaused })}>
                    {job.isPaused ? "Resume" : "Pause"}
                  </Action>
                  <Show when={canAct}>
                    <a class="button" href={`/jobs/${job.id}`}>
                      Edit
                    </a>
                  </Show>
                </div>
              </article>
            )}
          </For>
        )}
      </Loaded>
    </Page>
  );
}
