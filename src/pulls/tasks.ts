import { findAgent, takesPrompts } from "../agents/registry";
import { MusterError, messageOf } from "../common/errors";
import { firstFree, oneLine, slug } from "../common/text";
import type { Paths } from "../config/paths";
import type { Config } from "../config/schema";
import type { LoginEnvironment } from "../host/login-environment";
import type { Steering } from "../messages/steering";
import type { MessageStore } from "../messages/store";
import { cleanText } from "../messages/text";
import type { Repo } from "../repos/store";
import type { Lifecycle, NewSession } from "../sessions/lifecycle";
import type { Spec } from "../sessions/schema";
import type { SessionStore } from "../sessions/store";
import type { SessionViews } from "../sessions/views";
import type { Issue } from "../tracker/tracker";
import type { WorkspaceStore } from "../workspaces/store";
import type { Start } from "../workspaces/worktrees";
import { retireBranch } from "./branch";
import { taskBrief } from "./briefs";
import { type Forges, hostOf } from "./forges";
import { newWork, type Task, type Works } from "./store";

type Parts = {
  paths: Paths;
  login: LoginEnvironment;
  sessions: SessionStore;
  workspaces: WorkspaceStore;
  views: SessionViews;
  lifecycle: Lifecycle;
  messages: MessageStore;
  works: Works;
  forges: Forges;
  steering: Steering;
};

export type TaskRequest = {
  repo: Repo;
  spec: Spec;
  /** It gets a number if it is taken. */
  name: string;
  title: string;
  prompt?: string;
  issue?: Issue;
  branch?: string;
  /** For a pull request's own branch. It needs no prompt: the repair loop says what is wrong, but for what is `tried`. */
  fixing?: { start: Start; update?: Task["update"]; tried?: string[] };
  /** Its brief is sent by whoever delegates it. */
  isDelegated?: boolean;
};

/** A name from a task's first few words. */
export const nameFor = (title: string): string =>
  slug(title.toLowerCase().split(/\s+/, 6).join(" ").replace(/['’]/g, ""));

/** Starts an agent in a worktree of its own, and records the consent to push that branch. */
export class Tasks {
  private readonly starting = new Set<string>();

  constructor(private readonly parts: Parts) {}

  async start(request: TaskRequest, config: Config, { dryRun = false } = {}) {
    const { paths, login, sessions, views, lifecycle, messages, works } = this.parts;
    const { repo, spec, issue, branch, fixing, isDelegated } = request;
    if (!takesPrompts(findAgent(spec.agent)))
      throw new MusterError("A shell would run a task's words as commands. Choose an agent with --agent.", "usage");
    if (fixing?.start.replaces && !dryRun) await retireBranch(repo, fixing.start.replaces, await login.get());
    const name = firstFree(request.name, (taken) => sessions.find(taken) !== undefined || this.starting.has(taken));
    const known = () =>
      this.parts.steering.background([request.prompt, issue?.title, issue?.body].join("\n"), repo.name);
    const text =
      isDelegated || !(request.prompt || issue)
        ? undefined
        : cleanText(taskBrief(request.prompt, issue, hostOf(repo) && paths.executable, known()));
    const wish: NewSession = { name, spec, place: { dir: repo.dir, worktree: true, branch, start: fixing?.start } };
    if (dryRun) {
      const plan = await lifecycle.plan(wish, config);
      return { id: null, name, agent: spec.agent, repo: repo.name, dir: plan.dir, branch: plan.branch ?? null };
    }
    this.starting.add(name);
    const session = await lifecycle
      .create(wish, config, (sessionId, { id, worktree }) => {
        const task: Task = {
          title: oneLine(request.title, 100),
          base: fixing?.start.base.branch ?? repo.settings.base,
          sessionId,
          issue: issue && { key: issue.key, url: issue.url },
          update: fixing?.update,
          isAdopted: fixing !== undefined,
          isDelegated,
        };
        const work = newWork({ id, gitDir: repo.gitDir, branch: worktree?.branch ?? "", task });
        const repairs = { ...work.repairs, tried: fixing?.tried ?? [] };
        return [
          // A draft that Muster did not open is someone's choice.
          works.saving({ ...work, repairs, mayLift: !fixing, agreedSha: fixing?.start.base.commit ?? null }),
          ...(text ? [messages.adding({ sessionId, text, isCommand: false, isUrgent: false })] : []),
        ];
      })
      .finally(() => this.starting.delete(name));
    const isUnfetched = this.parts.workspaces.get(session.workspaceId).worktree?.base.isUnfetched === true;
    return { ...views.of(session), repo: repo.name, isUnfetched };
  }

  /** Why its pull request could not be opened as things stand. */
  whyNoPull(repo: Repo): Promise<string | null> {
    return this.parts.forges.token(repo).then(() => null, messageOf);
  }
}
