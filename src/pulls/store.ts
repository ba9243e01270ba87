import type { Database } from "bun:sqlite";
import type { Pull } from "../forge/forge";
import { Documents, documentMigrations } from "../store/documents";
import type { Change, EventBody, EventLog } from "../store/events";
import type { WorkspaceStore } from "../workspaces/store";
import type { Level } from "./updates";

export const pullMigrations = [documentMigrations("works"), documentMigrations("update_marks")];

/** The user's consent to push one branch and open its draft. */
export type Task = {
  /** If empty, the draft is named after its first commit. */
  title: string;
  base: string;
  sessionId: string;
  issue?: { key: string; url: string; movedTo?: "opened" | "merged" };
  /** Set if it only fixes a dependency update of this size. */
  update?: Level;
  /** It works on a pull request that was there before, and opens none. */
  isAdopted?: boolean;
  /** Its agent may push, but not lift the draft. */
  isDelegated?: boolean;
  /** For a checkout that was only lent: the consent ends once this commit is pushed, or is no longer its head. */
  lastSha?: string;
};

export type Repairs = {
  /** With null, a task is repaired and any other pull request is not. */
  mode: "on" | "paused" | null;
  /** The causes that have had their one message. */
  tried: string[];
  count: number;
  last: { at: number; sha: string; messageId: string } | null;
};

/** A workspace's branch on its way to being merged. Its id is the workspace's. */
export type Work = {
  id: string;
  gitDir: string;
  branch: string;
  task: Task | null;
  pull: Pull | null;
  /** The last commit at which the branch and the remote's copy were the same. Null until it is first pushed. */
  agreedSha: string | null;
  /** The commit that was declared finished. */
  readySha: string | null;
  /** False once it has left draft, until the user themselves marks it ready. */
  mayLift: boolean;
  repairs: Repairs;
  /** Muster asked for the merge. */
  isMergedHere: boolean;
  /** Its merge was verified and dealt with, so a restore does not archive it again. */
  isClosedOut: boolean;
  /** The inbox entry that the user waved away. */
  dismissed: string | null;
};

export const newWork = (start: Pick<Work, "id" | "gitDir" | "branch" | "task">): Work => ({
  ...start,
  pull: null,
  readySha: null,
  mayLift: true,
  agreedSha: null,
  repairs: { mode: null, tried: [], count: 0, last: null },
  isMergedHere: false,
  isClosedOut: false,
  dismissed: null,
});

export class Works extends Documents<Work> {
  constructor(
    db: Database,
    private readonly events: EventLog,
    private readonly workspaces: WorkspaceStore,
  ) {
    super(db, "works");
  }

  /** Those that have a row, and are not in the trash. */
  live(): Work[] {
    return this.all().filter(({ id }) => this.workspaces.has(id));
  }

  unlink(id: string): void {
    this.events.commit({ type: "pull.unlinked", workspaceId: id }, this.deleting(id));
  }

  update(id: string, patch: Partial<Work>, event: EventBody, ...also: Change[]): void {
    const before = this.get(id);
    if (!before) return;
    const work = { ...before, ...patch };
    this.events.commit({ workspaceId: id, number: work.pull?.number ?? null, ...event }, this.saving(work), ...also);
  }
}
