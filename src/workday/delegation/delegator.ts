import { Turns } from "../../common/async";
import { MusterError, messageOf } from "../../common/errors";
import { Unreachable } from "../../forge/forge";
import type { Item } from "../../ledger/tables";
import type { Steering } from "../../messages/steering";
import type { Repo, Repos } from "../../repos/store";
import { whenRoom } from "../../store/patient-writes";
import { delegationBrief, howToReport, wordsOf } from "./briefs";
import { checkPlacement, type Placement, type PlaceParts, place, situationOf } from "./places";
import { findType, isAsBuiltIn } from "./types";

export type DelegatorParts = { steering: Steering } & PlaceParts & { repos: Repos };

export type Request = { type: string; item: string; repo?: string; session?: string; agent?: string; note?: string };

const mostAtOnce = 3;

/** Forges ignore letter case in a repository's name. */
export const repoOf = (repos: Repos, pull: Item["fields"]["pull"]): Repo | undefined =>
  repos
    .all()
    .find(
      ({ settings }) => settings.forge_url === pull?.host && settings.project.toLowerCase() === pull.repo.toLowerCase(),
    );

/** Hands items to agents. */
export class Delegator {
  private readonly turns = new Turns();

  constructor(private readonly parts: DelegatorParts) {
    parts.monitor.reminderFor = (sessionId) => this.reminderFor(sessionId);
  }

  /** Everything that the request comes to, checked. `isUnasked` if it may start without the user's word. */
  async plan(request: Request, ledger = this.parts.ledger): Promise<Placement & { isUnasked: boolean }> {
    const { paths, sessions, forges } = this.parts;
    const [type, item] = [findType(paths.delegations, request.type), ledger.require(request.item)];
    const holder = sessions.get(item.sessionId ?? "");
    if (holder) throw new MusterError(`"${holder.name}" holds ${item.id} already. Add to its brief with --update.`);
    if (!item.isOpen)
      throw new MusterError(`${item.id} is ${item.state}. Open it again with \`muster ledger move\` first.`);
    const session = request.session === undefined ? undefined : sessions.require(request.session);
    const repo = await this.repoFor(item, request.repo, session && this.parts.workspaces.get(session.workspaceId).dir);
    const [pull] = item.fields.pull ? await forges.of(repo).pulls([item.fields.pull]) : [];
    const placement = { type, item, repo, pull: pull ?? undefined, session, agent: request.agent };
    await checkPlacement(this.parts, placement);
    const isListed =
      type.name === "review"
        ? item.kind === "review" && repo.settings.reviews
        : type.name === "fix-my-pr" && repo.settings.fix_my_prs;
    return { ...placement, isUnasked: isListed && isAsBuiltIn(type) && !session && ledger.held().length < mostAtOnce };
  }

  /** `consented` is what the user was shown, if they approved a proposal. */
  start(request: Request, by: string, consented?: { may: string[]; words: string }): Promise<string> {
    const { ledger, messages, paths, sessions } = this.parts;
    return this.turns.take(ledger.require(request.item).id, async () => {
      const placement = await this.plan(request);
      const { type, item, pull } = placement;
      if (consented && !type.may.every((grant) => consented.may.includes(grant)))
        throw new MusterError(`${type.name} may now do more than was proposed. Propose it again.`);
      if (consented && consented.words !== wordsOf(item))
        throw new MusterError(`${item.id} has changed since this was proposed. Read it, and delegate it yourself.`);
      const situation = await situationOf(this.parts, placement);
      const background = this.parts.steering.background(wordsOf(item), placement.repo.name);
      const sessionId = await place(this.parts, placement);
      const text = delegationBrief(type, item, {
        executable: paths.executable,
        note: request.note,
        situation,
        background,
      });
      const { name } = sessions.require(sessionId);
      const delegation = { type: type.name, at: Date.now(), sha: pull?.headSha, sessionId };
      const telling = messages.adding({ sessionId, text, isCommand: false, isUrgent: false });
      const handover = { by, detail: `${type.name}, to "${name}"` };
      await whenRoom(() => {
        if (ledger.require(item.id).sessionId !== sessionId)
          ledger.note(item.id, "handed over", handover, { sessionId, fields: { delegation } }, telling);
      });
      for (const state of item.kind === "task" ? ["accepted", "delegated"] : ["delegated"])
        await whenRoom(() => ledger.follow(item.id, state, { by }));
      return name;
    });
  }

  update(wanted: string, note: string, by: string): string {
    const { ledger, sessions, messages } = this.parts;
    const item = ledger.require(wanted);
    const holder = sessions.get(item.sessionId ?? "");
    if (!holder) throw new MusterError(`No session holds ${item.id}. Leave out --update to delegate it.`);
    const text = `An addition to your task ${item.id}: ${note}`;
    ledger.note(
      item.id,
      "amended",
      { by, detail: note },
      {},
      messages.adding({ sessionId: holder.id, text, isCommand: false, isUrgent: false }),
    );
    return holder.name;
  }

  /** Starts the reviews and fixes that are due, in the repositories that the user has listed. Each cause gets one try. */
  async startDue(): Promise<void> {
    const { ledger, works } = this.parts;
    if (this.parts.steering.whyHeld()) return;
    const reviews = ["requested", "rereview-requested"].flatMap((state) => ledger.list({ kind: "review", state }));
    // One that has a row is the watcher's to repair.
    const hasRow = ({ url }: Item) => works.live().some(({ pull }) => pull?.url === url);
    const fixes = ledger.list({ kind: "pr" }).filter((item) => item.fields.trouble && !hasRow(item));
    for (const item of [...reviews, ...fixes].reverse()) {
      const [type, setting, cause] =
        item.kind === "review"
          ? (["review", "reviews", item.fields.headSha] as const)
          : (["fix-my-pr", "fix_my_prs", item.fields.trouble] as const);
      if (
        item.sessionId ||
        item.fields.startedFor === cause ||
        !repoOf(this.parts.repos, item.fields.pull)?.settings[setting]
      )
        continue;
      if (ledger.held().length >= mostAtOnce) return;
      ledger.amend(item.id, { fields: { startedFor: cause } });
      try {
        const request = { type, item: item.id };
        if (!(await this.plan(request)).isUnasked)
          throw new MusterError(`Your own ${type}.md grants more than the built-in one, so it needs your word.`);
        await this.start(request, "muster");
      } catch (error) {
        // An outage does not use up the try.
        if (error instanceof Unreachable)
          return whenRoom(() => ledger.amend(item.id, { fields: { startedFor: undefined } }));
        await whenRoom(() =>
          ledger.note(item.id, "not delegated", { by: "muster", detail: messageOf(error), news: "routine" }),
        );
      }
    }
  }

  /** A summary of a conversation may leave out what it was asked to do. */
  private reminderFor(sessionId: string): string | undefined {
    const { ledger, paths, sessions } = this.parts;
    if (sessions.get(sessionId)?.spec.guard?.role)
      return "You are Muster's orchestrator. `muster status`, `muster ledger ls` and `muster proposal ls` say how things stand.";
    const held = ledger.held().filter((item) => item.sessionId === sessionId);
    const reminder = (item: Item) =>
      `You still hold ${item.id}, as ${item.fields.delegation?.type}; \`muster ledger show\` has it. ${howToReport(item, paths.executable)}`;
    return held.map(reminder).join("\n\n") || undefined;
  }

  private async repoFor(item: Item, name: string | undefined, dir: string | undefined): Promise<Repo> {
    const { repos } = this.parts;
    const [only, another] = repos.all();
    const wish = name ?? dir;
    const repo = item.fields.pull
      ? repoOf(this.parts.repos, item.fields.pull)
      : wish
        ? await repos.require({ name, dir: wish.startsWith("/") ? wish : "/" })
        : another
          ? undefined
          : only;
    if (repo) return repo;
    throw new MusterError(
      item.fields.pull
        ? `${item.fields.pull.repo} has not been added. Clone it, and run \`muster repo add\` there.`
        : "Say which repository, with --repo. `muster repo ls` lists them.",
    );
  }
}
