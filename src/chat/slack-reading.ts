// Slack's three ways to read messages, each of which can stop and go on in a later poll.
import { z } from "zod";
import { dayMs } from "../common/clock";
import { nextCursor, nullOnCode, type SlackApi } from "./slack-api";

export const timestamp = z.string().regex(/^\d+\.\d+$/);
export const tsOf = (time: number): string => (time / 1000).toFixed(6);
const timeOf = (ts: string): number => Number(ts) * 1000;

const message = z.object({
  ts: timestamp,
  thread_ts: timestamp.optional(),
  user: z.string().nullish(),
  username: z.string().nullish(),
  subtype: z.string().nullish(),
  text: z.string().default(""),
});
export type Said = z.infer<typeof message> & { channel: string; channelName?: string };

const match = message
  .extend({ channel: z.object({ id: z.string(), name: z.string().optional() }), permalink: z.string().optional() })
  .transform(({ channel, permalink = "", ...said }): Said => {
    // A match tells of its thread only in its link.
    const thread_ts = said.thread_ts ?? permalink.match(/[?&]thread_ts=(\d+\.\d+)/)?.[1];
    return { ...said, thread_ts, channel: channel.id, channelName: channel.name };
  });
const results = z.object({ messages: z.object({ matches: z.array(match), paging: z.object({ pages: z.number() }) }) });

/** A search goes from the newest message back to `since`. `resume` is where an unfinished one has got to. */
export const sweep = z.object({
  since: z.number(),
  resume: z.object({ startedAt: z.number(), page: z.number(), before: z.string().optional() }).optional(),
});
type Sweep = z.infer<typeof sweep>;

/** How long a message may take to show in a search. */
const indexLagMs = 15 * 60_000;
/** A poll makes two searches, and Slack allows 20 pages a minute. */
const pagesPerPoll = 8;
const lastPage = 100;

const dateOf = (time: number) => new Date(time).toISOString().slice(0, 10);

export async function search(
  api: SlackApi,
  words: string,
  { since, resume }: Sweep,
): Promise<{ found: Said[]; next: Sweep }> {
  let { startedAt, page, before } = resume ?? { startedAt: Date.now(), page: 1 };
  const found: Said[] = [];
  for (let read = 1; ; read++) {
    // Dates are in the user's own zone and leave out the day that they name, hence two days to spare.
    const query = `${words} after:${dateOf(since - 2 * dayMs)}${before ? ` before:${before}` : ""}`;
    const args = { query, sort: "timestamp", sort_dir: "desc", count: "100", page: String(page) };
    const { matches, paging } = (await api.call(results, "search.messages", args)).messages;
    found.push(...matches.filter(({ ts }) => timeOf(ts) >= since));
    const reached = Math.min(...matches.map(({ ts }) => timeOf(ts)));
    const isCutOff = page >= lastPage && matches.length > 0 && dateOf(reached + 2 * dayMs) !== before;
    if (reached < since || (!isCutOff && page >= Math.min(paging.pages, lastPage)))
      return { found, next: { since: startedAt - indexLagMs } };
    // The next poll reads this page again, since a deletion moves older messages up into it.
    if (read === pagesPerPoll) return { found, next: { since, resume: { startedAt, page, before } } };
    if (isCutOff) [before, page] = [dateOf(reached + 2 * dayMs), 1];
    else page++;
  }
}

/** What is left to read of a conversation or, with `ts`, of a thread. */
export const stretch = z.object({
  channel: z.string(),
  ts: z.string().optional(),
  oldest: z.string(),
  cursor: z.string().optional(),
});
export type Stretch = z.infer<typeof stretch>;

const page = z.object({ messages: z.array(message), response_metadata: nextCursor });

/** One page. A conversation or thread that is gone has no messages. */
export async function readPage(api: SlackApi, part: Stretch): Promise<{ found: Said[]; rest: Stretch | undefined }> {
  const method = part.ts ? "conversations.replies" : "conversations.history";
  const answer = await api
    .call(page, method, { ...part, limit: "200" })
    .catch(nullOnCode("channel_not_found", "thread_not_found", "not_in_channel", "invalid_cursor"));
  // A cursor that waited for the next poll may have expired.
  if (!answer) return { found: [], rest: part.cursor ? { ...part, cursor: undefined } : undefined };
  // A thread's first message comes with every page.
  const messages = answer.messages.filter(({ ts }) => ts !== part.ts && Number(ts) >= Number(part.oldest));
  const cursor = answer.response_metadata;
  return {
    found: messages.map((said) => ({ ...said, channel: part.channel })),
    rest: cursor ? { ...part, cursor } : undefined,
  };
}
