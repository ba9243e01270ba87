import { createStore, produce, reconcile } from "solid-js/store";
import { messageOf } from "../common/errors";
import type { Api, SessionView } from "../daemon/api-types";

type State = {
  sessions: SessionView[];
  configProblem: string | null /** Why the daemon cannot be reached. */;
  outage: string | null;
};

/** Runs `follow` on each connection to the daemon, for as long as the UI is open. */
export type Connector = (follow: (api: Api) => Promise<never>) => Promise<never>;

export type LiveStore = Awaited<ReturnType<typeof openLiveStore>>;

const retryMs = 1000;

/** A mirror of the daemon's state. Resolves with the first snapshot, and rejects if there is none to be had. */
export function openLiveStore(connector: Connector) {
  const [state, setState] = createStore<State>({ sessions: [], configProblem: null, outage: null });
  const first = Promise.withResolvers<{ state: State; api(): Api }>();
  let current: Api | undefined;
  let positions = new Map<string, number>();

  function replaceSessions(change: () => void): void {
    change();
    positions = new Map(state.sessions.map(({ id }, index) => [id, index]));
  }

  function apply({ type, at: _at, seq: _seq, sessionId, ...body }: { type: string; [field: string]: unknown }): void {
    const index = positions.get(String(sessionId));
    if (type === "snapshot") {
      const { sessions, configProblem } = body as Omit<State, "outage">;
      replaceSessions(() => setState("sessions", reconcile(sessions)));
      setState({ configProblem, outage: null });
    } else if (type === "session.status") {
      if (index !== undefined) setState("sessions", index, body);
      else replaceSessions(() => setState("sessions", state.sessions.length, body as SessionView));
    } else if (type === "session.removed" && index !== undefined) {
      replaceSessions(() =>
        setState(
          "sessions",
          produce((sessions) => void sessions.splice(index, 1)),
        ),
      );
    } else if (type.startsWith("config.")) {
      setState({ configProblem: body.problem as string | null });
    }
  }

  async function follow(api: Api): Promise<never> {
    try {
      for await (const event of await api.events.watch()) {
        current = api;
        apply(event);
        first.resolve({ state, api: () => current ?? api });
      }
      throw new Error("the daemon ended the stream");
    } finally {
      setState({ outage: "The daemon has stopped. Agents keep running; `muster daemon start` brings it back." });
    }
  }

  function keepConnected(): void {
    connector(follow).catch((error) => {
      if (!current) return first.reject(error);
      setState({ outage: messageOf(error) });
      setTimeout(keepConnected, retryMs);
    });
  }

  keepConnected();
  return first.promise;
}
