import { MusterError } from "../common/errors";
import { newId } from "../common/text";
import type { Paths } from "../config/paths";
import { type Pull, Unreachable } from "../forge/forge";
import { Recent } from "../forge/shared";
import type { LoginEnvironment } from "../host/login-environment";
import type { Steering } from "../messages/steering";
import type { MessageStore } from "../messages/store";
import { fetchBranch } from "../repos/remote";
import type { Repo } from "../repos/store";
import { howToDeliver, repairText } from "./briefs";
import type { Crew } from "./crew";
import type { Forges } from "./forges";
import { type Cause, causesOf, nextRepair } from "./plan";
import type { Standing } from "./standing";
import type { Repairs, Work, Works } from "./store";

type Parts = {
  steering: Steering;
  paths: Paths;
  login: LoginEnvironment;
  messages: MessageStore;
  works: Works;
  forges: Forges;
};

export const repairControls = ["pause", "resume", "cancel"] as const;

const rememberedCauses = 200;
// A cause is sent only once, so a log that cannot be fetched is worth this wait.
const logWaitMs = 5 * 60_000;

export const isRepairing = ({ task, repairs }: Work, { settings }: Repo): boolean =>
  settings.repair && (repairs.mode === null ? task !== null : repairs.mode === "on");

/** Turns what is wrong with a pull request into a message to its agent. */
export class Repairer {
  /** Since when each head's log could not be fetched. */
  private readonly logless = new Recent<number>();

  constructor(private readonly parts: Parts) {}

  /** Undefined if repair has nothing to do with it now. */
  async attend(work: Work, pull: Pull, at: { repo: Repo; crew: Crew; causes: Cause[] }): Promise<Standing | undefined> {
    const { paths, login, messages, works, forges } = this.parts;
    const { repo, crew, causes } = at;
    if (!isRepairing(work, repo)) return undefined;
    const step = nextRepair(work.repairs, { causes, headSha: pull.headSha }, repo.settings, Date.now());
    if (step.do === "nothing") return undefined;
    if (step.do === "wait") return { note: `repair waits until ${new Date(step.until).toTimeString().slice(0, 5)}` };
    const hold = this.parts.steering.whyHeld();
    if (hold) return { note: `repair is held, as ${hold}` };
    const owner = crew.owner(work);
    if (step.do === "give up" || !owner || owner.wanted === "stopped" || owner.exit) {
      const reason = step.do === "give up" ? step.reason : "no agent is running in its workspace. Restart one";
      const note = `repair has stopped, as ${reason}`;
      return { note, question: { kind: "stuck", text: `#${pull.number}: ${note}`, sha: pull.headSha } };
    }

    if (step.causes.some(({ kind }) => kind === "conflict" || kind === "behind"))
      await fetchBranch(repo, pull.base, await login.get());
    const onNoLog = (error: unknown) => this.waitForLog(pull, error);
    const wrong = await repairText(step.causes, {
      forge: forges.of(repo),
      pull,
      remote: repo.settings.remote,
      onNoLog,
    });
    const text = `${wrong}\n\n${howToDeliver(work.task, paths.executable)}`;
    const current = works.get(work.id);
    // The logs took time, in which the user may have stepped in.
    if (current?.repairs !== work.repairs || crew.whyBusy()) return { note: "repair waits" };
    const messageId = newId("m");
    const repairs: Repairs = {
      ...withTried(work.repairs, step.causes),
      count: work.repairs.count + 1,
      last: { at: Date.now(), sha: pull.headSha, messageId },
    };
    // One commit, so that a crash can neither lose the message nor send it twice.
    works.update(
      work.id,
      { repairs, readySha: null },
      { type: "pull.repair", causes: step.causes.map(({ kind }) => kind), attempt: repairs.count, messageId },
      messages.adding({ sessionId: owner.id, text, isCommand: false, isUrgent: false }, messageId),
    );
    return { note: `repair ${repairs.count} is under way` };
  }

  /** Pause stops further repairs. Resume starts counting afresh. Cancel gives up on what is wrong with this head. */
  control({ id, pull, repairs }: Work, control: (typeof repairControls)[number]): void {
    const { messages, works } = this.parts;
    if (control === "cancel" && !pull)
      throw new MusterError("It has no pull request yet, so there is no repair to cancel.");
    const message = repairs.last && messages.get(repairs.last.messageId);
    const isHeld = message && !message.progress && messages.receipt(message.id)?.state === "queued";
    if (isHeld) messages.settle(message, "failed", "cancelled");
    const causes = pull
      ? [true, false].flatMap((hasDiverged) => causesOf(pull, { hasDiverged, unchangedMs: Infinity }))
      : [];
    const outcomes: Record<typeof control, Repairs> = {
      pause: { ...repairs, mode: "paused" },
      resume: { mode: "on", tried: [], count: 0, last: null },
      cancel: { ...withTried(repairs, causes), last: null },
    };
    works.update(id, { repairs: outcomes[control] }, { type: `pull.repair-${control}` });
  }

  private waitForLog({ headSha }: Pull, error: unknown): void {
    const since = this.logless.get(headSha) ?? Date.now();
    this.logless.set(headSha, since);
    if (error instanceof Unreachable && Date.now() < since + logWaitMs)
      throw new Unreachable(`repair waits for a log. ${error.message}`, since + logWaitMs);
  }
}

const withTried = (repairs: Repairs, causes: Cause[]): Repairs => ({
  ...repairs,
  tried: [...repairs.tried, ...causes.map(({ key }) => key)].slice(-rememberedCauses),
});
