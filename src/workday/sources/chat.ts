import type { Chat, ChatMessage } from "../../chat/chat";
import { dayMs } from "../../common/clock";
import type { Item } from "../../ledger/tables";
import type { Wiki } from "../../wiki/wiki";
import type { Desk } from "../ports";

const by = "slack";
const watchedMs = 14 * dayMs;
const mostThreads = 50;
const mostRemembered = 500;

/** Mentions, direct messages, and replies in the threads that the ledger follows. Returns the next cursor. */
export async function readChat(
  { ledger, clock }: Desk,
  chat: Chat,
  wiki: Wiki | undefined,
  cursor: string | undefined,
): Promise<string> {
  const unanswered = ledger
    .list({ kind: "outreach", state: "no-reply", limit: mostThreads })
    .filter(({ movedAt }) => clock.now() - movedAt < watchedMs);
  const following = [
    ...ledger.list({ kind: "outreach" }),
    ...unanswered,
    ...ledger.list({ kind: "mention", limit: mostThreads }),
  ]
    .filter(({ fields }) => fields.thread)
    .slice(0, mostThreads);
  const lately = ledger.movedSince(clock.now() - watchedMs, mostRemembered).filter(({ isOpen }) => !isOpen);
  const news = await chat.news(
    cursor,
    following.flatMap(({ fields }) => (fields.thread ? { ...fields.thread, after: fields.askedTs } : [])),
  );

  function noteReply({ id, kind }: Item, { ts, author, text }: ChatMessage): void {
    // A message may come twice.
    if (Number(ts) <= Number(ledger.require(id).fields.repliedTs ?? 0)) return;
    ledger.note(id, "reply", { by, detail: `${author}: ${text}`, news: "prompt" }, { fields: { repliedTs: ts } });
    if (kind === "outreach") ledger.follow(id, "replied", { by });
  }

  for (const message of news.messages) {
    const { kind, channel, channelName, ts, thread, author, text, url } = message;
    const id = `mention:${channel}/${ts}`;
    const isIn = ({ fields, kind: own }: Item) =>
      fields.thread?.channel === channel &&
      Number(ts) > Number(fields.askedTs ?? fields.thread.ts) &&
      // In a direct message, people answer without a thread.
      (fields.thread.ts === thread || (kind === "dm" && own === "outreach" && !thread));
    // Noted as a reply before its item was finished, and now seen again.
    if (lately.some((item) => isIn(item) && Number(ts) <= Number(item.fields.repliedTs ?? 0))) continue;
    const parent = ledger.get(id) ? undefined : following.find(isIn);
    if (parent) noteReply(parent, message);
    if (kind === "reply" || (parent && !ledger.get(id))) continue;
    const title = `${author}${kind === "dm" ? "" : ` in #${channelName}`}: ${text}`;
    ledger.upsert(
      { id, kind: "mention", title, text, url, fields: { thread: { channel, ts: thread ?? ts }, askedTs: ts } },
      { by, news: "prompt" },
    );
    for (const page of /\b(review|feedback|look|comments?|thoughts)\b/i.test(text)
      ? (wiki?.pagesIn(text).slice(0, 5) ?? [])
      : []) {
      if (!ledger.get(`design:${page}`))
        ledger.upsert({ id: `design:${page}`, kind: "design", title: `Page ${page}` }, { by, news: "routine" });
      ledger.link(`design:${page}`, "spawned-from", id, { by });
    }
  }
  return news.cursor;
}
