import type { Agent, HookReport } from "../agents/definition";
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
  changed(): void;
  conversationSeen(id: string): void;
  /** The agent's own signal says that a turn is running. */
  worked(): void;
  hasWorked(): boolean;
};

// How long a launch may count as starting. A plain program has no ready signal to wait for.
const startingMs = { composer: 15_000, terminal: 300 };
// A turn that failed is idle a moment before the hook that says so.
const lateHookMs = 250;

/** Gathers the signals and the screen of one running pane into a reading. */
export class Tracker implements Follower {
  reading: Reading = { status: "starting", reason: "starting up", evidence: [], isMidTurn: false };
  /** When the status last changed. */
  since = Date.now();
  screen?: Screen;
  /** When the screen last changed. */
  drawnAt = 0;
  hasBackgroundJobs = false;
  /** Tools that have started and not finished, by id, with when they started. Each may yet open a dialog. */
  readonly tools = new Map<string, number>();
  readonly stream: Follower["stream"];
  private readonly timers = new Timers();
  private readonly stateFile?: StateFile;
  private live: Signals["live"];
  private hook: Signals["hook"];
  private idleSignalAt?: number;
  private titleWords = "";
  private isStarting: boolean;

  constructor(
    readonly agent: Agent,
    readonly pane: Pane,
    private readonly launch: { at: number; env: Environment },
    private readonly owner: Owner,
  ) {
    const startingLeftMs = launch.at + startingMs[agent.input.kind] - Date.now();
    this.isStarting = startingLeftMs > 0 && !owner.hasWorked();
    if (this.isStarting) this.timers.set("starting", startingLeftMs, () => this.finishStarting());
    if (agent.stateFiles)
      this.stateFile = new StateFile(agent.stateFiles.dir(launch.env), pane.pid, () => this.update());
    if (agent.readStatusCode) {
      const reader = new StatusCodeReader();
      this.stream = { output: (escaped) => this.heard(reader.push(escaped)), missed: () => this.setLive(undefined) };
    }
  }

  captured(capture: Capture): void {
    // Under load a redraw can be caught between clearing and drawing.
    const screen = readScreen({ ...capture, isScript: () => isRunningScript(this.pane.pid) });
    if (this.screen && !this.live && this.agent.readHook && !screen.lines.some(Boolean)) return;
    this.screen = screen;
    this.drawnAt = Date.now();
    this.readTitle(capture.title);
    this.update();
  }

  hooked({ verdict, tool, prompt }: HookReport): void {
    if (prompt !== undefined) this.tools.clear();
    if (tool?.isStarting) this.tools.set(tool.id, Date.now());
    else if (tool) this.tools.delete(tool.id);
    this.hook = verdict ?? this.hook;
    this.update();
  }

  close(): void {
    this.stateFile?.close();
    for (const name of ["starting", "late hook"]) this.timers.clear(name);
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

  private update(): void {
    this.readStateFile();
    if (!this.screen) return;
    if (this.live?.status === "working") this.owner.worked();
    const live = this.isAwaitingHook() && this.hook ? { ...this.hook, source: "hook" } : this.live;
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
    this.reading = reading;
    this.owner.changed();
  }
}
