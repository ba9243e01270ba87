import { afterEach, expect, setSystemTime, test } from "bun:test";
import { openDatabase } from "../store/database";
import { EventLog, eventMigrations } from "../store/events";
import { Knowledge, knowledgeMigrations } from "./store";

afterEach(() => setSystemTime());

const timeOf = (when: string) => new Date(`2027-${when}${when.includes("T") ? "" : "T00:00"}`).getTime();

/** It is noon on 10 March. A fact's id is its value. */
function billing() {
  setSystemTime(timeOf("03-10T12:00"));
  const db = openDatabase(":memory:", [eventMigrations, knowledgeMigrations]);
  const knowledge = new Knowledge(db, new EventLog(db));
  const known = { subject: "service/billing", source: "the user", authority: "user", by: "user", until: null };
  return {
    add(value: string, since: string, more = {}) {
      const times = { since: timeOf(since), addedAt: Date.now() };
      const usual = { predicate: "owner", state: "confirmed", supersedes: null };
      knowledge.add({ id: value, value, ...known, ...times, ...usual, ...more });
    },
    review: (id: string, isTrue: boolean) => knowledge.review(knowledge.fact(id), isTrue),
    at: (...times: string[]) => times.map((when) => knowledge.trueAt(timeOf(when)).map(({ id }) => id)),
  };
}

test("a fact that is dated before the one it supersedes outlasts that, and all in between", () => {
  const { add, at } = billing();
  add("red", "01-01");
  add("green", "03-01");
  add("blue", "03-05");
  add("planned", "06-01");
  add("gold", "02-01", { supersedes: "blue" });
  expect(at("01-15", "03-02", "03-10", "06-02")).toEqual([["red"], ["gold"], ["gold"], ["planned"]]);
});

test("a day's last word stands, and old news ends where the next begins", () => {
  const { add, review, at } = billing();
  add("rumour", "03-10T08:00", { state: "pending", addedAt: timeOf("03-10T08:00") });
  add("red", "03-10T09:00", { addedAt: timeOf("03-10T09:00") });
  review("rumour", true);
  expect(at("03-10T10:00")).toEqual([["red"]]);
  add("blue", "03-10");
  add("old", "03-09");
  expect(at("03-09T10:00", "03-10T10:00", "03-11")).toEqual([["old"], ["blue"], ["blue"]]);
});

test("a fact that is rejected before it begins ends nothing", () => {
  const { add, review, at } = billing();
  add("red", "01-01");
  add("blue", "06-01");
  add("green", "09-01");
  review("blue", false);
  expect(at("07-01", "10-01")).toEqual([["red"], ["green"]]);
  review("green", false);
  expect(at("10-01")).toEqual([["red"]]);
  add("gold", "04-01");
  expect(at("10-01")).toEqual([["gold"]]);
});

test("what a rejected plan superseded goes on, unless it was rejected itself", () => {
  const { add, review, at } = billing();
  for (const day of ["monday", "friday"]) {
    add(day, "01-01", { predicate: "deploys-on" });
    add(`not-${day}`, "06-01", { predicate: "deploys-on", supersedes: day });
  }
  for (const id of ["friday", "not-friday", "not-monday"]) review(id, false);
  expect(at("07-01")).toEqual([["monday"]]);
});
