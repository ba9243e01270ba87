import { constants } from "node:os";
import { z } from "zod";
import { agentOf } from "../agents/registry";
import { Timers, Topic, Turns } from "../common/async";
import { messageOf } from "../common/errors";
import { newId, oneLine } from "../common/text";
import type { LiveConfig } from "../config/live";
import type { Log } from "../host/log";
import { hasEnded } from "../host/processes";
import { TmuxGone, unlessTmuxGone } from "../tmux/control";
import type { Pane, Panes } from "../tmux/panes";
import type { TmuxServers } from "../tmux/servers";
import { usableFolder } from "../workspaces/folder";
import { portVariables } from "../workspaces/ports";
import { type WorkspaceStore, workspaceSchema } from "../workspaces/store";
import type { Launcher, Prepared } from "./launcher";
import { type Action, gaveUp, nextAction } from "./plan";
import { failedExit, type Session, sessionSchema } from "./schema";
import type { Setups } from "./setups";
import type { Slots } from "./slots";
import type { SessionStore } from "./store";
import type { Versions } from "./versions";
import { wiringOf } from "./wiring";

type Parts = {
  tmux: TmuxServers;
  panes: Panes;
  sessions: SessionStore;
  workspaces: WorkspaceStore;
  launcher: Launcher;
  config: LiveConfig;
  slots: Slots;
  setups: Setups;
  versions: Versions;
  log: Log;
};

const noteSchema = z.object({ session: sessionSchema, workspace: workspaceSchema });
// tmux announces every change that matters. This only catches what it failed to notice itself.
const sweepMs = 15_000;
// Asking for its version would compete with an agent that is starting.
const versionDelayMs = 10_000;
const quittingMs = 5000;

const lostConversation = "the agent no longer has its conversation. `muster restart --new` starts another";

function describeExit({ exit }: Pane, screen: string): string {
  if (exit?.code === null)
    return `ended by ${Object.entries(constants.signals).find(([, number]) => number === exit.signal)?.[0] ?? "a signal"}`;
  const lastLines = Bun.stripANSI(screen).trim().split("\n").slice(-8);
  const lastLine = lastLines.findLast((line) => /^\W*error\b/i.test(line)) ?? lastLines.at(-1);
  return `exited with code ${exit?.code}${exit?.code && lastLine ? `: ${oneLine(lastLine)}` : ""}`;
}

/** Makes tmux match the store, one session at a time. */
export class Reconciler {
  /** Carries the id of a session whose pane may have come or gone. */
  readonly paneChanged = new Topic<string>();
  private readonly turns = new Turns();
  private readonly timers = new Timers();
  private isStopped = false;
  /** Each pane at the last sweep, so that a sweep costs little for those that are as they were. */
  private swept?: Map<string, string>;

  constructor(private readonly parts: Parts) {}

  /** Takes a first look, and from then on follows tmux. */
  async start(): Promise<void> {
    const { tmux } = this.parts;
    tmux.layoutChanged.on(() => this.sweepSoon());
    tmux.lost.on(() => {
      this.swept = undefined;
    });
    tmux.connected.on(() => this.timers.set("sweep", 0, () => this.sweep()));
    this.parts.config.changed.on(() => this.admitQueued());
    this.parts.setups.changed.on((id) => this.settleLater(id));
    setInterval(() => this.sweepSoon(), sweepMs);
    await this.sweep();
  }

  stop(): void {
    this.isStopped = true;
  }

  /** Resolves once the session is as the store wants it, or has failed to start. */
  settle(id: string): Promise<void> {
    return this.turns.take(id, async () => {
      await this.parts.panes.ensureCurrent();
      for (
        let session = this.parts.sessions.get(id);
        session && !this.isStopped;
        session = this.parts.sessions.get(id)
      ) {
        const action = nextAction(session, this.parts.panes.get(id), Date.now());
        if (action.do === "wait")
          this.timers.set(id, Math.min(action.until - Date.now(), sweepMs), () => this.settleLater(id));
        const isResting = session.wanted !== "running" || session.exit;
        if (isResting && !this.parts.panes.get(id) && this.parts.slots.release(id)) this.admitQueued();
        if (isResting) await this.parts.setups.release(session.workspaceId);
        if (action.do === "nothing" || action.do === "wait") return;
        if (action.do === "start" && !this.mayStart(session)) return this.paneChanged.emit(id);
        await this.perform(session, action);
        this.paneChanged.emit(id);
      }
    });
  }

  /** Refreshes the copy of the session that tmux holds. */
  async annotate(session: Session): Promise<void> {
    const pane = this.parts.panes.get(session.id);
    if (pane) await this.parts.panes.writeNote(pane, this.noteFor(session));
  }

  private mayStart(session: Session): boolean {
    const { setups, slots, config } = this.parts;
    return !setups.holds(session) && slots.take(session, config.current());
  }

  admitQueued(): void {
    for (const id of this.parts.slots.queued) this.settleLater(id);
  }

  private settleLater(id: string): void {
    this.settle(id).catch(unlessTmuxGone(this.parts.log.failure(`reconciling ${id}`)));
  }

  private sweepSoon(): void {
    // A listing costs in proportion to all panes, so among many the notices are gathered for longer.
    this.timers.ensure("sweep", this.parts.panes.count / 2, () => this.sweep());
  }

  private async sweep(): Promise<void> {
    const { panes, sessions, log } = this.parts;
    try {
      await panes.observe();
    } catch (error) {
      if (!this.isStopped) log.warn("could not list tmux's panes, so nothing was changed", { cause: messageOf(error) });
      return;
    }
    for (const pane of panes.all()) {
      if (!sessions.get(pane.session)) await this.adopt(pane).catch(log.failure(`adopting ${pane.session}`));
    }
    for (const session of sessions.all()) if (panes.get(session.id)) this.parts.slots.hold(session);
    const before = this.swept;
    const found = new Map(panes.all().map(({ session, pid, exit }) => [session, `${pid} ${exit !== undefined}`]));
    this.swept = panes.isCurrent ? found : undefined;
    for (const session of sessions.all()) {
      if (!before || before.get(session.id) !== found.get(session.id)) this.paneChanged.emit(session.id);
      if (nextAction(session, panes.get(session.id), Date.now()).do !== "nothing") this.settleLater(session.id);
    }
  }

  private async adopt(pane: Pane): Promise<void> {
    const { panes, sessions, workspaces } = this.parts;
    const { session, workspace } = noteSchema.parse(JSON.parse(await panes.readNote(pane)));
    if (sessions.get(session.id)) return;
    const name = sessions.find(session.name) ? `${session.name} (${session.id})` : session.name;
    sessions.save({ ...session, name }, { type: "session.adopted" }, workspaces.saving(workspace));
  }

  private noteFor(session: Session): string {
    return JSON.stringify({ session, workspace: this.parts.workspaces.get(session.workspaceId) });
  }

  private async perform(session: Session, action: Exclude<Action, { do: "nothing" | "wait" }>): Promise<void> {
    const { sessions, panes } = this.parts;
    const { id } = session;
    switch (action.do) {
      case "start":
        return this.launch(session);
      case "revive":
        return sessions.update(id, { exit: null, restarts: action.restarts }, { type: "session.revived" });
      case "give up": {
        const exit = session.exit && {
          ...session.exit,
          reason: `${gaveUp}; last ${session.exit.reason}`,
          isFailure: true,
        };
        return sessions.update(id, { exit }, { type: "session.abandoned", reason: exit?.reason });
      }
      case "record exit": {
        // A program's last words may have scrolled just off the top.
        const captured = await panes.capture(action.pane, { historyLines: 2 });
        // tmux 3.2 adds a line of its own.
        const text = captured.text.replace(/.*Pane is dead \((status|signal) [\s\S]{0,80}$/, "");
        const isLost = action.pane.exit?.code && (await this.parts.launcher.hasLostConversation(session));
        if (sessions.get(id)?.launch?.id !== action.pane.launch) return;
        const exit = {
          at: Date.now(),
          reason: isLost ? lostConversation : describeExit(action.pane, text),
          isClean: action.pane.exit?.code === 0,
          isSignalled: action.pane.exit?.code === null,
          isFailure: false,
        };
        return sessions.update(
          id,
          { exit },
          { type: "session.exited", ...action.pane.exit },
          sessions.keepingScreen(id, text),
        );
      }
      case "end": {
        if (!session.exit) {
          const { text } = await panes.capture(action.pane);
          sessions.update(id, {}, { type: "session.ending" }, sessions.keepingScreen(id, text));
        }
        return panes.end(action.pane);
      }
    }
  }

  /** Two processes would both write to the one transcript. */
  private async checkConversationIsFree(session: Session, { conversationId: id, env }: Prepared): Promise<void> {
    const { sessions, panes } = this.parts;
    if (!id) return;
    const openIn = (holder: string) =>
      new Error(`its conversation is open in ${holder}. End that, then restart this one`);
    const other = sessions
      .all()
      .find((other) => other.id !== session.id && other.conversation?.id === id && panes.get(other.id));
    if (other) throw openIn(`"${other.name}"`);
    const holder = async () => agentOf(session).holderOf?.(id, env);
    // When tmux has ended, the agent that it held may still be quitting.
    const leaving = await holder();
    const pid = leaving && !(await hasEnded(leaving, quittingMs)) && (await holder());
    if (pid) throw openIn(`process ${pid}`);
  }

  private async noteVersion(id: string, launchId: string, { argv, env }: Prepared): Promise<void> {
    const { sessions, versions } = this.parts;
    const current = () => [sessions.get(id)?.launch].find((launch) => launch?.id === launchId);
    const version = current() && (await versions.of(argv[0] ?? "", env));
    const launch = current();
    if (launch && version)
      sessions.update(id, { launch: { ...launch, version } }, { type: "session.version", version });
  }

  /** All that a launch is planned from. */
  private basisOf(id: string): unknown {
    const { sessions, workspaces } = this.parts;
    const session = sessions.get(id);
    if (!session) return undefined;
    const { spec, conversation, wanted, workspaceId } = session;
    return [spec, conversation, wanted, workspaceId, workspaces.get(workspaceId).dir];
  }

  /** Does nothing if the session is changed while this waits, and `settle` then plans again. */
  private async launch(session: Session): Promise<void> {
    const { sessions, workspaces, launcher, panes, log } = this.parts;
    const { id, spec, conversation } = session;
    let basis = this.basisOf(id);
    const isOutdated = () => !Bun.deepEquals(this.basisOf(id), basis);
    try {
      const dir = usableFolder(workspaces.get(session.workspaceId).dir, "Restore it, then restart the session.");
      const prepared = await launcher.prepare(spec, dir, conversation);
      await this.checkConversationIsFree(session, prepared);
      if (isOutdated()) return;
      launcher.writeFiles(spec.agent, prepared);
      const launch = {
        id: newId("l"),
        at: Date.now(),
        hasWorked: false,
        signature: prepared.signature,
        wiring: wiringOf(agentOf(session)),
      };
      const chosen = prepared.conversationId
        ? { id: prepared.conversationId, isUsed: conversation?.isUsed ?? false }
        : null;
      sessions.update(
        id,
        { launch, conversation: chosen },
        { type: "session.started", conversationId: chosen?.id ?? null },
      );
      // Its own choice of conversation is no reason to try a failed start again.
      basis = this.basisOf(id);
      const env = {
        ...portVariables(workspaces.get(session.workspaceId)),
        ...prepared.env,
        MUSTER_SESSION: id,
        MUSTER_LAUNCH: launch.id,
      };
      await panes.start({
        session: id,
        launch: launch.id,
        dir,
        argv: prepared.argv,
        env,
        note: this.noteFor(sessions.require(id)),
      });
      if (agentOf(session).input.kind === "composer")
        this.timers.set(`${id} version`, versionDelayMs, () =>
          this.noteVersion(id, launch.id, prepared).catch(log.failure("noting a version")),
        );
    } catch (error) {
      if (error instanceof TmuxGone) throw error;
      if (isOutdated()) return;
      const reason = messageOf(error);
      log.warn("could not start a session", { sessionId: id, reason });
      sessions.update(id, { exit: failedExit(reason) }, { type: "session.failed", reason });
    }
  }
}
