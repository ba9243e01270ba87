import { Turns } from "../common/async";
import { hourMs, minuteMs } from "../common/clock";
import { newId, oneLine } from "../common/text";
import type { WorkdaySettings } from "../config/workday";
import type { Ledger } from "../ledger/ledger";
import type { Entry } from "../ledger/tables";
import { untrusted } from "../pulls/briefs";
import chores from "../skills/muster-chores.md" with { type: "text" };
import type { Desk } from "./ports";

export type Occasion = "morning" | "check-in" | "batch" | "quiet";

// A batch waits for more to join it, but not for long.
const batchMs = { sinceNewest: 45_000, sinceOldest: 5 * minuteMs };
const mostBatchesADay = 30;
const mostNews = 60;

/** Why the orchestrator should be woken now, if it should. Pure. */
function occasionFor(
  { news, lastAt, batches }: { news: Entry[]; lastAt: number; batches: number },
  settings: Pick<WorkdaySettings, "check_in_minutes" | "quiet_check_in_hours">,
  now: number,
): Occasion | undefined {
  const prompt = news.filter((entry) => entry.news === "prompt");
  const isRipe =
    now - (prompt.at(-1)?.at ?? now) >= batchMs.sinceNewest || now - (prompt[0]?.at ?? now) >= batchMs.sinceOldest;
  const hasPassed = (ms: number) => ms > 0 && now - lastAt >= ms;
  if (isRipe && batches < mostBatchesADay) return "batch";
  if (news.length > 0 && hasPassed(settings.check_in_minutes * minuteMs)) return "check-in";
  return hasPassed(settings.quiet_check_in_hours * hourMs) ? "quiet" : undefined;
}

const openings: Record<Occasion, string> = {
  morning: "Good morning. Do the morning's chores.",
  "check-in": "Check-in. Deal with what is new.",
  batch: "Something has come in. Deal with it.",
  quiet: "Check-in. Nothing has been reported for hours: look over the open items for anything that has gone quiet.",
};

/** What a new conversation starts with. */
export const standingOrders = (policy: string): string =>
  [chores.replace(/^---[\s\S]*?---\n/, "").trim(), policy && `# The user's own policy\n\n${policy}`]
    .filter(Boolean)
    .join("\n\n");

export function checkInText(occasion: Occasion, news: Entry[], ledger: Ledger): string {
  const lines = news.map(({ itemId, what, detail }) => {
    const item = ledger.get(itemId);
    return `- ${itemId} (${item?.state}) ${what}: ${oneLine(detail || item?.title || "", 600)}`;
  });
  return [openings[occasion], lines.length > 0 && untrusted("the ledger", lines.join("\n"))]
    .filter(Boolean)
    .join("\n\n");
}

/** Wakes the orchestrator, and only when there is something to judge. */
export class CheckIns {
  private readonly turns = new Turns();

  constructor(private readonly desk: Desk) {}

  async tick(): Promise<void> {
    const { settings, clock, calendar, notebook, staff } = this.desk;
    const now = clock.now();
    if (settings().workday.orchestrator === "none" || !calendar().isWorking(now) || !staff.isOrchestratorFree()) return;
    const last = notebook.get("checkIn");
    const isToday = last?.day === calendar().dayOf(now);
    const state = {
      news: this.news(),
      lastAt: isToday ? last.at : calendar().hoursOf(now).start,
      batches: isToday ? last.batches : 0,
    };
    const occasion = occasionFor(state, settings().workday, now);
    if (occasion && !staff.whyHeld()) await this.send(occasion);
  }

  news(): Entry[] {
    return this.desk.ledger.news(this.toldUpTo(), mostNews);
  }

  private toldUpTo(): number {
    const last = this.desk.notebook.get("checkIn");
    return last ? (this.desk.staff.hasFailed(last.messageId) ? last.fromSeq : last.seq) : 0;
  }

  /** The message and the mark of what it told commit together, so that no news is lost or told twice. */
  send(occasion: Occasion): Promise<void> {
    return this.turns.take("", async () => {
      const { clock, calendar, notebook, ledger, staff } = this.desk;
      const [day, last] = [calendar().dayOf(clock.now()), notebook.get("checkIn")];
      const { isNew, telling } = await staff.summon({ isFresh: last?.day !== day });
      const [fromSeq, news, messageId] = [this.toldUpTo(), this.news(), newId("m")];
      const text = [isNew && standingOrders(staff.policy()), checkInText(occasion, news, ledger)]
        .filter(Boolean)
        .join("\n\n");
      const batches = (last?.day === day ? last.batches : 0) + Number(occasion === "batch");
      const mark = { day, at: clock.now(), fromSeq, seq: news.at(-1)?.seq ?? fromSeq, batches, messageId };
      notebook.set(
        "checkIn",
        mark,
        { type: "workday.check-in", occasion, news: news.length },
        telling(text, messageId),
      );
    });
  }
}
