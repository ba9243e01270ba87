import { Timers, Topic, Turns } from "../common/async";
import { MusterError, messageOf } from "../common/errors";
import type { PullSummary } from "../common/pulls";
import type { LiveConfig } from "../config/live";
import { Unreachable } from "../forge/forge";
import type { Log } from "../host/log";
import type { Repos } from "../repos/store";
import type { SessionStore } from "../sessions/store";
import type { SessionViews } from "../sessions/views";
import type { Trash } from "../trash/trash";
import type { WorkspaceStore } from "../workspaces/store";
import type { Bots } from "./bots";
import { hostOf, noForge } from "./forges";
import { summaryOf } from "./plan";
import type { Place, Reader } from "./reader";
import type { Shepherd } from "./shepherd";
import { isBeingRechecked, readUntilRechecked, type Standing, type Subject, stalled } from "./standing";
import type { Work, Works } from "./store";

type Parts = {
  config: LiveConfig;
  log: Log;
  repos: Repos;
  sessions: SessionStore;
  workspaces: WorkspaceStore;
  views: SessionViews;
  trash: Trash;
  works: Works;
  reader: Reader;
  shepherd: Shepherd;
  bots: Bots;
};

// An agent is idle for a moment between a turn and the next queued message.
const afterTurnMs = 300;
const pollsBeforeRetry = 5;
const longestRetryMs = 60 * 60_000;
// Rename, open, push, lift the draft: each is followed by another look.
const mostSteps = 5;

/** Polls the forges, looks at a workspace again when its turn ends, and shows the result on its row. */
export class PullWatcher {
  readonly changed = new Topic();
  private readonly standings = new Map<string, Standing & { retryAt?: number; failures?: number }>();
  private readonly acting = new Set<string>();
  private readonly timers = new Timers();
  private readonly turns = new Turns();

  constructor(private readonly parts: Parts) {}

  start(): void {
    const { repos, config, views, sessions, works, trash, log } = this.parts;
    const pollSoon = () => this.timers.set("poll", 0, () => this.poll());
    repos.changed.on(() => {
      this.standings.clear();
      pollSoon();
    });
    config.changed.on(pollSoon);
    const lookSoon = (id: string) => {
      if (works.get(id)) this.timers.set(id, afterTurnMs, () => this.look(id).catch(log.failure(`looking at ${id}`)));
    };
    trash.changed.on(lookSoon);
    views.statusChanged.on(({ id, to }) => {
      const workspaceId = sessions.get(id)?.workspaceId ?? "";
      if (to === "idle") lookSoon(workspaceId);
      // What was asked of the user no longer holds once the agent is at work again.
      if (
        to === "working" &&
        this.standings.get(workspaceId)?.question?.kind !== "stuck" &&
        this.standings.delete(workspaceId)
      )
        this.changed.emit();
    });
    this.publish();
    pollSoon();
  }

  standingOf(work: Work): Standing {
    const { id, gitDir } = work;
    const repo = this.parts.repos.get(gitDir);
    if (!repo || !hostOf(repo)) return { note: repo ? noForge(repo) : "its repository was removed from Muster" };
    if (this.parts.reader.missing.has(id))
      return stalled({ work }, "the forge no longer has it, or hides it from the token");
    const outage = this.parts.reader.outages.get(repo.settings.forge_url);
    return outage ? { note: outage.problem } : (this.standings.get(id) ?? { note: "" });
  }

  summaryOf({ id, gitDir, pull }: Work): PullSummary | null {
    const { reader, repos } = this.parts;
    const repo = repos.get(gitDir);
    const isFresh = repo && hostOf(repo) && reader.readAt.has(id) && !reader.outages.has(repo.settings.forge_url);
    return pull && summaryOf(pull, !isFresh);
  }

  /** Reads one workspace's pull request now, and takes it as far as it will go. `first` acts on the fresh state. */
  look(id: string, first?: (subject: Subject) => Promise<void>): Promise<void> {
    return this.inTurn(id, async () => {
      try {
        if (first) await first(await this.freshSubject(id));
      } finally {
        // What the user has just asked for is tried at once, even if it last failed.
        if (first && this.standings.get(id)?.retryAt) this.standings.delete(id);
        await this.drive(id);
      }
    });
  }

  /** Reads every pull request. What follows from that goes on in the background. */
  async refresh(): Promise<void> {
    const { reader, bots, log } = this.parts;
    await this.turns.take("poll", async () => {
      this.forgetGone();
      const busy = new Set(this.acting);
      const places = await reader.read();
      // A slow push holds up only its own workspace.
      for (const place of places.filter(({ id }) => !busy.has(id) && !this.acting.has(id)))
        this.inTurn(place.id, () => this.drive(place.id, place)).catch(log.failure(`advancing ${place.id}`));
      this.publish();
      await bots.attend();
      this.changed.emit();
    });
  }

  private get pollMs(): number {
    return this.parts.config.current().pull_poll_seconds * 1000;
  }

  private async poll(): Promise<void> {
    await this.refresh().catch(this.parts.log.failure("polling pull requests"));
    if (this.parts.repos.all().some(hostOf)) this.timers.set("poll", this.pollMs, () => this.poll());
  }

  private inTurn(id: string, task: () => Promise<void>): Promise<void> {
    return this.turns.take(id, async () => {
      this.acting.add(id);
      await task().finally(() => {
        this.acting.delete(id);
        this.show(id);
        this.changed.emit();
      });
    });
  }

  private async freshSubject(id: string): Promise<Subject> {
    let place: Place | undefined;
    await readUntilRechecked(async () => {
      [place] = await this.parts.reader.read([id]);
      return place && this.parts.works.get(id)?.pull;
    });
    const work = this.parts.works.get(id);
    if (place && work) return { ...place, work };
    const note = work && this.standingOf(work).note;
    throw new MusterError(
      note || "It has no pull request that Muster can find. `muster pr ls` lists those that it knows.",
    );
  }

  private async drive(id: string, known?: Place): Promise<void> {
    const { reader, works, workspaces, shepherd, log } = this.parts;
    for (let step = 0; step < mostSteps; step++) {
      const [place] = step === 0 && known ? [known] : await reader.read([id]);
      const work = works.get(id);
      if (!place || !work || !workspaces.has(id)) return;
      const sha = place.checkout.head;
      const { retryAt = 0, failures = 0, question } = this.standings.get(id) ?? {};
      if (Date.now() < retryAt && question?.sha === sha) return;
      try {
        const { again, ...standing } = await shepherd.advance({ ...place, work });
        // Otherwise the entry would leave the inbox for a poll whenever the base moves.
        const stillAsked = isBeingRechecked(work.pull) && question?.kind === "merge" && question.sha === sha && !again;
        this.standings.set(id, stillAsked ? { question, ...standing } : standing);
        if (!again) return;
      } catch (error) {
        const note = messageOf(error);
        log.warn("could not advance a pull request", { workspaceId: id, cause: note });
        const text = `${work.pull ? `#${work.pull.number}` : "Its pull request"} is held up: ${note}`;
        const retryAt = Date.now() + Math.min(this.pollMs * pollsBeforeRetry * 2 ** failures, longestRetryMs);
        const isPassing = error instanceof Unreachable && error.retryAt !== undefined;
        this.standings.set(
          id,
          isPassing ? { note } : { note, retryAt, failures: failures + 1, question: { kind: "failed", text, sha } },
        );
        return;
      }
    }
  }

  private forgetGone(): void {
    const { works, workspaces, trash } = this.parts;
    const archived = new Set(trash.workspaces().map(({ id }) => id));
    for (const { id } of works.all().filter((work) => !workspaces.has(work.id) && !archived.has(work.id))) {
      works.unlink(id);
      this.standings.delete(id);
    }
  }

  private show(id: string): void {
    const work = this.parts.works.get(id);
    this.parts.views.annotate(id, { pull: work ? this.summaryOf(work) : null });
  }

  private publish(): void {
    for (const { id } of this.parts.workspaces.all()) this.show(id);
  }
}
