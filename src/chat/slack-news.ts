// One poll of Slack, in a bounded number of requests. What it has no room for stays in the cursor.
import { z } from "zod";
import { dayMs } from "../common/clock";
import { oneLine } from "../common/text";
import { parseJson } from "../forge/service";
import type { Chat, ChatMessage, Watched } from "./chat";
import type { SlackApi } from "./slack-api";
import type { SlackDirectory } from "./slack-directory";
import { dmPosition, dmsFrom, readDms } from "./slack-dms";
import { readPage, type Said, type Stretch, search, stretch, sweep, tsOf } from "./slack-reading";
import { readable, usersIn } from "./slack-text";

const position = z.object({ mentions: sweep, dms: dmPosition, threads: z.array(stretch) });

/** Of replies. Slack allows 50 a minute. */
const pagesPerPoll = 40;

/** Any other kind is a notice, such as that someone has joined. */
const spoken = ["thread_broadcast", "file_share", "me_message", "bot_message"];

type Heard = Said & Pick<ChatMessage, "kind">;
const keyOf = ({ channel, ts }: { channel: string; ts?: string }) => `${channel} ${ts}`;

/** Each thread goes to the back of the queue once it is read, so that all get their turn. */
async function readThreads(api: SlackApi, earlier: Stretch[], threads: Watched[], firstSince: number) {
  const wanted = new Map<string, Stretch>();
  for (const { channel, ts, after = "0" } of threads) {
    const key = keyOf({ channel, ts });
    const oldest = Number(after) * 1000 > firstSince ? after : tsOf(firstSince);
    // A thread that is watched twice is read from the earlier start.
    if (Number(oldest) < Number(wanted.get(key)?.oldest ?? Infinity)) wanted.set(key, { channel, ts, oldest });
  }
  const waiting = earlier.filter((part) => wanted.delete(keyOf(part)));
  waiting.push(...wanted.values());
  const found: Said[] = [];
  const done: Stretch[] = [];
  for (let pages = 0; pages < pagesPerPoll; pages++) {
    const part = waiting.shift();
    if (!part) break;
    const page = await readPage(api, part);
    found.push(...page.found);
    const oldest = page.found.reduce((last, { ts }) => (Number(ts) > Number(last) ? ts : last), part.oldest);
    if (page.rest) waiting.push(page.rest);
    else done.push({ channel: part.channel, ts: part.ts, oldest });
  }
  return { found, threads: [...waiting, ...done] };
}

async function present(directory: SlackDirectory, heard: Heard[]): Promise<ChatMessage[]> {
  const { id: me, workspaceUrl } = await directory.me();
  const { names, bots } = directory;
  const others = heard.filter(({ user, subtype }) => user !== me && (!subtype || spoken.includes(subtype)));
  const isOneToOne = (channel: string) => channel.startsWith("D");
  for (const { channel, channelName } of heard) if (channelName) names.set(channel, oneLine(channelName, 80));
  await directory.learnChannels(others.map(({ channel }) => channel).filter((id) => !isOneToOne(id)));
  await directory.learnUsers([
    me,
    ...others.flatMap(({ user }) => user || []),
    ...others.flatMap(({ text }) => usersIn(text)),
  ]);
  // For authors beyond a poll's lookups. Only a search gives these.
  const handles = new Map(heard.flatMap(({ user, username }) => (user && username ? [[user, username] as const] : [])));
  return [...new Map(others.map((said) => [keyOf(said), said])).values()]
    .filter(({ kind, user }) => kind !== "dm" || (user && !bots.has(user)))
    .sort((a, b) => Number(a.ts) - Number(b.ts))
    .map(({ kind, channel, ts, thread_ts, user, username, text }) => {
      const author = names.get(user ?? "") ?? oneLine(username || handles.get(user ?? "") || user || "An app", 80);
      const thread = thread_ts && thread_ts !== ts ? thread_ts : null;
      const link = `${workspaceUrl}/archives/${encodeURIComponent(channel)}/p${ts.replace(".", "")}`;
      const url = thread ? `${link}?thread_ts=${thread}` : link;
      const channelName = isOneToOne(channel) ? author : (names.get(channel) ?? channel);
      return { kind, channel, channelName, ts, thread, author, text: readable(text, names), url };
    });
}

export function slackNews(api: SlackApi, directory: SlackDirectory): Chat["news"] {
  return async (cursor, watched) => {
    const saved = position.safeParse(parseJson(cursor ?? "")).data;
    const since = Date.now() - dayMs;
    const from = saved ?? { mentions: { since }, dms: dmsFrom(since), threads: [] };
    const mentions = await search(api, `<@${(await directory.me()).id}>`, from.mentions);
    const dms = await readDms(api, directory, from.dms);
    const replies = await readThreads(api, from.threads, watched, saved ? 0 : since);
    const as = (kind: Heard["kind"], found: Said[]) => found.map((said) => ({ ...said, kind }));
    // Of a message that is of several kinds, the last stands.
    const heard = [...as("mention", mentions.found), ...as("dm", dms.found), ...as("reply", replies.found)];
    const next = { mentions: mentions.next, dms: dms.next, threads: replies.threads };
    return { messages: await present(directory, heard), cursor: JSON.stringify(next) };
  };
}
