import { plural } from "../common/text";
import type { Api } from "../daemon/api-types";

export type Impact = Awaited<ReturnType<Api["history"]["impact"]>>;
type Total = Impact["total"];
type Pace = NonNullable<Awaited<ReturnType<Api["history"]["pace"]>>>;

export const groupingNames = {
  day: "Day",
  session: "Session",
  repo: "Repository",
  model: "Model",
  type: "Task type",
  pr: "Merged pull request",
};

export const tokensOf = ({ input, output, cacheRead, cacheWrite }: Total): number =>
  input + output + cacheRead + cacheWrite;

export const brief = (count: number): string =>
  count.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });

function costInWords({ cost, unpriced }: Total): string {
  const dollars = cost > 0 && cost < 0.005 ? "<$0.01" : `$${cost.toFixed(2)}`;
  return unpriced === 0 ? dollars : cost === 0 ? "unpriced" : `${dollars} + unpriced`;
}

export const durationInWords = (ms: number): string =>
  ms < 60_000
    ? `${Math.round(ms / 1000)} s`
    : ms < 3_600_000
      ? `${Math.round(ms / 60_000)} min`
      : `${(ms / 3_600_000).toFixed(1)} h`;

export const impactColumns = ["Cost", "Tokens", "Output", "Agent time", "Waited for you"];
export const impactCells = (row: Total): string[] => [
  costInWords(row),
  brief(tokensOf(row)),
  brief(row.output),
  durationInWords(row.agentMs),
  durationInWords(row.waitingMs),
];

export function impactFacts({ total, by, orchestratorShare, unpricedModels }: Impact): string[][] {
  const perPull =
    by.pr.length > 0 &&
    by.pr.every(({ unpriced }) => unpriced === 0) &&
    by.pr.reduce((sum, { cost }) => sum + cost, 0) / by.pr.length;
  return [
    ["Cost at list prices", costInWords(total)],
    [
      "Tokens",
      `${brief(tokensOf(total))} in ${plural(total.requests, "request")}; ${brief(total.cacheRead)} read from the cache`,
    ],
    ["Agent time, estimated", durationInWords(total.agentMs)],
    ["Waited for you", durationInWords(total.waitingMs)],
    ...(orchestratorShare
      ? [
          [
            "The orchestrator's share",
            `${Math.round(orchestratorShare * 100)}% of the ${total.unpriced > 0 ? "tokens" : "cost"}`,
          ],
        ]
      : []),
    ...(by.pr.length > 0
      ? [["Merged pull requests", `${by.pr.length}${perPull ? `, at $${perPull.toFixed(2)} each` : ""}`]]
      : []),
    ...(unpricedModels.length > 0 ? [["No price for", `${unpricedModels.join(", ")}. Add yours under [prices].`]] : []),
  ];
}

export function paceFacts({ merged, reviewed, isEarly, problems }: Pace): string[][] {
  const side = ({ count, perWeek, medianHours }: Pace["merged"]["before"]) =>
    medianHours === null
      ? "none"
      : `median ${durationInWords(medianHours * 3_600_000)}, ${perWeek.toFixed(1)} a week (of ${count})`;
  const both = ({ before, after }: Pace["merged"]) => `${side(after)}; before Muster: ${side(before)}`;
  return [
    ["Time to merge", both(merged)],
    ["Time to your review", both(reviewed)],
    ...(isEarly ? [["Note", "Under four weeks is too little to compare."]] : []),
    ...problems.map((problem) => ["Left out", problem]),
  ];
}

/** `onProgress` gets a line while much is being read, as on a first scan. Resolves to the files that could not be read. */
export async function scanHistory(api: Api, onProgress: (line: string) => void): Promise<string[]> {
  let unread: string[] = [];
  for await (const step of await api.history.scan()) {
    unread = step.unread;
    if (step.done < step.total)
      onProgress(
        `Reading transcripts: ${Math.floor((step.done / step.total) * 100)}% of ${Math.ceil(step.total / 1e6)} MB`,
      );
  }
  return unread;
}
