import type { Agent, HookReport } from "../agents/definition";
import { type Failure, verdictOf } from "../agents/failures";
import { takesPrompts } from "../agents/registry";
import { readScreen, type Screen } from "../agents/screen";
import { type Reading, readStatus, type Signals } from "../agents/status";
import { Timers } from "../common/async";
import { isRunningScript } from "../host/processes";
import type { Environment } from "../host/run";
import type { Capture, Pane } from "../tmux/panes";
import type { Follower } from "../tmux/watcher";
import { StateFile } from "./state-files";
import { StatusCodeReader } from "./status-codes";

type Owner = {
  /** `isNews` unless it was only drawn again, as for a spinner. */
  changed(isNews: boolean): void;
  conversationSeen(id: string): void;
  /** The agent's own signal says that a turn is running. */
  worked(): void;
  hasWorked(): boolean;
};

type Launched = { at: number; env: Environment; hasArgs: boolean };

/** How long a launch may count as starting. A plain program has no ready signal to wait for. */
function startingMs(agent: Agent, { at, hasArgs }: Launched): number {
  if (takesPrompts(agent)) return 15_000;
  // A shell reads its rc file before its first prompt, which an earlier daemon may already have seen.
  return !hasArgs && at > performance.timeOrigin ? 3000 : 300;
}

// A turn that failed is idle a moment before the hook that says so.
const lateHookMs = 250;
const turnShowsMs = 500;
const blankMs = 1000;

/** Gathers the signals and the screen of one running pane into a reading. */
export class Tracker implements Follower {
  reading: Reading = { status: "starting", reason: "starting up", evidence: [], isMidTurn: false };
  /** When the status last changed. */
  since = Date.now();
  screen?: Screen;
  /** When the screen last changed. */
  drawnAt = 0;
  /** When it last reported a prompt. */
  promptedAt = 0;
  /** The end of the last message that Muster submitted, and when. */
  lastTyped = "";
  typedAt = 0;
  /** When a hook last reported anything. */
  hookedAt = 0;
  hasBackgroundJobs = false;
  /** Tools that have started and not finished, by id, with when they started. Each may yet open a dialog. */
  readonly tools = new Map<string, number>();
  readonly stream: Follower["stream"];
  private readonly timers = new Timers();
  private readonly stateFile?: StateFile;
  private live: Signals["live"];
  private hook: Signals["hook"];
  private idleSignalAt?: number;
  private shownId?: string;
  private lastShown?: unknown[];
  private titleWords = "";
  private isStarting: boolean;

  constructor(
    public agent: Agent,
    readonly pane: Pane,
    private readonly launch: Launched,
    private readonly owner: Owner,
  ) {
    const startingLeftMs = launch.at + startingMs(agent, launch) - Date.now();
    this.isStarting = startingLeftMs > 0 && !owner.hasWorked();
    if (this.isStarting) this.timers.set("starting", startingLeftMs, () => this.finishStarting());
    if (agent.stateFiles)
      this.stateFile = new StateFile(agent.stateFiles.dir(launch.env), pane.pid, () => this.update());
    if (agent.readStatusCode) {
      const reader = new StatusCodeReader();
      this.stream = { output: (escaped) => this.heard(reader.push(escaped)), missed: () => this.setLive(undefined) };
    }
  }

  get launchedAt(): number {
    return this.launch.at;
  }

  get env(): Environment {
    return this.launch.env;
  }

  /** Takes up a changed definition, and reads the screen by it. */
  redefine(agent: Agent): void {
    this.agent = agent;
    this.update();
  }

  /** For an agent whose transcript says what hooks otherwise would. */
  setFailure(failure: Failure | undefined): void {
    this.hook = failure && verdictOf(failure);
    this.update();
  }

  captured(capture: Capture): void {
    const screen = readScreen({ ...capture, isScript: () => isRunningScript(this.pane.pid) });
    this.timers.clear("blank");
    // Under load a redraw can be caught between clearing and drawing.
    if (!this.screen || this.live || screen.lines.some(Boolean)) this.show(screen);
    else if (!this.agent.readHook) this.timers.set("blank", blankMs, () => this.show(screen));
  }

  private show(screen: Screen): void {
    this.screen = screen;
    this.drawnAt = Date.now();
    this.readTitle(screen.title ?? "");
    const shown = this.agent.conversationOnScreen?.(screen);
    // An id that merely stays on the screen says nothing new.
    if (shown && shown !== this.shownId && /^\w[\w.:-]*$/.test(shown)) this.owner.conversationSeen(shown);
    this.shownId = shown ?? this.shownId;
    this.update();
  }

  hooked({ verdict, live, tool, prompt }: HookReport): void {
    this.hookedAt = Date.now();
    if (live) this.live = { ...live, source: "hook" };
    if (prompt !== undefined) this.promptedAt = Date.now();
    if (prompt !== undefined || live?.status === "idle") this.tools.clear();
    if (tool?.isStarting) this.tools.set(tool.id, Date.now());
    else if (tool) this.tools.delete(tool.id);
    this.hook = verdict ?? this.hook;
    this.update();
  }

  close(): void {
    this.stateFile?.close();
    for (const name of ["starting", "late hook", "turn", "blank"]) this.timers.clear(name);
  }

  private finishStarting(): void {
    this.isStarting = false;
    this.update();
  }

  private heard(codes: Record<string, string>[]): void {
    for (const fields of codes) {
      const verdict = this.agent.readStatusCode?.(fields);
      if (verdict) this.setLive({ ...verdict, source: "status code" });
    }
  }

  private setLive(live: Signals["live"]): void {
    this.live = live;
    this.update();
  }

  private readTitle(title: string): void {
    // A spinner changes the title many times a second, and never the conversation.
    const words = title.replace(/\W/g, "");
    if (words === this.titleWords) return;
    const id = this.agent.conversationInTitle?.(title, this.launch.env);
    if (id) this.owner.conversationSeen(id);
    this.titleWords = words;
  }

  private readStateFile(): void {
    const json = this.stateFile?.read();
    if (json === undefined) return;
    const found = this.agent.stateFiles?.read(json);
    // A killed agent leaves its file behind, for a later process to be given the same pid.
    const state = found && found.startedAt >= this.launch.at - 1000 ? found : undefined;
    this.live = state && { ...state.verdict, source: "state file" };
    this.hasBackgroundJobs = state?.hasBackgroundJobs ?? false;
    if (state) this.owner.conversationSeen(state.conversationId);
  }

  private isAwaitingHook(): boolean {
    if (this.live?.status !== "idle" || this.hook?.status !== "working") {
      this.idleSignalAt = undefined;
      return false;
    }
    this.idleSignalAt ??= Date.now();
    const leftMs = this.idleSignalAt + lateHookMs - Date.now();
    if (leftMs > 0) this.timers.set("late hook", leftMs, () => this.update());
    return leftMs > 0;
  }

  /** The title and the screen show a turn a moment after its prompt is reported. */
  private turnJustBegun(): Signals["live"] {
    const leftMs = this.promptedAt + turnShowsMs - Date.now();
    if (leftMs <= 0) return undefined;
    this.timers.set("turn", leftMs, () => this.update());
    return { status: "working", reason: "in a turn", source: "prompt" };
  }

  private update(): void {
    this.readStateFile();
    if (!this.screen) return;
    if (this.live?.status === "working") this.owner.worked();
    const live =
      this.isAwaitingHook() && this.hook ? { ...this.hook, source: "hook" } : (this.live ?? this.turnJustBegun());
    const reading = readStatus(this.agent, this.screen, {
      live,
      hook: this.hook,
      isStarting: this.isStarting,
      isFresh: !this.owner.hasWorked(),
    });
    if (reading.status !== this.reading.status) {
      this.since = Date.now();
      // No hook reports that a dialog has closed.
      if (this.reading.status === "waiting" && this.hook?.status === "waiting") this.hook = undefined;
    }
    if (reading.status === "idle" || reading.isMidTurn) this.isStarting = false;
    // An agent that is known only by its screen has no other sign of a turn.
    if (reading.status === "working" && this.agent.input.kind === "terminal" && this.agent.input.isAgent)
      this.owner.worked();
    const shown = [reading.status, reading.reason, reading.isMidTurn, reading.failure, this.hasBackgroundJobs];
    const isNews = !Bun.deepEquals(shown, this.lastShown);
    [this.reading, this.lastShown] = [reading, shown];
    this.owner.changed(isNews);
  }
}
