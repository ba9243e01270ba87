import { Topic } from "../common/async";
import { MusterError } from "../common/errors";
import type { EventLog } from "../store/events";
import type { SessionView } from "./schema";
import type { SessionStore } from "./store";

/** The id of a session on another machine is its id there, an @, and that machine's name. */
export const isElsewhere = (id: string): boolean => id.includes("@");

export function splitAddress(address: string): { name: string; machine: string } {
  const at = address.lastIndexOf("@");
  return { name: address.slice(0, at), machine: address.slice(at + 1) };
}

type Listed = { id: string; name: string; workspaceId: string };

/** Every session that this machine lists: its own, and those that the fleet shows it. */
export class Directory {
  /** Carries the id of a session elsewhere that has come, changed or gone. */
  readonly changed = new Topic<string>();
  /** Carries the workspaces of sessions elsewhere that were not listed before. */
  readonly arrived = new Topic<string[]>();
  /** Why the machine of a session elsewhere cannot be reached. */
  whyUnreached: (address: string) => string | undefined = () => undefined;
  private readonly views = new Map<string, SessionView>();
  private readonly byMachine = new Map<string, string[]>();

  constructor(
    private readonly sessions: SessionStore,
    private readonly events: EventLog,
  ) {}

  get elsewhere(): SessionView[] {
    return [...this.views.values()];
  }

  all(): Listed[] {
    return [...this.sessions.all(), ...this.views.values()];
  }

  get(id: string): Listed | undefined {
    return this.sessions.get(id) ?? this.views.get(id);
  }

  remote(id: string): SessionView | undefined {
    return this.views.get(id);
  }

  /** By id, by NAME@MACHINE, or by a name that no session here and only one elsewhere has. */
  findRemote(nameOrId: string): SessionView | undefined {
    if (this.views.size === 0 || this.sessions.find(nameOrId)) return undefined;
    const wanted = nameOrId.trim().normalize();
    const matches = this.elsewhere.filter(({ id, name, machine }) => [id, name, `${name}@${machine}`].includes(wanted));
    if (matches.length < 2) return matches[0];
    throw new MusterError(
      `Several sessions are called "${wanted}". Say which: ${matches.map(({ name, machine }) => `${name}@${machine}`).join(", ")}.`,
    );
  }

  require(nameOrId: string): Listed {
    return this.findRemote(nameOrId) ?? this.sessions.require(nameOrId);
  }

  replace(machineId: string, views: SessionView[]): void {
    const ids = views.map(({ id }) => id);
    for (const id of new Set(this.byMachine.get(machineId)).difference(new Set(ids))) {
      const name = this.views.get(id)?.name;
      this.views.delete(id);
      this.events.broadcast({ type: "session.removed", sessionId: id, name });
      this.changed.emit(id);
    }
    this.byMachine.set(machineId, ids);
    const arrived = views.flatMap(({ id, workspaceId }) => (this.views.has(id) ? [] : workspaceId));
    for (const view of views) {
      if (Bun.deepEquals(view, this.views.get(view.id))) continue;
      this.views.set(view.id, view);
      this.events.broadcast({ type: "session.status", sessionId: view.id, ...view });
      this.changed.emit(view.id);
    }
    if (arrived.length > 0) this.arrived.emit(arrived);
  }
}
