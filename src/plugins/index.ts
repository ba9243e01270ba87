import type { Database } from "bun:sqlite";
import { dirname, join } from "node:path";
import type { AnyRouter } from "@orpc/server";
import type { Caller, CallInterceptor } from "../api/operation";
import { Topic, Turns } from "../common/async";
import { MusterError } from "../common/errors";
import { keepSecret } from "../common/secrets";
import { oneLine, randomHex, shortId } from "../common/text";
import type { Paths } from "../config/paths";
import { Log } from "../host/log";
import type { LoginEnvironment } from "../host/login-environment";
import type { InboxSource } from "../inbox/inbox";
import { Documents, documentMigrations } from "../store/documents";
import type { EventLog } from "../store/events";
import type { IssueTracker } from "../tracker/tracker";
import { reachingMuster } from "./environment";
import { copyFiles, foldersOf, removeFiles } from "./files";
import type { Manifest } from "./manifest";
import { type Errand, runErrand, trackerFor } from "./offerings";
import { Supervisor } from "./supervisor";

export const pluginMigrations = documentMigrations("plugins");

type Parts = { db: Database; events: EventLog; paths: Paths; login: LoginEnvironment; log: Log };

/** The manifest as the user agreed to it. */
type Installed = Manifest & { id: string; from: string; agents: string[] };
type Live = { token: string; supervisor?: Supervisor; calls: { at: number; count: number } };

const callsPerSecond = 200;

export class Plugins {
  private readonly changed = new Topic();
  private readonly stored: Documents<Installed>;
  private readonly live = new Map<string, Live>();
  private readonly turns = new Turns();
  private api?: { router: AnyRouter; guard: CallInterceptor };
  private server?: unknown;

  constructor(private readonly parts: Parts) {
    this.stored = new Documents(parts.db, "plugins");
  }

  start(router: AnyRouter, guard: CallInterceptor): Promise<void> {
    this.api = { router, guard };
    return this.turns.take("", async () => {
      for (const plugin of this.stored.all()) await this.launch(plugin);
    });
  }

  list() {
    return this.stored.all().map(({ id: _, command, issues, notify, ...plugin }) => {
      const { state = "ready", reason = null, pid = null } = this.live.get(plugin.name)?.supervisor ?? {};
      return {
        ...plugin,
        hasIssues: Boolean(issues),
        hasNotifier: Boolean(notify),
        state,
        reason,
        pid,
        log: this.logOf(plugin.name),
      };
    });
  }

  /** In place of one of the same name, whose data it keeps. */
  add(manifest: Manifest, from: string, agents: string[]): Promise<void> {
    return this.turns.take("", async () => {
      const { paths, events } = this.parts;
      const { name, rights } = manifest;
      const putInPlace = copyFiles(paths, name, from);
      await this.takeDown(name);
      putInPlace(agents);
      const plugin = { ...manifest, id: name, from, agents };
      events.commit({ type: "plugin.added", name, rights }, this.stored.saving(plugin));
      await this.launch(plugin);
    });
  }

  /** Its data stays. */
  remove(name: string, { dryRun = false }) {
    return this.turns.take("", async () => {
      this.require(name);
      if (!dryRun) {
        await this.takeDown(name);
        this.parts.events.commit({ type: "plugin.removed", name }, this.stored.deleting(name));
        this.changed.emit();
      }
      return { name, data: foldersOf(this.parts.paths, name).data };
    });
  }

  /** Whether none is installed. One that has not started yet may still have a process from the last daemon. */
  get isEmpty(): boolean {
    return this.stored.all().length === 0;
  }

  /** The plugin with this token, or whose kept process this is. */
  callerWith(proof: string | number): Caller | undefined {
    const [name] =
      [...this.live].find(([, { token, supervisor }]) => token === proof || supervisor?.pid === proof) ?? [];
    return name ? { kind: "plugin", name } : undefined;
  }

  /** Asked on each call, so that a connection does not outlast its plugin's rights. */
  admit(name: string): string[] {
    const live = this.live.get(name);
    if (!live) return [];
    if (Date.now() - live.calls.at > 1000) live.calls = { at: Date.now(), count: 0 };
    if (++live.calls.count <= callsPerSecond) return this.stored.get(name)?.rights ?? [];
    if (live.calls.count > callsPerSecond * 2)
      live.supervisor?.expel("it went on calling after it was told to slow down");
    throw new MusterError(`A plugin may make ${callsPerSecond} calls a second. Slow down.`, "busy");
  }

  trackerOf(name: string, repo: { name: string; dir: string }): IssueTracker {
    const plugin = this.require(name);
    if (!plugin.issues)
      throw new MusterError(`The plugin ${name} supplies no issues. Choose another with \`muster repo set tracker\`.`);
    return trackerFor(this.errand(plugin, plugin.issues), repo);
  }

  notifiers() {
    return this.stored.all().flatMap((plugin) => {
      const { name, notify } = plugin;
      const send = async (title: string, body: string) =>
        void (notify && (await runErrand(this.errand(plugin, notify), { title, body })));
      return notify ? { name: `plugin ${name}`, send } : [];
    });
  }

  get alerts(): InboxSource {
    const entries: InboxSource["entries"] = () =>
      [...this.live].flatMap(([name, { supervisor }]) =>
        supervisor?.state === "failed"
          ? {
              id: shortId("a", "plugin", name),
              kind: "alert",
              session: `plugin ${name}`,
              sessionId: "",
              text: supervisor.reason ?? "",
              detail: "",
              choices: ["restart"],
              act: () => supervisor.start(),
            }
          : [],
      );
    return { changed: this.changed, entries };
  }

  private require(name: string): Installed {
    const plugin = this.stored.get(name);
    if (!plugin)
      throw new MusterError(`There is no plugin called "${oneLine(name)}". \`muster plugin ls\` lists them.`);
    return plugin;
  }

  private logOf(name: string): string {
    return join(dirname(this.parts.paths.log), `plugin-${name}.log`);
  }

  private errand({ name }: Installed, argv: string[]): Errand {
    const { paths } = this.parts;
    const { code, data } = foldersOf(paths, name);
    const env = async () => ({
      ...(await reachingMuster(this.parts)),
      MUSTER_PLUGIN_SOCKET: paths.pluginSocket,
      MUSTER_PLUGIN_TOKEN: this.live.get(name)?.token ?? "",
      MUSTER_PLUGIN_DATA: data,
    });
    return { name, argv, cwd: code, env };
  }

  private async launch(plugin: Installed): Promise<void> {
    const { name, command } = plugin;
    if (!this.api) return;
    const { router, guard } = this.api;
    this.server ??= (await import("./http")).serveHttp(this.parts.paths.pluginSocket, router, guard, (token) =>
      this.callerWith(token),
    );
    const changed = () => this.changed.emit();
    const supervisor =
      command &&
      new Supervisor({ ...this.errand(plugin, command), log: new Log(this.logOf(name), 1024 * 1024), changed });
    this.live.set(name, { token: keepSecret(randomHex(24)), supervisor, calls: { at: 0, count: 0 } });
    supervisor?.start();
  }

  private async takeDown(name: string): Promise<void> {
    await this.live.get(name)?.supervisor?.stop();
    this.live.delete(name);
    removeFiles(this.parts.paths, name, this.stored.get(name)?.agents ?? []);
  }
}
