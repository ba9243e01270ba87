// `muster history-errand`: the slow work, in a process of its own at a low priority. It prints a line of JSON for each step.

import { getPriority, setPriority } from "node:os";
import { pollUntil } from "../common/async";
import { messageOf } from "../common/errors";
import { midnightOf } from "../common/periods";
import { pathsIn } from "../config/paths";
import type { Config } from "../config/schema";
import { takeLock } from "../host/libc";
import { write } from "../host/output";
import { Forgotten } from "../knowledge/forgotten";
import { openIndex, readOnly } from "./index-file";
import { type Home, scan } from "./scan";

type Pricing = { prices: Config["prices"] };

async function measure<Period extends string>(
  state: string,
  periods: Record<Period, number>,
  prices: Config["prices"],
) {
  const paths = pathsIn(state);
  return (await import("./impact")).measureImpact(readOnly(paths.history), readOnly(paths.database), periods, prices);
}

const errands = {
  async scan(state: string, { homes }: { homes: Home[] }) {
    const paths = pathsIn(state);
    // One that an earlier daemon started may still be ending.
    await pollUntil(() => takeLock(`${paths.lock}.history`) !== undefined, Number.POSITIVE_INFINITY);
    using db = openIndex(paths.history);
    return { unread: await scan(db, homes, Forgotten.read(paths.forgotten), (progress) => say({ progress })) };
  },

  impact: async (state: string, { since, prices }: Pricing & { since: number }) =>
    (await measure(state, { period: since }, prices)).period,

  /** What budgets and the watchdog go by. */
  async spending(state: string, { prices }: Pricing) {
    const now = Date.now();
    const periods = { month: midnightOf(now, new Date(now).getDate() - 1), week: midnightOf(now, 6) };
    const { month, week } = await measure(state, periods, prices);
    const days = month.by.day.map(({ name, cost }) => ({ name, cost }));
    return {
      days,
      unpricedModels: month.unpricedModels,
      orchestratorShare: week.orchestratorShare,
      weekRequests: week.total.requests,
    };
  },
};

export type Errands = typeof errands;

const say = (line: object) => write(`${JSON.stringify(line)}\n`);

export async function runErrand(): Promise<never> {
  setPriority(Math.max(getPriority(), 15));
  const { errand, state, wish } = await Bun.stdin.json();
  say(
    await errands[errand as keyof Errands](state, wish).then(
      (result) => ({ result }),
      (error) => ({ error: messageOf(error) }),
    ),
  );
  process.exit(0);
}
