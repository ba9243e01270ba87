import { Timers, Topic, Turns } from "../common/async";
import { messageOf } from "../common/errors";
import { firstFree, oneLine } from "../common/text";
import type { LiveConfig } from "../config/live";
import type { Log } from "../host/log";
import type { LoginEnvironment } from "../host/login-environment";
import type { MessageStore } from "../messages/store";
import { cleanText } from "../messages/text";
import type { Repos } from "../repos/store";
import type { Lifecycle } from "../sessions/lifecycle";
import type { Remover } from "../sessions/remover";
import { printableName, type Session, specSchema } from "../sessions/schema";
import type { SessionStore } from "../sessions/store";
import type { SessionViews } from "../sessions/views";
import type { Change, EventLog } from "../store/events";
import { isDiskFull } from "../store/patient-writes";
import { TmuxGone } from "../tmux/control";
import type { WorkspaceStore } from "../workspaces/store";
import { requestOf } from "./names";
import { whyUnfit } from "./placement";
import { type Assignment, isOver, type Kept } from "./records";
import type { Showcase } from "./showcase";
import type { FleetStore, Holding } from "./store";
import { placeName, type Wish, wishSchema } from "./wish";
import { placeFor, unpushedIn } from "./workplace";

export type WorkerParts = {
  store: FleetStore;
  showcase: Showcase;
  config: LiveConfig;
  events: EventLog;
  log: Log;
  login: LoginEnvironment;
  repos: Repos;
  sessions: SessionStore;
  workspaces: WorkspaceStore;
  views: SessionViews;
  lifecycle: Lifecycle;
  remover: Remover;
  messages: MessageStore;
};

const retryMs = 2000;
const hasCome = new Set(["idle", "working", "waiting", "limited", "asleep"]);

/**
 * Makes a session of each assignment, which from then on is a local one like any other. A ticket commits with its
 * session, so none is started twice. Only a word to end it ends one: an assignment that is merely missing does not.
 */
export class Worker {
  readonly changed = new Topic();
  /** A step is due to be tried again. Its assignment may have been taken back meanwhile, so that waits for `follow`. */
  readonly retryDue = new Topic();
  private assignments: ReadonlyMap<string, Assignment> = new Map();
  private readonly turns = new Turns();
  private readonly waiting = new Set<string>();
  private readonly retries = new Timers();

  constructor(private readonly parts: WorkerParts) {}

  /** Resolves once whatever must end has ended. */
  async follow(assignments: ReadonlyMap<string, Assignment>): Promise<void> {
    const { store, events } = this.parts;
    this.assignments = assignments;
    const tickets = new Set([...store.holdings.all().map(({ id }) => id), ...assignments.keys()]);
    const { ending = [], going = [] } = Object.groupBy(tickets, (id) =>
      assignments.get(id)?.isEnding ? "ending" : "going",
    );
    const ended = ending.map((ticket) => this.attend(ticket));
    for (const ticket of going) void this.attend(ticket);
    for (const holding of store.holdings.all()) {
      if (!isOver(holding) || assignments.has(holding.id)) continue;
      events.commit({ type: "fleet.forgotten", ticket: holding.id }, store.holdings.deleting(holding.id));
      this.changed.emit();
    }
    await Promise.all(ended);
  }

  sessionChanged(id: string): void {
    const holding = this.parts.store.holdingOf(id);
    if (holding && (holding.state === "starting" || !this.parts.sessions.get(id))) void this.attend(holding.id);
  }

  private async attend(ticket: string): Promise<void> {
    if (this.waiting.has(ticket)) return;
    this.waiting.add(ticket);
    const turn = this.turns.take(requestOf(ticket), () => {
      this.waiting.delete(ticket);
      return this.step(ticket);
    });
    await turn.catch((error) => {
      this.parts.log.failure(`attending to ${ticket}`)(error);
      if (isDiskFull(error) || error instanceof TmuxGone) this.retries.set(ticket, retryMs, () => this.retryDue.emit());
    });
  }

  private async step(ticket: string): Promise<void> {
    const { store, sessions, views } = this.parts;
    const [assignment, holding] = [this.assignments.get(ticket), store.holdings.get(ticket)];
    if (isOver(holding)) return;
    const session = sessions.get(holding?.sessionId ?? "");
    const blank: Holding = { id: ticket, name: "", place: "", state: "starting" };
    if (assignment?.isEnding) return this.end(holding ?? blank, session, { state: "ended" });
    if (!holding?.sessionId)
      return assignment ? this.start(blank, assignment) : holding && this.save({ ...holding, state: "busy" });
    if (!session)
      return this.save({
        ...holding,
        // A session that cannot be launched is taken out again too, and that must not end its request.
        state: holding.hasBegun ? "ended" : "refused",
        reason: "it was removed there",
      });
    const name = printableName.safeParse(Object(assignment?.wish).name).data;
    if (name && name !== holding.name) return this.rename(holding, session, name);
    if (holding.state === "running") return;
    const { status } = views.of(session);
    // If that is cut short, it is tried elsewhere rather than taken for removed.
    if (session.exit)
      return this.end({ ...holding, hasBegun: false }, session, { state: "refused", reason: session.exit.reason });
    if (hasCome.has(status)) this.save({ ...holding, state: "running", hasBegun: true });
    else if (!holding.hasBegun) this.save({ ...holding, hasBegun: true });
  }

  private async start(blank: Holding, assignment: Assignment): Promise<void> {
    const { store, sessions, showcase } = this.parts;
    const { data: wish, error } = wishSchema.safeParse(assignment.wish);
    const [issue] = error?.issues ?? [];
    if (!wish)
      return this.save({
        ...blank,
        state: "refused",
        reason: `${issue?.path.join(" ") || "request"}: ${issue?.message}`,
      });
    const { name, team, place } = wish;
    const folder = "folder" in place ? place.folder : undefined;
    const holding = { ...blank, name, team, folder, place: placeName(wish) };
    const unfit = whyUnfit(wish, showcase.offered());
    if (unfit) return this.save({ ...holding, state: "refused", reason: `it ${unfit}` });
    const others = store.holdings.all().filter((other) => other.id !== blank.id && !isOver(other));
    const isTaken = folder && showcase.busyFolders(others).includes(folder);
    if (isTaken || others.length >= store.offers.caps.assigned) return this.save({ ...holding, state: "busy" });
    // From here it counts against the cap.
    this.save(holding);
    await this.create(holding, wish).catch((failure) => {
      // A session that has been stored is launched in the end, so its request must not go elsewhere too.
      if (sessions.get(store.holdings.get(holding.id)?.sessionId ?? "")) throw failure;
      this.save({ ...holding, state: "refused", reason: oneLine(messageOf(failure), 300) });
    });
  }

  private async create(holding: Holding, wish: Wish): Promise<void> {
    const { store, lifecycle, messages, config, repos, login } = this.parts;
    const { agent = store.offers.agents[0], model, effort, options, prompt } = wish;
    const spec = specSchema.parse({ agent, model, effort, options, keepAlive: true });
    const text = prompt === undefined ? undefined : cleanText(prompt);
    const place = await placeFor(wish, store.offers, repos, await login.get());
    await lifecycle.create({ name: this.freeName(wish.name), spec, place }, config.current(), (sessionId) => [
      store.holdings.saving({ ...holding, sessionId }),
      ...(text ? [messages.adding({ sessionId, text, isCommand: false, isUrgent: false })] : []),
    ]);
    void this.attend(holding.id);
  }

  private async rename(holding: Holding, session: Session, name: string): Promise<void> {
    const { store, events, lifecycle } = this.parts;
    await lifecycle.rename(session, this.freeName(name, session.id));
    events.commit({ type: "fleet.renamed", ticket: holding.id, name }, store.holdings.saving({ ...holding, name }));
    this.changed.emit();
    void this.attend(holding.id);
  }

  /** One of the owner's sessions may have that name. The fleet sees the request's all the same. */
  private freeName(wanted: string, ownId?: string): string {
    return firstFree(wanted, (name) => (this.parts.sessions.find(name)?.id ?? ownId) !== ownId);
  }

  private async end(holding: Holding, session: Session | undefined, outcome: Pick<Holding, "state" | "reason">) {
    if (!session) return this.save({ ...holding, ...outcome });
    const { store, workspaces, lifecycle, remover, login } = this.parts;
    const { worktree } = workspaces.get(session.workspaceId);
    await lifecycle.stop(session);
    const unpushed = worktree ? await unpushedIn(worktree, await login.get()) : undefined;
    const keeping = (reason: string) =>
      worktree && { name: holding.name, repo: holding.place, branch: worktree.branch, reason };
    const saving = (kept: Kept | null) =>
      worktree && kept ? [store.kept.saving({ ...kept, id: worktree.path, gitDir: worktree.gitDir })] : [];
    // Listed first, since after a crash nothing else would lead from the request to it.
    this.save(holding, ...saving(keeping(unpushed ?? "its release was cut short")));
    const removal = await remover.remove(session, { worktree: unpushed ? "keep" : "remove" });
    const reason = removal.worktree ? (unpushed ?? removal.worktree.keptBecause) : "another tab works in it";
    const kept = reason ? keeping(reason) : null;
    this.save(
      { ...holding, ...outcome, kept: kept ?? undefined },
      store.kept.deleting(worktree?.path ?? ""),
      ...saving(kept),
    );
  }

  private save(holding: Holding, ...more: Change[]): void {
    const { store, events } = this.parts;
    const { id: ticket, name, state, reason } = holding;
    events.commit({ type: `fleet.${state}`, ticket, name, reason }, store.holdings.saving(holding), ...more);
    this.changed.emit();
  }
}
