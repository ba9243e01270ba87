import type { Database } from "bun:sqlite";
import { minuteMs, systemClock } from "../common/clock";
import { MusterError } from "../common/errors";
import { runBounded } from "../host/script";
import type { Inbox } from "../inbox/inbox";
import { Scheduler } from "../jobs/scheduler";
import { Ledger } from "../ledger/ledger";
import { ledgerMigrations } from "../ledger/tables";
import { Proposals } from "../proposals/proposals";
import { proposalQuestions } from "../proposals/questions";
import { ruleMigrations } from "../proposals/rules";
import { proposalMigrations } from "../proposals/store";
import type { Trash } from "../trash/trash";
import { usableFolder } from "../workspaces/folder";
import { Books } from "./books";
import { Calendar } from "./calendar";
import { Day } from "./day";
import { Delegator, type DelegatorParts, repoOf } from "./delegation/delegator";
import { followHolders } from "./delegation/holders";
import { Notebook, notebookMigrations } from "./notebook";
import { type OutsideParts, realOutside } from "./outside";
import { type Hands, performerFor } from "./performer";
import type { Desk } from "./ports";
import { realStaff, type StaffParts } from "./staff";

export const workdayMigrations = [ledgerMigrations, proposalMigrations, ruleMigrations, notebookMigrations];

type Parts = Omit<OutsideParts & StaffParts & DelegatorParts, "notebook" | "ledger"> & {
  db: Database;
  inbox: Inbox;
  trash: Trash;
};

const commandMs = 10 * minuteMs;

export function buildWorkday(below: Parts) {
  const { db, events, config, login, repos, inbox, log } = below;
  const parts = { ...below, notebook: new Notebook(db, events), ledger: new Ledger(db, events, systemClock) };
  const [outside, delegator] = [realOutside(parts), new Delegator(parts)];
  const hands: Hands = {
    async run({ dir, text }) {
      const options = {
        cwd: usableFolder(dir, "Propose it for another."),
        env: await login.get(),
        timeoutMs: commandMs,
      };
      const { code, output } = await runBounded(["/bin/sh", "-c", text], options);
      if (code !== 0)
        throw new MusterError(
          `${output.trim()}\nThe command ${code === null ? "was ended" : `exited with code ${code}`}, and may have done part of its work.`.trim(),
        );
      return output;
    },
    delegate: ({ as, text, ...rest }) => delegator.start({ ...rest, type: as, note: text }, "user", rest),
    mergeMethod: (pull) => repoOf(repos, pull)?.settings.merge_method ?? "merge",
  };
  const { ledger, notebook } = parts;
  const proposals = new Proposals(db, events, systemClock, performerFor(outside, hands));
  const settings = () => config.current();
  const desk: Desk = {
    clock: systemClock,
    log,
    settings,
    calendar: () => new Calendar(settings().workday),
    ledger,
    proposals,
    notebook,
    outside,
    staff: realStaff(parts),
  };
  const day = new Day(desk, async () => (desk.calendar().isWorking(Date.now()) ? delegator.startDue() : undefined));
  for (const source of [proposalQuestions(proposals), day.watchdog.alerts]) inbox.add(source);
  const holders = followHolders(parts);

  function start(): void {
    const scheduler = new Scheduler();
    day.schedule(scheduler);
    config.changed.on(() => day.schedule(scheduler));
    holders.start();
    day.checkUnknown().catch(log.failure("checking proposals"));
  }
  return {
    hands,
    notebook,
    proposals,
    outside,
    delegator,
    desk,
    day,
    books: new Books({ ...parts, proposals }),
    workday: { start },
  };
}
