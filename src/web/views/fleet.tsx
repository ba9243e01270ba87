import { For, Match, Show, Switch } from "solid-js";
import {
  describeEnded,
  type MachineRow,
  machineFacts,
  placeInWords,
  type RequestRow,
} from "../../client/fleet-wording";
import { timeInWords } from "../../client/wording";
import { plural } from "../../common/text";
import type { Api } from "../../daemon/api-types";
import { Chip } from "../parts/badges";
import { Action } from "../parts/controls";
import { dotted, Empty, Facts, Loaded, Page, Rows, Section } from "../parts/page";
import { createLive } from "../ui";

const endings = {
  release: "Its session ends. Unsaved or unpushed work stays on its machine.",
  move: "Its session ends, and it starts again from its first prompt.",
};

export async function endRequest(api: Api, verb: "release" | "move", request: string, name: string) {
  if (!confirm(`${verb === "move" ? "Move" : "Release"} ${name}? ${endings[verb]}`)) return undefined;
  return describeEnded(await api.fleet[verb]({ request }), verb);
}

const Request = (row: RequestRow) => (
  <div class="row">
    <div class="grow">
      <strong>{row.session ? <a href={`/sessions/${row.session}`}>{row.name}</a> : row.name}</strong>
      <div class="note">
        {dotted(row.state + (row.machine ? ` on ${row.machine}` : ""), placeInWords(row), row.reason)}
      </div>
    </div>
    <Action class="quiet" run={(api) => endRequest(api, "move", row.id, row.name)}>
      {row.machine ? "Move" : "Retry"}
    </Action>
    <Action class="quiet" run={(api) => endRequest(api, "release", row.id, row.name)}>
      Release
    </Action>
  </div>
);

function Machine(row: MachineRow) {
  async function drain(api: Api): Promise<void> {
    const undo = row.state === "drained";
    if (
      undo ||
      row.assigned === 0 ||
      confirm(`Interrupt ${plural(row.assigned, "request")}, and start afresh elsewhere?`)
    )
      await api.fleet.drain({ name: row.name, undo });
  }
  return (
    <article class="card stack" aria-label={row.name}>
      <div class="line">
        <strong>{row.name}</strong>
        <Chip
          colour={
            row.state === "ready" ? "status_running" : row.state === "drained" ? "status_waiting" : "status_error"
          }
        >
          {row.state}
        </Chip>
        <span class="note grow">{row.role}</span>
        <Show when={row.state !== "revoked"}>
          <Action class="quiet" run={drain}>
            {row.state === "drained" ? "Take work again" : "Drain"}
          </Action>
        </Show>
      </div>
      <Facts
        each={[
          ["Last heard", row.state === "silent" && row.seenAt ? timeInWords(row.seenAt) : ""],
          ["Load", `${row.assigned} of ${row.about?.caps.assigned ?? 0} assigned, ${row.running} running`],
          ["Muster", row.about?.version],
          ...machineFacts(row),
        ]}
      />
    </article>
  );
}

async function readFleet(api: Api) {
  const role = (await api.fleet.status()).membership?.role;
  if (role !== "operator") return { role, requests: [], machines: [] };
  const [requests, machines] = await Promise.all([api.fleet.list(), api.fleet.machines()]);
  return { role, requests, machines };
}

export function Fleet() {
  const fleet = createLive(readFleet, /^fleet/);
  const none = (
    <Empty title="No requests">
      <a href="/sessions/new">Start a session</a> on another machine.
    </Empty>
  );
  return (
    <Page title="Fleet" note="Sessions placed on your machines">
      <Loaded live={fleet}>
        {(found) => (
          <Switch>
            <Match when={!found().role}>
              <Empty title="No fleet">
                A fleet runs sessions on your other machines. <code>muster fleet init</code> makes one.
              </Empty>
            </Match>
            <Match when={found().role === "worker"}>
              <Empty title="This machine is a worker">An operator's console shows the requests and machines.</Empty>
            </Match>
            <Match when={found().role === "operator"}>
              <Section title="Requests">
                <Rows each={found().requests} ifNone={none}>
                  {Request}
                </Rows>
              </Section>
              <Section title="Machines">
                <div class="stack">
                  <For each={found().machines}>{Machine}</For>
                </div>
              </Section>
            </Match>
          </Switch>
        )}
      </Loaded>
    </Page>
  );
}
