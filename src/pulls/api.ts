import { z } from "zod";
import { type Caller, operation } from "../api/operation";
import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";
import type { Pull } from "../forge/forge";
import { settingCommand } from "../repos/settings";
import type { Repos } from "../repos/store";
import { isWithin } from "../workspaces/folder";
import type { Bots, Update } from "./bots";
import { Crew, type CrewParts } from "./crew";
import type { Landing } from "./landing";
import { summaryOf } from "./plan";
import type { Reader } from "./reader";
import { isRepairing, type Repairer, repairControls } from "./repairs";
import type { Work, Works } from "./store";
import type { PullWatcher } from "./watcher";

type Parts = CrewParts & {
  repos: Repos;
  works: Works;
  reader: Reader;
  watcher: PullWatcher;
  landing: Landing;
  repairer: Repairer;
  bots: Bots;
};

/** A session's name, or a pull request's number or address. With none, the caller's own session or folder. */
const target = z.object({ pull: z.string().optional(), dir: z.string().optional() });
const changing = target.extend({ dryRun: z.boolean().default(false) });

const unopened = {
  number: null,
  url: null,
  state: null,
  isDraft: false,
  checks: null,
  mergeable: null,
  review: null,
  isStale: false,
} as const;

const detailsOf = (pull: Pull | null) => ({
  base: pull?.base ?? null,
  headSha: pull?.headSha ?? null,
  allChecks: pull?.checks ?? [],
  reviews: pull?.reviews ?? [],
});

export function pullApi(parts: Parts) {
  const { repos, sessions, workspaces, works, reader, watcher, landing, repairer, bots } = parts;

  function present(work: Work) {
    const { id, gitDir, branch, task, pull, readySha, repairs } = work;
    const [repo, readAt] = [repos.get(gitDir), reader.readAt.get(id)];
    return {
      session: sessions.tabsOf(id)[0]?.name ?? null,
      repo: repo?.name ?? null,
      branch,
      title: pull?.title ?? task?.title ?? "",
      ...(watcher.summaryOf(work) ?? unopened),
      note: watcher.standingOf(work).note,
      readAt: readAt ? new Date(readAt).toISOString() : null,
      isReady: readySha !== null && readySha === (pull?.headSha ?? readySha),
      repair: repairs.mode === "paused" ? "paused" : repo && isRepairing(work, repo) ? "on" : "off",
      repairs: repairs.count,
      issue: task?.issue?.url ?? null,
      update: task?.update ?? null,
    };
  }

  const presentUpdate = ({ repo, pull, level, note, isStale }: Update): ReturnType<typeof present> => ({
    session: null,
    repo: repo.name,
    branch: pull.branch,
    title: pull.title,
    ...summaryOf(pull, isStale),
    note,
    readAt: null,
    isReady: false,
    repair: "off",
    repairs: 0,
    issue: null,
    update: level,
  });

  /** A workspace's id, or an update that has no workspace. */
  function find({ pull: wanted, dir }: z.output<typeof target>, caller: Caller): string | Update {
    const named = wanted ?? (caller.kind === "session" ? caller.sessionId : undefined);
    const session = named === undefined ? undefined : sessions.find(named);
    if (session) return session.workspaceId;
    const isIt = (pull: Pull | null) => pull && [pull.url, `${pull.number}`, `#${pull.number}`].includes(wanted ?? "");
    const here = workspaces
      .all()
      .filter(({ worktree, dir: own }) => dir && (worktree ? isWithin(dir, worktree.path) : dir === own));
    const matches =
      wanted === undefined
        ? here.slice(0, 1).map(({ id }) => id)
        : [
            ...new Map(works.live().flatMap(({ id, pull }) => (isIt(pull) ? [[pull?.url, id] as const] : []))).values(),
            ...bots.all().filter(({ pull }) => isIt(pull)),
          ];
    if (matches.length === 1 && matches[0]) return matches[0];
    if (wanted === undefined)
      throw new MusterError("Say which pull request, by its session's name or its number.", "usage");
    const problem =
      matches.length > 1
        ? "is a number in several repositories. Give its session's name or its address"
        : "is neither a session nor a known pull request";
    throw new MusterError(`"${oneLine(wanted)}" ${problem}. \`muster pr ls\` lists them.`);
  }

  async function requireWork(input: z.output<typeof target>, caller: Caller): Promise<Work> {
    const id = find(input, caller);
    if (typeof id !== "string")
      throw new MusterError(
        `#${id.pull.number} is a dependency update with no session. \`muster pr merge\` merges it.`,
      );
    // It may have been opened since the last poll.
    if (!works.get(id)) await watcher.look(id);
    const work = works.get(id);
    if (work) return work;
    throw new MusterError(
      "It is not a task, and no pull request was found for its branch. Is its repository in `muster repo ls`, with a forge?",
    );
  }

  const latest = (work: Work) => present(works.get(work.id) ?? work);

  return {
    list: operation("read")
      .input(z.object({ refresh: z.boolean().default(false) }))
      .handler(async ({ input }) => {
        if (input.refresh) await watcher.refresh();
        return [...works.live().map(present), ...bots.all().map(presentUpdate)];
      }),

    show: operation("read")
      .input(target)
      .handler(async ({ input, context: { caller } }) => {
        const found = find(input, caller);
        if (typeof found !== "string") return { ...presentUpdate(found), ...detailsOf(found.pull) };
        const work = await requireWork(input, caller);
        return { ...present(work), ...detailsOf(work.pull) };
      }),

    /** Declares the workspace's present commit finished. A later one needs this again. */
    ready: operation("report")
      .input(changing)
      .handler(async ({ input, context: { caller } }) => {
        const work = await requireWork(input, caller);
        if (
          caller.kind === "session" &&
          (sessions.get(caller.sessionId)?.workspaceId !== work.id ||
            !work.task ||
            work.task.isDelegated ||
            sessions.get(caller.sessionId)?.spec.guard)
        )
          throw new MusterError(
            "A session may declare only its own task finished. Tell the user that the work is done.",
          );
        const [place] = await reader.places([work.id]);
        if (!place) throw new MusterError(watcher.standingOf(work).note || "Its worktree is gone. Restore it first.");
        const { checkout } = place;
        if (checkout.branch !== work.branch)
          throw new MusterError(`The workspace is not on ${work.branch}. Switch back to it first.`);
        if (work.pull && work.pull.state !== "open")
          throw new MusterError(`#${work.pull.number} is ${work.pull.state}. Start another task for more work.`);
        if (await new Crew(parts, checkout).whyUnclean())
          throw new MusterError("The workspace has uncommitted changes. Commit or remove them, then run this again.");
        if (!work.pull && checkout.head === workspaces.get(work.id).worktree?.base.commit)
          throw new MusterError(
            "The branch has no commits. Commit the work first; if nothing needs changing, just say so.",
          );
        if (input.dryRun) return present(work);
        works.update(
          work.id,
          { readySha: checkout.head, mayLift: work.mayLift || caller.kind === "user" },
          { type: "pull.ready", sha: checkout.head },
        );
        await watcher.look(work.id);
        return latest(work);
      }),

    merge: operation("control")
      .input(
        changing.extend({
          sha: z
            .string()
            .toLowerCase()
            .regex(/^[\da-f]{7,64}$/, "must be a commit's id")
            .optional(),
          withoutChecks: z.boolean().default(false),
        }),
      )
      .handler(async ({ input, context: { caller } }) => {
        const found = find(input, caller);
        if (typeof found !== "string")
          return presentUpdate({ ...found, pull: await bots.merge(found, input), note: "" });
        const work = await requireWork(input, caller);
        const { session } = present(work);
        await watcher.look(work.id, (subject) => landing.merge(subject, input));
        return { ...latest(work), session };
      }),

    repair: operation("control")
      .input(changing.extend({ control: z.enum(repairControls) }))
      .handler(async ({ input, context: { caller } }) => {
        const work = await requireWork(input, caller);
        const repo = repos.get(work.gitDir);
        if (input.control === "resume" && repo && !repo.settings.repair)
          throw new MusterError(
            `Repair is off for ${repo.name}. Switch it on with ${settingCommand(repo.name, "repair", "on")}.`,
          );
        if (input.dryRun) return present(work);
        repairer.control(work, input.control);
        await watcher.look(work.id);
        return latest(work);
      }),
  };
}
