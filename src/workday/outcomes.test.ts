import { expect, test } from "bun:test";
import { systemClock } from "../common/clock";
import { Ledger } from "../ledger/ledger";
import { Proposals } from "../proposals/proposals";
import { openDatabase } from "../store/database";
import { EventLog, eventMigrations } from "../store/events";
import { workdayMigrations } from ".";
import { followOutcomes } from "./outcomes";

function desk() {
  const db = openDatabase(":memory:", [eventMigrations, ...workdayMigrations]);
  const events = new EventLog(db);
  const ledger = new Ledger(db, events, systemClock);
  const proposals = new Proposals(db, events, systemClock, {});
  followOutcomes(ledger, proposals);
  const { id: itemId } = ledger.upsert({ id: "task:one", kind: "task", title: "One" }, { by: "user" });
  const propose = (action) => proposals.propose({ action, by: "agent", itemId });
  return { events, proposals, propose, history: () => ledger.history(itemId) };
}

const ticket = { type: "ticket", tracker: "linear", key: "ENG-12" };
const [move, comment] = [
  { ...ticket, state: "done" },
  { ...ticket, text: "Shipped" },
];
const reply = { type: "slack", channel: "C1", thread: "1.1", text: "Yes" };
const pull = { host: "https://forge.invalid", repo: "owner/shop", number: 1 };
const review = { type: "review", pull, sha: "a", verdict: "approve", text: "Fine" };
const delegation = { type: "delegate", as: "investigate", may: [], item: "task:one", words: "One", repo: "shop" };

test.each([
  ["a comment after a move", "pending", move, comment],
  ["a move after a move with a comment", "pending", { ...move, ...comment }, move],
  ["a move of another ticket", "pending", move, { ...move, key: "ENG-13" }],
  ["a reply in another thread", "pending", reply, { ...reply, thread: "2.2" }],
  ["a delegation of another type", "pending", delegation, { ...delegation, as: "new-work" }],
  ["a move to another state", "withdrawn", move, { ...move, state: "in-review" }],
  ["a reply in other words", "withdrawn", reply, { ...reply, text: "No" }],
  ["a review with another verdict", "withdrawn", review, { ...review, sha: "b", verdict: "changes" }],
  ["a delegation with another note", "withdrawn", delegation, { ...delegation, text: "Be brief" }],
])("%s leaves the earlier proposal %s", async (_, state, earlier, later) => {
  const { proposals, propose } = desk();
  const { id } = await propose(earlier);
  await propose(later);
  expect(proposals.require(id).state).toBe(state);
});

test("a proposal that is replaced or edited says so in the event log and its item's history", async () => {
  const { events, proposals, propose, history } = desk();
  const first = await propose(reply);
  const second = await propose({ ...reply, text: "No" });
  const third = proposals.edit(second.id, { text: "Maybe" });
  expect(events.after(0, 100).filter(({ type }) => type === "proposal.withdrawn")).toMatchObject([
    { proposalId: first.id },
    { proposalId: second.id },
  ]);
  expect(history().flatMap(({ what, detail }) => (what === "proposal withdrawn" ? detail : []))).toEqual([
    expect.stringMatching(`^${first.id}: .*replaced by ${second.id}`),
    expect.stringMatching(`^${second.id}: .*replaced by ${third.id}`),
  ]);
});
