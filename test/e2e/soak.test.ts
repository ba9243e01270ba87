import { expect, test } from "bun:test";
import { judgeLives, judgeMessages, judgeProposals } from "../../soak/judge";
import { isFull, projectRoot } from "../support/world";

// It mounts a disk of its own, and reads /proc.
if (process.platform === "linux")
  test("a short campaign, with every kind of fault, breaks no promise", async () => {
    const size = `--seed 3 --sessions 8 --faults 10 --messages 100 --features ${Number(isFull)}`.split(" ");
    const { stdout, stderr, exitCode } = await Bun.$`sh soak/run.sh ${process.execPath} ${size}`
      .cwd(projectRoot)
      .nothrow()
      .quiet();
    expect(exitCode, `${stdout.subarray(stdout.indexOf("| Breach"))}${stderr}`).toBe(0);
    expect(stdout.toString().match(/^\| (Kill|Stop|Fill|Pause|Flood) /gm)).toHaveLength(9);
    expect(Number(/\| delivered \| (\d+)/.exec(stdout.toString())[1])).toBeGreaterThan(70);
  }, 240_000);

test("the campaign's judges see each kind of breach", () => {
  const note = (event, detail, pid = 1) => ({ session: "s", pid, event, detail });
  const sent = ["lost", "second", "first", "twice", "failed"].map((text) => ({ sessionId: "s", text, id: text }));
  const receipts = new Map(sent.map(({ id }) => [id, { state: id === "failed" ? "failed" : "delivered" }]));
  const prompts = ["first", "second", "twice", "twice", "failed", "a draft, then more"];
  const journal = [...prompts.map((text) => note("prompt", text)), note("key in a dialog", "\r")];
  const lives = ["a", "a", "b"].map((conversation, pid) => note("started", JSON.stringify({ conversation }), pid));
  const breaches = {
    ...judgeMessages(sent, receipts, journal),
    ...judgeLives(lives, new Set(), (pid) => pid > 0),
    ...judgeProposals(["approved-2", "unasked-1"]),
  };
  expect(Object.values(breaches).map((found) => found.length)).toEqual(Array(10).fill(1));
});
