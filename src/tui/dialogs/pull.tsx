import { createEffect, createSignal, on } from "solid-js";
import { describePull, type PullDetail, pullHeadline } from "../../client/pull-wording";
import { problemOf } from "../../client/ui-wording";
import { type Line, muted, wrapped } from "../draw/spans";
import { copy } from "../host/clipboard";
import type { Key } from "../keys/use-keys";
import { useUi } from "../state/ui";
import { Dialog, DialogLines, dialogHeight, dialogWidth } from "./dialog";
import { Confirm } from "./questions";

const colours = { "✕": "status_error", "◌": "status_waiting", "✓": "status_running" } as const;

/** `pull` is a session's id, or the address of an update that has no session. */
export function PullDialog(props: { pull: string; first: PullDetail }) {
  const ui = useUi();
  const { pulls } = ui.store.api;
  const target = { pull: props.pull };
  const [detail, setDetail] = createSignal(props.first);
  const [problem, setProblem] = createSignal("");

  const act = (task: () => Promise<unknown>) => () =>
    task()
      .then(() => pulls.show(target))
      .then((fresh) => {
        setDetail(fresh);
        setProblem("");
      })
      .catch((error) => setProblem(problemOf(error)));
  const onRow = () => JSON.stringify([ui.store.sessions.find(({ id }) => id === props.pull)?.pull, ui.now()]);
  createEffect(on(onRow, () => pulls.show(target).then(setDetail, () => {}), { defer: true }));

  function merge(): void {
    const { number, base, headSha, checks } = detail();
    const run = async () => {
      const { state } = await pulls.merge({ ...target, sha: headSha ?? undefined, withoutChecks: checks === "none" });
      ui.say(`${state === "merged" ? "Merged" : "Asked the forge to merge"} #${number}.`);
    };
    const words = `Commit ${headSha?.slice(0, 8)} goes into ${base}.${checks === "none" ? " No check has reported on it." : ""}`;
    ui.dialog.set(() => (
      <Confirm title={`Merge #${number}?`} detail={words} answers={[{ keys: "y enter", hint: "merge", run }]} />
    ));
  }

  function keys(): Key[] {
    const { session, state, url, checks, isReady, repair } = detail();
    const isLive = state !== "merged" && state !== "closed";
    const control = repair === "on" ? "pause" : "resume";
    const offered: (Key | false | null | "")[] = [
      state === "open" && checks !== "failed" && checks !== "pending" && { keys: "m", hint: "merge", run: merge },
      session && isLive && !isReady && { keys: "r", hint: "mark ready", run: act(() => pulls.ready(target)) },
      session &&
        isLive && { keys: "s", hint: `${control} repair`, run: act(() => pulls.repair({ ...target, control })) },
      session &&
        state === "open" &&
        repair === "on" && {
          keys: "c",
          hint: "cancel repair",
          run: act(() => pulls.repair({ ...target, control: "cancel" })),
        },
      url && { keys: "y", hint: "copy address", run: () => copy(ui, url) },
    ];
    return [...offered.flatMap((key) => key || []), { keys: "q p", run: ui.closeDialog }];
  }

  function lines(): Line[] {
    const all = describePull(detail()).flatMap((line) =>
      wrapped(line, dialogWidth(ui), colours[line[0] as keyof typeof colours]),
    );
    const room = Math.max(dialogHeight(ui) - 10, 4);
    return all.length > room ? [...all.slice(0, room - 1), { left: [muted("`muster pr show` has the rest.")] }] : all;
  }
  return (
    <Dialog title={pullHeadline(detail())} problem={problem()} closeHint="close" keys={keys()}>
      <DialogLines lines={lines()} />
    </Dialog>
  );
}
