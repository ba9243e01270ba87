// Measures Muster against its targets, and prints Markdown: `npm run bench`, or `npm run bench -- fleet web` for some parts.
import { cpus, totalmem } from "node:os";
import { tmuxProgram } from "../test/support/world";
import { measureFleet } from "./fleet";
import { measureHistory } from "./history";
import { measureLedger } from "./ledger";
import { measureDefaults, measureSessions } from "./sessions";
import { measureTasks } from "./tasks";
import { measureTour } from "./tour";
import { measureWeb } from "./web";

if (process.platform !== "linux") {
  console.error("The benchmark reads CPU and memory from /proc, so it runs only on Linux.");
  process.exit(1);
}

const parts = {
  sessions: measureSessions,
  defaults: measureDefaults,
  tasks: measureTasks,
  ledger: measureLedger,
  web: measureWeb,
  fleet: measureFleet,
  history: measureHistory,
  tour: measureTour,
};
const picked = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
if (!picked.every((name) => name in parts)) throw new Error(`Choose from: ${Object.keys(parts).join(", ")}.`);

const tmuxVersion = Bun.spawnSync([tmuxProgram, "-V"]).stdout.toString().trim();
console.log(
  `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, ${tmuxVersion}, Bun ${Bun.version}`,
);

for (const name of picked) await parts[name]();
