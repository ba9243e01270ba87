import { Timers } from "../common/async";
import type { Log } from "../host/log";
import type { Directory } from "../sessions/directory";
import type { SessionView } from "../sessions/schema";
import type { EventLog } from "../store/events";
import type { FleetStore } from "./store";

export type ListedParts = { store: FleetStore; events: EventLog; directory: Directory; log: Log };

const gatherMs = 250;

const namesOf = (sessions: SessionView[] = []) => sessions.map(({ id, name }) => [id, name]);

/** Stores which sessions the other machines have, so that an operator that starts cut off lists them, in their sections. */
export class LastListed {
  private readonly unsaved = new Map<string, SessionView[]>();
  private readonly timers = new Timers();

  constructor(private readonly parts: ListedParts) {}

  get machineIds(): string[] {
    return this.parts.store.listed.all().map(({ id }) => id);
  }

  /** Returns what stops it. */
  start(): () => void {
    const unheard = { status: "unknown", reason: "this machine has yet to reach the fleet", since: null } as const;
    for (const { id, sessions } of this.parts.store.listed.all())
      this.parts.directory.replace(
        id,
        sessions.map((session) => ({ ...session, ...unheard, unread: false })),
      );
    return () => {
      this.save();
      for (const id of this.machineIds) this.parts.directory.replace(id, []);
    };
  }

  note(machineId: string, sessions: SessionView[]): void {
    this.unsaved.delete(machineId);
    if (Bun.deepEquals(namesOf(sessions), namesOf(this.parts.store.listed.get(machineId)?.sessions))) return;
    this.unsaved.set(machineId, sessions);
    this.timers.ensure("save", gatherMs, () => this.save());
  }

  save(): void {
    const { store, events, log } = this.parts;
    const changes = [...this.unsaved].map(([id, sessions]) =>
      sessions.length > 0 ? store.listed.saving({ id, sessions }) : store.listed.deleting(id),
    );
    this.unsaved.clear();
    try {
      if (changes.length > 0) events.commit({ type: "fleet.listed" }, ...changes);
    } catch (error) {
      // The next word from those machines tries again.
      log.failure("storing the fleet's sessions")(error);
    }
  }
}
