// Finds each workspace's branch, and asks the forges about all of them at once.
import { messageOf } from "../common/errors";
import type { Forge, Pull } from "../forge/forge";
import { type Checkout, checkoutsOf } from "../git/checkouts";
import { Git } from "../git/git";
import type { LoginEnvironment } from "../host/login-environment";
import { fetchBranch } from "../repos/remote";
import type { Repo, Repos } from "../repos/store";
import type { SessionStore } from "../sessions/store";
import type { EventLog } from "../store/events";
import { isWithin } from "../workspaces/folder";
import type { WorkspaceStore } from "../workspaces/store";
import { type Forges, hostOf } from "./forges";
import { summaryOf } from "./plan";
import { newWork, type Works } from "./store";

type Parts = {
  repos: Repos;
  sessions: SessionStore;
  workspaces: WorkspaceStore;
  works: Works;
  forges: Forges;
  events: EventLog;
  login: LoginEnvironment;
};

export type Place = { id: string; repo: Repo; checkout: Checkout; branch: string };

export class Reader {
  /** By the forge's address, while it cannot be asked. */
  readonly outages = new Map<string, { since: number; problem: string }>();
  /** When each workspace's pull request was last read. */
  readonly readAt = new Map<string, number>();
  /** The workspaces whose pull request the forge no longer shows. */
  readonly missing = new Set<string>();
  private readonly conflicts = new Map<string, { tips: string; hasConflict: boolean }>();

  constructor(private readonly parts: Parts) {}

  /** Returns the workspaces whose state is now fresh. Any other keeps its last. */
  async read(only?: string[]): Promise<Place[]> {
    const byForge = Map.groupBy(await this.places(only), ({ repo }) => this.parts.forges.of(repo));
    const reading = [...byForge].map(async ([forge, places]) => {
      const url = places[0]?.repo.settings.forge_url ?? "";
      try {
        const fresh = await this.ask(forge, places);
        this.outages.delete(url);
        for (const { id } of fresh) this.readAt.set(id, Date.now());
        return fresh;
      } catch (error) {
        this.outages.set(url, { since: this.outages.get(url)?.since ?? Date.now(), problem: messageOf(error) });
        return [];
      }
    });
    return (await Promise.all(reading)).flat();
  }

  /** One git command for each repository, however many workspaces it has. */
  async places(only?: string[]): Promise<Place[]> {
    const { repos, sessions, workspaces, works, login } = this.parts;
    // A session that only reads in a checkout has nothing to do with its branch.
    const readers = new Set(
      sessions
        .all()
        .flatMap(({ workspaceId, spec }) =>
          spec.guard?.may.length === 0 && !works.get(workspaceId) ? workspaceId : [],
        ),
    );
    const wanted = () => workspaces.all().filter(({ id }) => (!only || only.includes(id)) && !readers.has(id));
    const places: Place[] = [];
    for (const repo of repos.all().filter(hostOf)) {
      if (!wanted().some(({ worktree }) => !worktree || worktree.gitDir === repo.gitDir)) continue;
      const checkouts = (await checkoutsOf(new Git(repo.gitDir, await login.get()))).sort(
        (a, b) => b.path.length - a.path.length,
      );
      for (const { id, dir, worktree } of wanted()) {
        const checkout = checkouts.find(({ path }) => (worktree ? worktree.path === path : isWithin(dir, path)));
        if (!checkout) continue;
        const work = works.get(id);
        // A task's consent is to its own branch. Any other row follows what is checked out.
        const branch = work?.task ? work.branch : (checkout.branch ?? work?.branch);
        if (work && work.branch !== branch) {
          works.unlink(id);
          this.missing.delete(id);
        }
        if (branch && branch !== repo.settings.base) places.push({ id, repo, checkout, branch });
      }
    }
    return places;
  }

  private async ask(forge: Forge, places: Place[]): Promise<Place[]> {
    const unlinked = places.filter(({ id }) => {
      const work = this.parts.works.get(id);
      // Until a task has pushed, a pull request from a branch of that name is someone else's.
      return work?.pull?.state !== "open" && !(work?.task && !work.agreedSha);
    });
    const found = await forge.openFor(unlinked.map(({ repo, branch }) => ({ repo: repo.settings.project, branch })));
    const numbers = new Map(unlinked.map(({ id }, index) => [id, found[index]]));
    const wanted = places.flatMap((place) => {
      const work = this.parts.works.get(place.id);
      // A closed one may be reopened, and a merge's commit may be named late.
      const number = numbers.get(place.id) ?? (work?.isClosedOut ? undefined : work?.pull?.number);
      return number ? { place, number, repo: place.repo.settings.project } : [];
    });
    const pulls = await forge.pulls(wanted.map(({ repo, number }) => ({ repo, number })));
    for (const [index, { place }] of wanted.entries()) {
      const pull = pulls[index];
      if (pull) this.record(place, await this.withConflict(place, pull));
      else this.readAt.delete(place.id);
      this.missing[pull ? "delete" : "add"](place.id);
    }
    return places.filter(({ id }) => !this.missing.has(id));
  }

  /** Some forges do not say whether a draft conflicts, but git can. */
  private async withConflict({ id, repo }: Place, pull: Pull): Promise<Pull> {
    if (pull.state !== "open" || !pull.isDraft || pull.mergeable !== "unknown") return pull;
    const tips = `${pull.headSha} ${pull.baseSha}`;
    if (this.conflicts.get(id)?.tips !== tips) {
      const env = await this.parts.login.get();
      const git = new Git(repo.gitDir, env);
      const base =
        (await git.commitOf(pull.baseSha)) ?? (await fetchBranch(repo, pull.base, env).catch(() => undefined));
      if (!base || !(await git.commitOf(pull.headSha))) return pull;
      this.conflicts.set(id, { tips, hasConflict: (await git.conflictsBetween(pull.headSha, base)).length > 0 });
    }
    return this.conflicts.get(id)?.hasConflict ? { ...pull, mergeable: "conflict" } : pull;
  }

  private record({ id, repo, branch }: Place, pull: Pull): void {
    const { works, workspaces, events } = this.parts;
    const before = works.get(id);
    if (!workspaces.has(id) || Bun.deepEquals(before?.pull, pull)) return;
    const isSame = before && (!before.pull || before.pull.number === pull.number);
    const work = isSame
      ? before
      : {
          ...newWork({ id, gitDir: repo.gitDir, branch, task: before?.task ?? null }),
          agreedSha: before?.agreedSha ?? null,
        };
    const { isStale: _, ...summary } = summaryOf(pull);
    const type = !work.pull ? "pull.linked" : pull.state === work.pull.state ? "pull.changed" : `pull.${pull.state}`;
    events.commit({ type, workspaceId: id, ...summary, headSha: pull.headSha }, works.saving({ ...work, pull }));
  }
}
