import { allAgents } from "../agents/registry";
import { removeIfEmpty } from "../host/files";
import type { Features } from "./features";

/** Undoes what Muster recorded changing in the agents' own files, and says what that is. */
export async function takeBack(
  { trust, skills, launcher, learner }: Features,
  { dryRun }: { dryRun: boolean },
): Promise<string[]> {
  const dirs = new Set(trust.all().map(({ dir }) => dir));
  const trusts = [];
  for (const dir of dirs)
    for (const { agent, changed } of await trust.undo({ dir, dryRun }))
      if (changed) trusts.push(`${agent}'s trust in ${dir}`);
  const files = skills.installed();
  if (!dryRun && files.length > 0) await skills.choose(false);
  for (const { name: agent, leftoverDir } of dryRun ? [] : allAgents())
    if (leftoverDir) removeIfEmpty(leftoverDir(await launcher.environment({ agent, env: {} })));
  // Rules for the orchestrator and for tasks are in the config folder, and go or stay with it.
  const notes = learner.lessons.all().filter(({ kind, state }) => kind === "memory" && state === "applied");
  for (const { id } of notes) learner.lessons.undo(id, { dryRun });
  return [
    ...notes.map(({ id, file }) => `the note ${id} in ${file}`),
    ...trusts,
    ...files.map((file) => `the skill ${file}`),
  ];
}
