import type { Database } from "bun:sqlite";
import { basename } from "node:path";
import { dayOf, type Grouping, groupings } from "../common/periods";
import type { Config } from "../config/schema";
import { pricer, type Tokens } from "./prices";
import { type Stint, stintFinder } from "./stints";

/** `cost` is of the tokens that have a price. `unpriced` counts the others. */
type Total = Omit<Tokens, "cacheWriteHour"> & {
  name: string;
  requests: number;
  cost: number;
  unpriced: number;
  agentMs: number;
  waitingMs: number;
};
export type Impact = {
  total: Total;
  by: Record<Grouping, Total[]>;
  orchestratorShare: number | null;
  unpricedModels: string[];
};

type Request = Tokens & { conversation: number; at: number; model: string; busyMs: number };

const nothing = (name: string): Total => ({
  name,
  requests: 0,
  input: 0,
  output: 0,
  cacheRead: 0,
  cacheWrite: 0,
  cost: 0,
  unpriced: 0,
  agentMs: 0,
  waitingMs: 0,
});
const tokensIn = ({ input, output, cacheRead, cacheWrite }: Omit<Tokens, "cacheWriteHour">) =>
  input + output + cacheRead + cacheWrite;
const [outside, learning] = ["(outside Muster)", "(learning)"];
// Every time zone's midnight falls on a quarter of an hour.
const quarterMs = 15 * 60_000;

/** The totals of one period. `merged` has the pull request of each workspace that led to one. */
class Tally {
  private readonly total = nothing("total");
  private readonly days = new Map<number, string>();
  private readonly groups = Object.fromEntries(groupings.map((by) => [by, new Map()])) as Record<
    Grouping,
    Map<string, Total>
  >;

  constructor(
    readonly since: number,
    private readonly merged: Map<string, string>,
  ) {}

  /** Those that something at that time counts for. */
  totalsFor(stint: Partial<Stint> | undefined, dir: string | null, at: number, model?: string): Total[] {
    if (at < this.since) return [];
    const { total, days, groups, merged } = this;
    const quarter = Math.floor(at / quarterMs);
    if (!days.has(quarter)) days.set(quarter, dayOf(at));
    const names = {
      day: days.get(quarter),
      session: stint?.session ?? outside,
      repo: stint?.repo ?? (basename(dir ?? "") || "(unknown)"),
      model,
      type: stint?.type ?? outside,
      pr: merged.get(stint?.workspace_id ?? ""),
    };
    const totals = [total];
    for (const by of groupings) {
      const name = names[by];
      if (!name) continue;
      const own = groups[by].get(name) ?? nothing(name);
      groups[by].set(name, own);
      totals.push(own);
    }
    return totals;
  }

  get impact(): Impact {
    const { total, groups } = this;
    const order = (by: Grouping) => (a: Total, b: Total) =>
      by === "day" ? a.name.localeCompare(b.name) : b.cost - a.cost || tokensIn(b) - tokensIn(a);
    const own = groups.type.get("orchestrator") ?? nothing("");
    // A share of the cost would be wrong while some of it is not known.
    const share = total.unpriced > 0 || total.cost === 0 ? tokensIn(own) / tokensIn(total) : own.cost / total.cost;
    return {
      total,
      by: Object.fromEntries(groupings.map((by) => [by, [...groups[by].values()].sort(order(by))])) as Impact["by"],
      orchestratorShare: Number.isNaN(share) ? null : share,
      unpricedModels: [...groups.model.values()].flatMap(({ name, unpriced }) => (unpriced > 0 ? name : [])),
    };
  }
}

/** The impact since each of these times, from one reading of the requests. */
export function measureImpact<Period extends string>(
  index: Database,
  store: Database,
  periods: Record<Period, number>,
  prices: Config["prices"],
): Record<Period, Impact> {
  const [stintAt, price] = [stintFinder(store), pricer(prices)];
  const conversations = new Map(
    index
      .query<{ id: number; name: string; dir: string | null }, []>("SELECT * FROM conversations")
      .all()
      .map((row) => [row.id, row]),
  );
  const merged = new Map(store.query("SELECT workspace_id, name FROM deliveries").values() as [string, string][]);
  const tallies = Object.values<number>(periods).map((start) => new Tally(start, merged));
  const since = Math.min(...tallies.map((tally) => tally.since));
  const totalsFor: Tally["totalsFor"] = (...what) => tallies.flatMap((tally) => tally.totalsFor(...what));

  const columns =
    "conversation, at, model, input, output, cache_read AS cacheRead, cache_write AS cacheWrite, cache_write_hour AS cacheWriteHour, busy_ms AS busyMs";
  for (const request of index
    .query<Request, [number]>(`SELECT ${columns} FROM requests WHERE at >= ?`)
    .iterate(since)) {
    const { name = "", dir = null } = conversations.get(request.conversation) ?? {};
    const cost = price(request.model, request.at, request);
    for (const sum of totalsFor(stintAt(name, request.at), dir, request.at, request.model)) {
      sum.requests++;
      sum.input += request.input;
      sum.output += request.output;
      sum.cacheRead += request.cacheRead;
      sum.cacheWrite += request.cacheWrite;
      sum.agentMs += request.busyMs;
      if (cost === undefined) sum.unpriced += tokensIn(request);
      else sum.cost += cost;
    }
  }
  for (const { conversation, at, ms } of store
    .query<{ conversation: string; at: number; ms: number }, [number]>("SELECT * FROM waits WHERE at >= ?")
    .all(since))
    for (const sum of totalsFor(stintAt(conversation, at), null, at)) sum.waitingMs += ms;
  // It leaves no transcript.
  const costs = store.query<{ at: number; cost: number }, [number]>("SELECT * FROM learning_costs WHERE at >= ?");
  for (const { at, cost } of costs.all(since))
    for (const sum of totalsFor({ session: learning, repo: learning, type: learning }, null, at, learning))
      sum.cost += cost;

  return Object.fromEntries(Object.keys(periods).map((name, at) => [name, tallies[at]?.impact])) as Record<
    Period,
    Impact
  >;
}
