import { Turns } from "../../common/async";
import { messageOf } from "../../common/errors";
import { redacted } from "../../common/secrets";
import type { Tickets } from "../../tracker/tickets";
import type { Wiki } from "../../wiki/wiki";
import type { SourceState } from "../notebook";
import type { Desk } from "../ports";
import { readChat } from "./chat";
import { readForge } from "./forge";

/** Returns its next cursor, if it has one. */
type Read = (cursor: string | undefined) => Promise<unknown>;

async function readTickets({ ledger }: Desk, source: Tickets, cursor: string | undefined): Promise<string> {
  const known = ledger.list({ kind: "ticket" }).filter(({ fields }) => fields.tracker === source.name);
  const changed = await source.changed(
    cursor,
    known.map(({ id }) => id.slice("ticket:".length)),
  );
  const stamp = { by: source.name, news: "routine" } as const;
  for (const { key, title, text, url, state, isMine } of changed.tickets) {
    const id = `ticket:${key}`;
    if (!ledger.get(id) && (!isMine || state === "done" || state === "cancelled")) continue;
    ledger.upsert({ id, kind: "ticket", state, title, text, url, fields: { tracker: source.name } }, stamp);
    if (isMine) ledger.follow(id, state, stamp);
    else ledger.follow(id, "cancelled", { ...stamp, detail: "it is no longer assigned to you" });
  }
  return changed.cursor;
}

async function readWiki({ ledger }: Desk, wiki: Wiki): Promise<void> {
  const stamp = { by: "confluence", news: "routine" } as const;
  for (const { id, fields } of ledger.list({ kind: "design" }).filter((item) => /^design:\d+$/.test(item.id))) {
    const {
      title,
      text,
      url,
      version,
      isGone,
      lastCommentByUserAt: commentedAt,
    } = await wiki.page(id.slice("design:".length));
    if (isGone) {
      ledger.follow(id, "closed", stamp);
      continue;
    }
    ledger.upsert({ id, kind: "design", title, text, url }, stamp);
    if (commentedAt && commentedAt !== fields.commentedAt)
      ledger.follow(id, "commented", { by: stamp.by }, { fields: { commentedAt, commentedVersion: version } });
    else if (version > (fields.commentedVersion ?? version)) ledger.follow(id, "rereview-requested", stamp);
  }
}

/** Reads every source into the ledger. One that fails keeps its cursor, and costs the others nothing. */
export class Sources {
  private readonly turns = new Turns();

  constructor(private readonly desk: Desk) {}

  states(): ({ name: string } & SourceState)[] {
    const all = Object.entries(this.desk.notebook.get("sources") ?? {});
    return all.flatMap(([name, state]) => (state.isOff ? [] : { name, ...state }));
  }

  poll(): Promise<void> {
    return this.turns.take("", async () => {
      const { desk } = this;
      const { forges, chat, wiki, tickets } = await desk.outside.services();
      const reads = new Map<string, Read>();
      for (const [host, forge] of forges) reads.set(new URL(host).host, () => readForge(desk, host, forge));
      if (chat) reads.set("slack", (cursor) => readChat(desk, chat, wiki, cursor));
      for (const source of tickets) reads.set(source.name, (cursor) => readTickets(desk, source, cursor));
      await Promise.all([...reads].map(([name, read]) => this.read(name, read)));
      // After the messages that name its pages.
      if (wiki) await this.read("confluence", () => readWiki(desk, wiki));
      for (const { name, cursor } of this.states())
        if (!reads.has(name) && !(wiki && name === "confluence")) this.note(name, { cursor, isOff: true });
    });
  }

  private async read(name: string, read: Read): Promise<void> {
    const { cursor, failingSince = this.desk.clock.now() } = this.desk.notebook.get("sources")?.[name] ?? {};
    await read(cursor).then(
      (next) => this.note(name, { cursor: typeof next === "string" ? next : undefined }),
      (error) => this.note(name, { cursor, problem: redacted(messageOf(error)), failingSince }),
    );
  }

  private note(name: string, state: SourceState): void {
    const { notebook } = this.desk;
    notebook.set(
      "sources",
      { ...notebook.get("sources"), [name]: state },
      { type: "source.read", name, problem: state.problem },
    );
  }
}
