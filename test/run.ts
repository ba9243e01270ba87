// Runs the suites and totals them. Arguments other than --full go to `bun test`, to pick some tests.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { condaProgram } from "./support/conda";
import { moreAgents, newerNode } from "./support/more-agents";
import "./support/servers";

const otherTmuxVersions = ["3.2a", "3.6a"];
// These tests mostly wait, and each has a home of its own.
const inPairs = "--parallel=2";
const isFull = process.argv.includes("--full");
const picked = process.argv.slice(2).filter((arg) => arg !== "--full");
const reports = mkdtempSync(join(tmpdir(), "muster-reports-"));
const totals = { passed: 0, failed: 0 };
const causes = [];
const entities = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'", "#10": "\n" };

function skip(what: string): void {
  console.log(`${process.env.CI ? "FAILED, as nothing may be skipped in CI" : "Skipped"}: ${what}`);
  if (process.env.CI) totals.failed++;
}

/** Most of a screen is padding and borders. */
function inBrief(failure: string): string {
  const lines = failure.replace(/([ ─━])\1{3,}/g, "$1$1").split("\n");
  return lines
    .filter((line, index) => line !== lines[index - 1])
    .join("\n")
    .slice(0, 2000);
}

function suite(title: string, args: string[], { needsNetwork = false, env = {} } = {}): void {
  console.log(`\n== ${title}`);
  const report = join(reports, `${title}.xml`);
  const command = [
    process.execPath,
    "test",
    "--timeout=90000",
    "--reporter=junit",
    `--reporter-outfile=${report}`,
    ...args,
  ];
  const { success } = Bun.spawnSync(needsNetwork ? command : ["sh", "test/support/offline.sh", ...command], {
    env: { ...process.env, ...(isFull && { MUSTER_TEST_FULL: "1" }), ...env },
    stdio: ["ignore", "inherit", "inherit"],
  });
  const xml = Bun.file(report).size > 0 ? readFileSync(report, "utf8") : "";
  const summary = /<testsuites [^>]*>/.exec(xml)?.[0] ?? "";
  for (const [, name, cause] of xml.matchAll(/<testcase name="([^"]*)"[^>]*>\s*<failure[^>]*>([^<]*)/g))
    causes.push(inBrief(`${name}\n${cause}`.replace(/&(#?\w+);/g, (all, entity) => entities[entity] ?? all)));
  const [tests, failures, skipped] = ["tests", "failures", "skipped"].map((name) =>
    Number(new RegExp(` ${name}="(\\d+)"`).exec(summary)?.[1] ?? 0),
  );
  totals.passed += tests - failures - skipped;
  // A file that cannot even be loaded fails the run without failing a test.
  totals.failed += success ? failures : Math.max(failures, 1);
  if (skipped > 0 && picked.length === 0) skip(`${skipped} of the ${title} tests`);
}

if (picked.length > 0) {
  suite("picked", picked, { needsNetwork: picked.every((arg) => arg.includes("test/install")) });
} else {
  suite("unit", ["./src", "./test/imports.test.ts"]);
  suite("end-to-end", [inPairs, "./test/e2e"]);
  suite("install", ["./test/install"], { needsNetwork: true });
}

if (isFull && picked.length === 0) {
  suite("NATS cluster", ["./test/cluster"]);
  if (newerNode())
    suite("more agents", ["./test/e2e/conformance.test.ts"], { env: { MUSTER_TEST_AGENTS: moreAgents.join() } });
  else skip("the tests of the other four agents, one of which needs a Node that micromamba installs");
}

for (const version of isFull ? otherTmuxVersions : []) {
  const tmux = condaProgram("tmux", version);
  if (tmux)
    suite(`tmux ${version}`, picked.length > 0 ? picked : [inPairs, "./test/e2e"], { env: { MUSTER_TEST_TMUX: tmux } });
  else skip(`the tests on tmux ${version}, which micromamba installs`);
}

rmSync(reports, { recursive: true });
// Again at the end, since a CI service may keep only the last of the output.
for (const cause of causes) console.log(`\nFAILED: ${cause}`);
console.log(`\n${totals.passed} passed, ${totals.failed} failed`);
process.exit(totals.failed > 0 || totals.passed === 0 ? 1 : 0);
