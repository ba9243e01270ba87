import { expect, jest, test } from "bun:test";
import { failAsFullDisk } from "../../test/support/full-store";
import { systemClock } from "../common/clock";
import { openDatabase } from "../store/database";
import { documentMigrations } from "../store/documents";
import { EventLog, eventMigrations } from "../store/events";
import { Proposals } from "./proposals";
import { proposalMigrations } from "./store";

test("an outcome whose listener meets a full disk is stored once, and that listener hears of it again", async () => {
  const db = openDatabase(":memory:", [eventMigrations, proposalMigrations, documentMigrations("standing_rules")]);
  const events = new EventLog(db);
  const proposals = new Proposals(db, events, systemClock, { perform: async () => "sent" });
  const followUp = jest.fn().mockImplementationOnce(failAsFullDisk);
  proposals.changed.on(({ state }) => state === "done" && followUp());
  const { id } = await proposals.propose({ action: { type: "command", dir: "/", text: "true" }, by: "user" });

  expect(await proposals.approve(id)).toMatchObject({ state: "done", outcome: "sent" });
  expect(events.after(0, 10).filter(({ type }) => type === "proposal.done")).toHaveLength(1);
  expect(followUp).toHaveBeenCalledTimes(2);
});
