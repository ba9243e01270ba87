import { existsSync, rmSync } from "node:fs";
import type { Features } from "./features";

/** A store from a backup knows nothing of what has happened since. It must end no agent, start none, and repeat no message or job. */
export async function settleRestored(features: Features): Promise<void> {
  const { paths, panes, sessions, messages, jobs, trash, lifecycle } = features;
  if (!existsSync(paths.restored)) return;
  await panes.observe();
  const archived = new Set(trash.list().flatMap(({ sessionIds }) => sessionIds));
  for (const session of sessions.all())
    if (archived.has(session.id) && !panes.get(session.id)) lifecycle.forget(session);
  for (const { id, launch, wanted } of sessions.all()) {
    const pane = panes.get(id);
    const running = pane && {
      wanted: "running" as const,
      exit: null,
      launch: { at: Date.now(), hasWorked: true, signature: "", ...launch, id: pane.launch },
    };
    if (running || wanted === "running")
      sessions.update(id, running ?? { wanted: "stopped" }, { type: "session.restored" });
  }
  for (const receipt of messages.receipts(["queued"], undefined, -1))
    messages.settle(
      receipt,
      "unconfirmed",
      "it was queued when the backup was taken, and may have been delivered since",
    );
  for (const { id } of jobs.all()) jobs.update(id, () => ({ dueAt: Date.now() }), { type: "job.edited" });
  rmSync(paths.restored);
}
