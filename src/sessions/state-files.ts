import { existsSync, type FSWatcher, readdirSync, readFileSync, watch } from "node:fs";
import { join } from "node:path";
import { lineage } from "../host/processes";

type Folder = { watcher: FSWatcher; followers: Map<number, StateFile> };

const folders = new Map<string, Folder>();

/** The PID.json file that the agent in one pane keeps up to date. Panes that share a folder share its watcher. */
export class StateFile {
  /** The agent's process, which is the pane's own unless a wrapper script started it. */
  private pid?: number;

  constructor(
    private readonly dir: string,
    private readonly panePid: number,
    private readonly changed: () => void,
  ) {}

  /** The file's JSON; null if there is no file; undefined if it is only half written. */
  read(): unknown {
    this.connect();
    if (this.pid === undefined) return null;
    try {
      return JSON.parse(readFileSync(this.fileOf(this.pid), "utf8"));
    } catch (error) {
      return error instanceof SyntaxError ? undefined : null;
    }
  }

  close(): void {
    const folder = folders.get(this.dir);
    if (folder?.followers.get(this.panePid) === this) folder.followers.delete(this.panePid);
    if (folder?.followers.size !== 0) return;
    folder.watcher.close();
    folders.delete(this.dir);
  }

  private fileOf(pid: number): string {
    return join(this.dir, `${pid}.json`);
  }

  /** The agent makes the folder on its first run, so this is tried on each read. */
  private connect(): void {
    if (folders.get(this.dir)?.followers.has(this.panePid) || !existsSync(this.dir)) return;
    const followers = folders.get(this.dir)?.followers ?? new Map<number, StateFile>();
    if (!folders.has(this.dir)) {
      const watcher = watch(this.dir, (_event, name) => StateFile.claim(followers, name ?? "")?.changed());
      // If the watcher breaks, the file is still read whenever the screen changes.
      folders.set(this.dir, { watcher: watcher.on("error", () => {}), followers });
    }
    followers.set(this.panePid, this);
    const own = `${this.panePid}.json`;
    const names = readdirSync(this.dir);
    for (const name of names.includes(own)
      ? [own]
      : names.sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10))) {
      StateFile.claim(followers, name);
    }
  }

  /** Finds the pane whose agent owns a file. An agent that the pane's agent started does not take over. */
  private static claim(followers: Map<number, StateFile>, name: string): StateFile | undefined {
    const pid = Number(/^(\d+)\.json/.exec(name)?.[1]);
    if (!pid) return undefined;
    for (const follower of followers.values()) if (follower.pid === pid) return follower;
    for (const ancestor of lineage(pid)) {
      const follower = followers.get(ancestor);
      if (!follower) continue;
      if (follower.pid !== undefined && existsSync(follower.fileOf(follower.pid))) return undefined;
      follower.pid = pid;
      return follower;
    }
    return undefined;
  }
}
