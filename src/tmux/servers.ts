import { existsSync, rmSync } from "node:fs";
import { Topic } from "../common/async";
import type { Log } from "../host/log";
import { serverSetup } from "./options";
import { TmuxServer } from "./server";

/** Every wake-up of a tmux server costs in proportion to all its panes, quiet ones too. */
export const panesPerServer = 128;
const noticeExitsMs = 1000;

const numbered = (path: string, index: number) => (index === 0 ? path : path.replace(/\.\w+$/, `-${index + 1}$&`));

/** Muster's tmux servers: one, and another whenever those are full. */
export class TmuxServers {
  readonly connected = new Topic();
  readonly lost = new Topic();
  readonly output = new Topic<{ server: TmuxServer; pane: string; escaped: string }>();
  readonly layoutChanged = new Topic();
  readonly first: TmuxServer;
  readonly all: TmuxServer[] = [];
  private style = "default";
  private growing?: Promise<void>;

  constructor(
    private readonly paths: { tmuxSocket: string; tmuxPid: string },
    private readonly log: Log,
  ) {
    this.first = this.serverAt(0);
    this.all.push(this.first);
    const isKnown = (index: number) => Object.values(this.filesAt(index)).some((file) => existsSync(file));
    while (isKnown(this.all.length)) this.all.push(this.serverAt(this.all.length));
    setInterval(() => {
      for (const server of this.all) server.noticeExits();
    }, noticeExitsMs);
  }

  /** Starts the servers if need be, and says whether the first had to be. */
  async connect(): Promise<{ isNew: boolean }> {
    const [first] = await Promise.all(this.all.map((server) => server.connect()));
    return { isNew: first?.isNew === true };
  }

  async ready(): Promise<void> {
    await Promise.all(this.all.map((server) => server.ready()));
  }

  /** The panes' default colours, which tmux gives to a program that asks, even with nobody attached. */
  async setColours(colours: { text: string; bg: string } | null): Promise<void> {
    const style = colours ? `fg=${colours.text},bg=${colours.bg}` : "default";
    if (style === this.style) return;
    this.style = style;
    await Promise.all(this.all.map((server) => server.isConnected && server.run(this.styleCommand())));
  }

  /** Adds one server, however many ask at once. */
  grow(): Promise<void> {
    const add = async () => {
      const server = this.serverAt(this.all.length);
      await server.connect();
      this.all.push(server);
    };
    this.growing ??= add().finally(() => {
      this.growing = undefined;
    });
    return this.growing;
  }

  async close({ endServers }: { endServers: boolean }): Promise<void> {
    await Promise.all(this.all.map((server) => server.close({ endServer: endServers })));
    for (let index = 1; endServers && index < this.all.length; index++) {
      for (const file of Object.values(this.filesAt(index))) rmSync(file, { force: true });
    }
  }

  private styleCommand(): string[] {
    return ["set-option", "-g", "window-style", this.style];
  }

  private filesAt(index: number) {
    return { socket: numbered(this.paths.tmuxSocket, index), pidFile: numbered(this.paths.tmuxPid, index) };
  }

  private serverAt(index: number): TmuxServer {
    const { socket, pidFile } = this.filesAt(index);
    const server = new TmuxServer(socket, pidFile, this.log, () => [...serverSetup, this.styleCommand()]);
    for (const topic of ["connected", "lost", "layoutChanged"] as const) server[topic].on(() => this[topic].emit());
    server.output.on((output) => this.output.emit({ server, ...output }));
    return server;
  }
}
