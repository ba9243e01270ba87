// The workday's hold on real sessions.

import { mkdirSync } from "node:fs";
import { agentOf, findAgent, takesPrompts } from "../agents/registry";
import { MusterError, messageOf } from "../common/errors";
import { readConfigFile } from "../config/parse";
import type { Paths } from "../config/paths";
import type { Log } from "../host/log";
import type { Steering } from "../messages/steering";
import type { Works } from "../pulls/store";
import type { PullWatcher } from "../pulls/watcher";
import { type Session, specSchema } from "../sessions/schema";
import type { EventLog } from "../store/events";
import { type RefreshParts, refresh, remoteControlArgs } from "../upkeep/refresh";
import type { Notebook } from "./notebook";
import type { Staff } from "./ports";
import type { Finding } from "./watchdog/alerts";
import { findingsIn, largeContext } from "./watchdog/sessions";

export type StaffParts = RefreshParts & {
  events: EventLog;
  paths: Paths;
  log: Log;
  works: Works;
  watcher: PullWatcher;
  notebook: Notebook;
  steering: Steering;
};

type Role = "orchestrator" | "rehearsal";

const drainPrompt =
  "A new workday has begun. If any of your work was cut short, finish it now, and report as you were asked to. If not, say so in a line.";

const sessionIn = ({ sessions }: Pick<StaffParts, "sessions">, role: Role): Session | undefined =>
  sessions.all().find(({ spec }) => spec.guard?.role === role);

/** Starts the orchestrator, or its stand-in for a rehearsal, as the config has it now. */
export async function summon(parts: StaffParts, role: Role, { isFresh }: { isFresh: boolean }) {
  const { config, paths, sessions, lifecycle, messages } = parts;
  const settings = config.current();
  const { orchestrator, model, effort, remote_control } = settings.workday;
  if (orchestrator === "none")
    throw new MusterError('The orchestrator is switched off. Take out orchestrator = "none" under [workday].');
  const agent = findAgent(orchestrator ?? settings.default_agent).name;
  const args = remoteControlArgs(agent, remote_control && role === "orchestrator" && role);
  const spec = specSchema.parse({
    agent,
    model,
    effort,
    args,
    keepAlive: role === "orchestrator",
    guard: { may: [], role },
  });
  let session = sessionIn(parts, role);
  const isNew = isFresh || !session?.conversation?.isUsed;
  if (!session) {
    mkdirSync(paths.orchestrator, { recursive: true });
    session = await lifecycle.create(
      { name: role, spec, place: { dir: paths.orchestrator, worktree: false } },
      settings,
      () => [],
    );
  } else if (isFresh || session.exit || session.wanted === "stopped") {
    if (isFresh)
      sessions.update(session.id, { next: { spec, dir: paths.orchestrator, isFresh } }, { type: "session.modified" });
    await lifecycle.restart(sessions.require(session.id));
  }
  const sessionId = session.id;
  return {
    isNew,
    telling: (text: string, id?: string) => messages.adding({ sessionId, text, isCommand: false, isUrgent: false }, id),
  };
}

export function realStaff(parts: StaffParts): Staff {
  const { config, paths, log, sessions, views, monitor, messages, viewers, works, watcher, notebook } = parts;
  const firstSeen = new Map<string, number>();

  /** Since when something has been so, as far as this daemon knows. */
  function since(key: string, isSo: boolean): number | undefined {
    if (!isSo) firstSeen.delete(key);
    else if (!firstSeen.has(key)) firstSeen.set(key, Date.now());
    return firstSeen.get(key);
  }

  function otherFindings(): Finding[] {
    const receipt = messages.receipt(notebook.get("checkIn")?.messageId ?? "");
    const isHeld = receipt?.state === "queued" && Date.now() - Date.parse(receipt.queuedAt) > 15 * 60_000;
    const hasNewErrors = Date.now() - log.errors.at < 10 * 60_000;
    const stuck = works.all().flatMap((work) => {
      const { question } = watcher.standingOf(work);
      return question?.kind === "stuck"
        ? { key: `repair ${work.id} ${question.sha}`, text: question.text, isInInbox: true }
        : [];
    });
    return [
      ...(isHeld || receipt?.state === "failed"
        ? [{ key: "orchestrator", text: "The orchestrator has not taken its last check-in. Look at its session." }]
        : []),
      ...stuck,
      ...(hasNewErrors
        ? [
            {
              key: "log",
              text: `The log has new errors, the last being: ${log.errors.last}. \`muster logs\` has them.`,
            },
          ]
        : []),
    ];
  }

  return {
    isOrchestratorFree() {
      const session = sessionIn(parts, "orchestrator");
      // One that the user has stopped stays so until the next morning.
      const isAtRest = !session || ["idle", "asleep", "exited"].includes(views.of(session).status);
      return isAtRest && !(session && (messages.next(session.id) || viewers.isDriven(session.id)));
    },

    whyHeld: () => parts.steering.whyHeld(),

    summon: (how) => summon(parts, "orchestrator", how),

    hasFailed: (messageId) => messages.receipt(messageId)?.state === "failed",

    policy() {
      try {
        return readConfigFile(paths.policy).replaceAll("\r\n", "\n").trim();
      } catch (error) {
        throw new MusterError(`Cannot read ${paths.policy}: ${messageOf(error)}. Fix or remove it.`);
      }
    },

    async refresh({ dryRun }) {
      const outcomes = await refresh(parts, config.valid({}), { dryRun });
      const lines = (isFailure: boolean) =>
        outcomes.flatMap(({ name, action, reason }) =>
          action !== "leave" && (action === "failed") === isFailure ? `${name}: ${action}, as ${reason}` : [],
        );
      return { lines: lines(false), problems: lines(true) };
    },

    drain(held, { dryRun }) {
      const isInFlight = (session: Session) => {
        const { status, contextTokens } = views.of(session);
        const isOwed = held.some(({ sessionId }) => sessionId === session.id);
        const isCutShort =
          works.get(session.workspaceId)?.task?.sessionId === session.id &&
          contextTokens !== null &&
          !views.hasJustAnswered(session);
        return (
          (isOwed || isCutShort) &&
          ["idle", "asleep", "starting", "error"].includes(status) &&
          !messages.next(session.id)
        );
      };
      const inFlight = sessions.all().filter(isInFlight);
      for (const { id } of dryRun ? [] : inFlight)
        messages.add({ sessionId: id, text: drainPrompt, isCommand: false, isUrgent: false });
      return inFlight.map(({ name }) => name);
    },

    findings(calendar) {
      const found = sessions.all().flatMap((session) => {
        const view = views.of(session);
        const tracker = monitor.tracker(session.id);
        if (!takesPrompts(agentOf(session)) && view.status !== "error" && view.status !== "waiting") return [];
        const times = {
          progressAt: Math.max(
            tracker?.since ?? Date.now(),
            tracker?.hookedAt ?? 0,
            views.transcriptWrittenAt(session),
          ),
          backgroundSince: since(`background ${view.id}`, view.background),
          largeSince: since(`context ${view.id}`, (view.contextTokens ?? 0) > largeContext),
        };
        return findingsIn(view, times, calendar, Date.now());
      });
      return [...new Map([...found, ...otherFindings()].map((finding) => [finding.key, finding])).values()];
    },
  };
}
