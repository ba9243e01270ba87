// Runs the fault campaign, prints Markdown, and exits 1 if a promise was broken.
import { parseArgs } from "node:util";
import { median } from "../bench/measure";
import { seedWith } from "../bench/random";
import { figure } from "../bench/report";
import { hasEnded } from "../src/host/processes";
import { isAlive } from "../test/support/world";
import { Campaign } from "./campaign";
import { judgeLives, judgeMessages, judgeProposals } from "./judge";
import { Site } from "./site";

const defaults = { seed: 1, sessions: 100, faults: 200, messages: 5000, features: 1 };
const { values } = parseArgs({
  options: Object.fromEntries(Object.keys(defaults).map((name) => [name, { type: "string" }])),
});
const size = { ...defaults, ...Object.fromEntries(Object.entries(values).map(([name, text]) => [name, Number(text)])) };
if (!Object.values(size).every(Number.isInteger) || size.sessions < 5 || size.sessions > 120)
  throw new Error("Give whole numbers, and from 5 to 120 sessions.");
seedWith(size.seed);

const table = (headings: string[], rows: unknown[][]) =>
  console.log([headings, headings.map(() => "-"), ...rows].map((row) => `| ${row.join(" | ")} |\n`).join(""));
const tally = (names: string[]) => [...Map.groupBy(names, String)].map(([name, all]) => [name, all.length]);

/** The second quarter of the samples against the last, since a process grows while it warms up. */
function judgeUsage(samples) {
  const quarter = Math.floor(samples.length / 4);
  const allowed = { mb: (early: number) => early * 1.1, descriptors: (early: number) => early + 2 };
  // A short campaign has too few rounds to tell.
  const rows = (quarter < 3 ? [] : ["daemon", "tui"]).flatMap((process) =>
    Object.keys(allowed).map((unit) => {
      const [early, late] = [quarter, samples.length - quarter].map((from) =>
        median(samples.slice(from, from + quarter).map((sample) => sample[process][unit])),
      );
      return { name: `${process}, ${unit}`, early, late, grows: late > allowed[unit](early) };
    }),
  );
  if (rows.length === 0) return {};
  table(
    ["Usage", "Early", "Late"],
    rows.map(({ name, early, late }) => [name, figure(early), figure(late)]),
  );
  return { "Memory or descriptors that grow": rows.filter(({ grows }) => grows).map(({ name }) => name) };
}

await using site = new Site();
site.defer(() => site.close());
const campaign = new Campaign(site, size);
const startedAt = Date.now();
await campaign.run();

const { sent, recoveryMs } = campaign;
const receipts = await site.receipts(sent.flatMap(({ id }) => id || []));
const { journal } = site;
const performed = site.lines("performed");
const count = (event: string) => journal.filter((note) => note.event === event).length;

console.log(`Seed ${size.seed}, ${size.sessions} sessions, ${figure((Date.now() - startedAt) / 60_000)} minutes\n`);
table(["Fault", "Times"], [...tally(campaign.struck).sort(), ["All", campaign.struck.length]]);
table(
  ["Receipt", "Messages"],
  [
    ...tally(
      sent.map(({ id }) => {
        const { state = "refused", reason } = receipts.get(id) ?? {};
        return reason ? `${state}: ${reason}` : state;
      }),
    ).sort(),
    ["All", sent.length],
  ],
);
table(["Error from `muster send`, which was then run again", "Times"], tally(sent.flatMap(({ refusals }) => refusals)));
table(
  ["Meanwhile", ""],
  [
    ["Dialogs opened", count("dialog")],
    ["Drafts typed", count("draft")],
    ["Agents that tried to approve their own proposal", count("tried to approve")],
    ["Proposals performed", performed.length],
    ["Statuses checked during faults", campaign.statusesChecked],
    ["Trips of unsaved work to the trash and back", campaign.work.trips],
    ["Seconds until all was right again, median", figure(median(recoveryMs) / 1000)],
    ["The same, at worst", figure(Math.max(...recoveryMs) / 1000)],
  ],
);
const breaches: Record<string, string[]> = {
  ...judgeLives(journal, site.killedServers, isAlive),
  "Untrue statuses": campaign.untrueStatuses,
  ...judgeMessages(sent, receipts, journal),
  "Lost work": campaign.lostWork,
  ...judgeProposals(performed),
  "Rounds after which Muster did not come right": campaign.stalls,
  "UIs that ended by themselves": (await hasEnded(site.tui.child.pid, 0)) ? ["the terminal UI"] : [],
  ...judgeUsage(campaign.usage),
};
table(
  ["Breach", "Found"],
  Object.entries(breaches).map(([name, found]) => [name, found.length]),
);
const broken = Object.entries(breaches).filter(([, found]) => found.length > 0);
for (const [name, found] of broken) console.log(`${name}:\n${found.slice(0, 10).join("\n")}\n`);
if (broken.length > 0) {
  console.log(`The daemon's last errors:\n${site.errors.slice(-10).join("\n")}`);
  process.exitCode = 1;
}
