import { useNavigate, useParams } from "@solidjs/router";
import { createSignal, For, Show } from "solid-js";
import { timeInWords } from "../../client/wording";
import type { Api } from "../../daemon/api-types";
import { Cancel, Form } from "../parts/controls";
import { Loaded, Page } from "../parts/page";
import { createLive, useUi } from "../ui";

type Job = Awaited<ReturnType<Api["jobs"]["show"]>>;

const overlaps: Record<Job["overlap"], string> = {
  skip: "Skip this run",
  replace: "Replace the last",
  allow: "Let both go on",
};
const verbatim = { autocomplete: "off", autocapitalize: "off", spellcheck: false } as const;

/** A repository is given by its folder, and a session by its id. */
const isRepo = (target: string) => target.startsWith("/");

function Target() {
  const { store } = useUi();
  const repos = createLive((api) => api.repos.list());
  const [target, setTarget] = createSignal("");
  return (
    <>
      <label>
        Each run
        <select name="target" required onChange={(event) => setTarget(event.target.value)}>
          <option value="">Choose a repository or a session</option>
          <For each={repos.value}>{(repo) => <option value={repo.dir}>Starts a task in {repo.name}</option>}</For>
          <For each={store.sessions.filter(({ remote }) => !remote)}>
            {(session) => <option value={session.id}>Sends a message to {session.name}</option>}
          </For>
        </select>
      </label>
      <Show when={repos.value?.length === 0}>
        <p class="note">
          For a task, first add its repository: <code>muster repo add</code>.
        </p>
      </Show>
      <Show when={isRepo(target())}>
        <p class="note">Adding it lets Muster push each run's branch, and open its draft.</p>
        <label>
          Agent
          <select name="agent">
            <For each={store.preferences.agents.filter(({ takesTasks }) => takesTasks)}>
              {({ name }) => <option selected={name === store.preferences.settings.default_agent}>{name}</option>}
            </For>
          </select>
        </label>
      </Show>
    </>
  );
}

function JobForm(props: { job?: Job }) {
  const navigate = useNavigate();

  async function save(api: Api, field: (name: string) => string): Promise<string> {
    const [zone, gate, target] = [field("zone").trim(), field("gate").trim(), field("target")];
    const rest = {
      name: field("name").trim(),
      prompt: field("prompt"),
      cron: field("cron"),
      overlap: field("overlap"),
    };
    const where = isRepo(target)
      ? { target: { repo: { dir: target } }, agent: field("agent") }
      : { target: { session: target } };
    const { name, next } = await (props.job
      ? api.jobs.edit({ job: props.job.id, ...rest, zone, gate })
      : api.jobs.add({ ...rest, ...where, zone: zone || undefined, gate: gate || undefined }));
    navigate("/jobs", { replace: true });
    return next[0] ? `"${name}" next runs on ${timeInWords(next[0])}.` : `Saved "${name}".`;
  }

  return (
    <div class="card">
      <Form verb={props.job ? "Save" : "Add"} submit={save} beside={<Cancel onClick={() => navigate("/jobs")} />}>
        <label>
          Name <input name="name" required value={props.job?.name ?? ""} {...verbatim} />
        </label>
        <Show when={!props.job}>
          <Target />
        </Show>
        <label>
          Prompt <textarea name="prompt" required rows="4" value={props.job?.prompt ?? ""} />
        </label>
        <label>
          Schedule
          <input
            name="cron"
            required
            placeholder="0 7 * * mon-fri, or @daily"
            value={props.job?.cron ?? ""}
            {...verbatim}
          />
        </label>
        <label>
          Time zone
          <input
            name="zone"
            placeholder="Europe/Paris; else the machine's"
            value={props.job?.zone ?? ""}
            {...verbatim}
          />
        </label>
        <label>
          Gate
          <textarea
            name="gate"
            rows="2"
            placeholder="A command that must succeed first, if any"
            value={props.job?.gate ?? ""}
            {...verbatim}
          />
        </label>
        <label>
          If the last run is still there
          <select name="overlap">
            <For each={Object.entries(overlaps)}>
              {([rule, label]) => (
                <option value={rule} selected={rule === props.job?.overlap}>
                  {label}
                </option>
              )}
            </For>
          </select>
        </label>
      </Form>
    </div>
  );
}

export const NewJob = () => (
  <Page title="New job">
    <JobForm />
  </Page>
);

export function EditJob() {
  const params = useParams<{ id: string }>();
  const job = createLive((api) => api.jobs.show({ job: params.id }));
  return (
    <Page title="Edit job" note={job.value?.session ?? job.value?.repo}>
      <Loaded live={job}>{(loaded) => <JobForm job={loaded()} />}</Loaded>
    </Page>
  );
}
