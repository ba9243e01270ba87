import type { Database } from "bun:sqlite";
import type { Caller } from "../api/operation";
import { systemClock } from "../common/clock";
import { MusterError } from "../common/errors";
import { Ledger } from "../ledger/ledger";
import { ledgerMigrations, signatureOf } from "../ledger/tables";
import { indexAfresh } from "../ledger/words";
import { Proposals } from "../proposals/proposals";
import { ruleMigrations } from "../proposals/rules";
import { proposalMigrations } from "../proposals/store";
import type { SessionStore } from "../sessions/store";
import { openDatabase } from "../store/database";
import { EventLog, eventMigrations } from "../store/events";

type Copy = { db: Database; events: EventLog; ledger: Ledger; proposals: Proposals };

/** An agent is told, on each line, that what the ledger holds is other people's words. */
export const markerFor =
  ({ kind }: Caller) =>
  (text: string): string =>
    kind === "session" ? text.replace(/^(?=.)/gm, "[untrusted] ") : text;

/** Which ledger a caller works on: the real one or, for a rehearsal, a copy from which nothing goes out. */
export class Books {
  private copy?: Copy;

  constructor(private readonly real: { db: Database; ledger: Ledger; proposals: Proposals; sessions: SessionStore }) {}

  of(caller: Caller): { ledger: Ledger; proposals: Proposals; by: string; isRehearsal: boolean } {
    const by =
      caller.kind === "session"
        ? signatureOf(this.real.sessions.get(caller.sessionId)?.name ?? caller.sessionId)
        : caller.kind;
    const isRehearsal = caller.kind === "session" && caller.role === "rehearsal";
    const { ledger, proposals } = isRehearsal ? this.requireCopy() : this.real;
    return { ledger, proposals, by, isRehearsal };
  }

  /** Copies the open items, with their history and links. */
  startRehearsal(): void {
    this.copy?.db.close();
    const db = openDatabase(":memory:", [eventMigrations, ledgerMigrations, proposalMigrations, ruleMigrations]);
    db.run("ATTACH ? AS real", [this.real.db.filename]);
    db.run(`INSERT INTO main.items SELECT * FROM real.items WHERE is_open = 1;
            INSERT INTO main.item_history SELECT * FROM real.item_history WHERE item_id IN (SELECT id FROM main.items);
            INSERT INTO main.item_links SELECT * FROM real.item_links WHERE source IN (SELECT id FROM main.items) AND target IN (SELECT id FROM main.items);
            DETACH real`);
    indexAfresh(db);
    const events = new EventLog(db);
    const refuse = () => Promise.reject(new MusterError("Nothing is performed in a rehearsal."));
    this.copy = {
      db,
      events,
      ledger: new Ledger(db, events, systemClock),
      proposals: new Proposals(db, events, systemClock, { perform: refuse, verify: refuse }),
    };
  }

  requireCopy(): Copy {
    if (!this.copy)
      throw new MusterError(
        "There is no rehearsal, or it ended with the daemon. Start one with `muster chores --rehearse`.",
      );
    return this.copy;
  }
}
