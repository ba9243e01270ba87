import { z } from "zod";
import { operation } from "../api/operation";
import { MusterError } from "../common/errors";
import { word } from "../config/values";
import { wakeCommand } from "../host/awake";
import type { Inbox } from "../inbox/inbox";
import type { Ledger } from "../ledger/ledger";
import { verdicts, visibleText } from "../proposals/actions";
import type { Trash } from "../trash/trash";
import { type Books, markerFor } from "./books";
import { checkInText, standingOrders } from "./check-ins";
import type { Day } from "./day";
import { wordsOf } from "./delegation/briefs";
import type { Delegator } from "./delegation/delegator";
import { takeReport } from "./delegation/reports";
import type { Desk } from "./ports";
import { presentProposal } from "./proposal-api";
import { type StaffParts, summon } from "./staff";
import { todayOf } from "./today";

type Parts = StaffParts & { desk: Desk; day: Day; books: Books; delegator: Delegator; inbox: Inbox; trash: Trash };

const trial = z.object({ dryRun: z.boolean().default(false) });
const mostShown = 500;

export function workdayApi(parts: Parts) {
  const { desk, day, books, delegator, inbox, trash, views, works } = parts;

  function wholeDay(ledger: Ledger, since: number) {
    const archived = new Set(trash.archivedSince(since));
    return {
      open: ledger.list({ limit: mostShown }),
      moved: ledger.movedSince(since, mostShown),
      merged: works.all().flatMap(({ id, pull }) => (pull?.state === "merged" && archived.has(id) ? pull : [])),
      inbox: inbox.entries(),
      sessions: views.all(),
    };
  }

  function dayWithin(workstream: string, ledger: Ledger, since: number): ReturnType<typeof wholeDay> {
    const items = ledger.within((ledger.get(`workstream:${workstream.trim()}`) ?? ledger.require(workstream)).id);
    const ids = new Set(items.flatMap(({ id, sessionId }) => (sessionId ? [id, sessionId] : id)));
    return {
      open: items.filter(({ isOpen }) => isOpen).slice(0, mostShown),
      moved: items.filter(({ movedAt }) => movedAt >= since).slice(0, mostShown),
      merged: [],
      inbox: inbox.entries().filter(({ item, sessionId }) => ids.has(item ?? sessionId)),
      sessions: views.all().filter(({ id }) => ids.has(id)),
    };
  }

  return {
    /** Starts at once for the user, and for a review in a listed repository. Any other becomes a proposal. */
    delegate: operation("orchestrate")
      .input(
        trial.extend({
          type: z.string(),
          item: z.string(),
          repo: z.string().optional(),
          session: z.string().optional(),
          agent: z.string().optional(),
          note: visibleText.optional(),
          update: visibleText.optional(),
        }),
      )
      .handler(async ({ input: { dryRun, update, ...request }, context: { caller } }) => {
        const { ledger, proposals, by, isRehearsal } = books.of(caller);
        const found = ledger.require(request.item);
        const item = found.id;
        const nothing = { item, session: null, proposal: null, may: null };
        if (update !== undefined) {
          const isReadOnly = parts.sessions.get(found.sessionId ?? "")?.spec.guard?.may.length === 0;
          if (caller.kind !== "user" && !(found.fields.delegation?.type === "review" && isReadOnly))
            throw new MusterError("Only the user may add to any task but a review. Tell them what should change.");
          if (isRehearsal) ledger.note(item, "amended", { by, detail: update });
          return { ...nothing, session: dryRun || isRehearsal ? null : delegator.update(item, update, by) };
        }
        const { type, repo, session, isUnasked } = await delegator.plan(request, ledger);
        const planned = { ...nothing, may: ["read", ...type.may] };
        if (dryRun) return planned;
        // Words from a model that reads outsiders' text must not reach one that can run anything.
        if (caller.kind === "user" || (isUnasked && type.may.length === 0 && !isRehearsal))
          return { ...planned, session: await delegator.start(request, by) };
        const action = {
          type: "delegate",
          as: type.name,
          may: type.may,
          item,
          words: wordsOf(found),
          repo: repo.name,
          session: session?.name,
          agent: request.agent,
          text: request.note,
        } as const;
        return { ...planned, proposal: (await proposals.propose({ action, by, itemId: item })).id };
      }),

    report: operation("report")
      .input(
        z.object({
          item: z.string(),
          summary: z.string().trim().min(1, "must not be empty").max(500),
          details: visibleText.optional(),
          verdict: word.pipe(z.enum(verdicts)).optional(),
        }),
      )
      .handler(({ input, context: { caller } }) => {
        const own = books.of(caller);
        const item = own.ledger.require(input.item);
        // After its first report it may still correct itself.
        if (caller.kind === "session" && item.fields.delegation?.sessionId !== caller.sessionId)
          throw new MusterError(`This session was not given ${item.id}, so it cannot report on it.`);
        if (!item.fields.delegation)
          throw new MusterError(`${item.id} was not delegated. Use \`muster ledger move\` with --note.`);
        return takeReport(own, item, input, own.by);
      }),

    /** With a workstream, only what is within that. */
    status: operation("read")
      .input(z.object({ workstream: z.string().max(2000).optional() }).default({}))
      .handler(({ input: { workstream }, context }) => {
        const { ledger } = books.of(context.caller);
        const since = desk.calendar().previousStart(desk.clock.now());
        const facts = workstream === undefined ? wholeDay(ledger, since) : dayWithin(workstream, ledger, since);
        const problems = day.sources
          .states()
          .flatMap(({ name, problem }) => (problem ? `${name} cannot be read. ${problem}` : []));
        const mark = markerFor(context.caller);
        const marked = <T extends { title: string }>(all: T[]) =>
          all.map((one) => ({ ...one, title: mark(one.title) }));
        const shown = {
          open: marked(facts.open),
          moved: marked(facts.moved),
          merged: marked(facts.merged),
          inbox: facts.inbox.map((entry) => ({ ...entry, text: mark(entry.text) })),
        };
        return { isOn: desk.settings().workday.enabled, ...todayOf({ ...shown, sessions: facts.sessions, problems }) };
      }),

    morning: operation("control")
      .input(trial)
      .handler(({ input }) => day.morning.run(input)),

    /** A minute after the start, so that the run is already due, and keeps the machine from dozing off again. */
    wakeLine: operation("control").handler(() => {
      const { days, start } = desk.settings().workday;
      return wakeCommand({ days, minutes: start + 1, next: desk.calendar().nextStart(desk.clock.now()) + 60_000 });
    }),

    chores: operation("control")
      .input(trial.extend({ rehearse: z.boolean().default(false) }))
      .handler(async ({ input: { dryRun, rehearse } }) => {
        const text = checkInText(rehearse ? "morning" : "check-in", day.checkIns.news(), desk.ledger);
        if (!dryRun && !rehearse) await day.checkIns.send("check-in");
        if (!dryRun && rehearse) {
          const orders = standingOrders(desk.staff.policy());
          books.startRehearsal();
          const { telling } = await summon(parts, "rehearsal", { isFresh: true });
          parts.events.commit({ type: "workday.rehearsal" }, telling(`${orders}\n\n${text}`));
        }
        return { session: rehearse ? "rehearsal" : "orchestrator", text };
      }),

    /** What the rehearsal has done to its copy so far. */
    rehearsed: operation("read").handler(() => {
      const { events, proposals } = books.requireCopy();
      const changes = events
        .after(0, mostShown)
        .flatMap(({ type, itemId, what }) =>
          type === "item.changed" ? { item: String(itemId), what: String(what) } : [],
        );
      return { changes, proposals: proposals.live().map(presentProposal) };
    }),

    /** What the watchdog would find now, and how each source stands. It alerts nobody. */
    health: operation("read").handler(() => ({
      findings: day.watchdog.findings().map(({ key, text }) => ({ id: key, text })),
      sources: day.sources.states().map(({ name, problem = null }) => ({ id: name, problem })),
    })),

    watchdog: operation("control")
      .input(trial)
      .handler(({ input }) => day.watchdog.pass(input)),
  };
}
