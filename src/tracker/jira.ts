// Jira Cloud and Data Center.
import { z } from "zod";
import { MusterError } from "../common/errors";
import { isSameText, isSince } from "../forge/recognize";
import { get } from "../forge/rest";
import { type Account, AtlassianApi } from "./atlassian";
import { comment, documentOf, type Issue, issue, issueFields, markupOf, stateOf, status, userId } from "./jira-shapes";
import { checkedKey, isKey, partlyDone, windowAfter } from "./ticket-rules";
import type { TicketState, Tickets } from "./tickets";

const pageSize = 100;
const page = z.object({ issues: z.array(issue), nextPageToken: z.string().nullish(), total: z.number().optional() });
const transitions = z.object({ transitions: z.array(z.object({ id: z.string(), to: status })) });

/** Among several statuses of one category, such as Blocked and In Progress, these are the ones meant. */
const usualName = /^(to do|open|in progress|in review|done|cancell?ed)$/i;

export function jiraTickets(account: Account): Tickets {
  const api = new AtlassianApi(account);
  const root = `/rest/api/${api.isCloud ? 3 : 2}`;
  const issuePath = (key: string) => `${root}/issue/${checkedKey(key)}`;
  const whoAmI = () => get(api, userId, `${root}/myself`);
  const stateNow = async (key: string) => stateOf(await get(api, issue, `${issuePath(key)}?fields=${issueFields}`));
  const ask = async (path: string, body: object) =>
    api.service.parse(page, await api.call("POST", root + path, { ...body, fields: issueFields }));

  /** Cloud has withdrawn the search that Data Center has. */
  async function search(condition: string): Promise<Issue[]> {
    const query = { jql: `${condition} ORDER BY created ASC`, maxResults: pageSize };
    const found: Issue[] = [];
    for (let nextPageToken: string | undefined; ; ) {
      const answer = api.isCloud
        ? await ask("/search/jql", { ...query, nextPageToken })
        : await ask("/search", { ...query, startAt: found.length, validateQuery: false });
      found.push(...answer.issues);
      nextPageToken = answer.nextPageToken ?? undefined;
      const hasMore = api.isCloud ? nextPageToken : answer.issues.length > 0 && found.length < (answer.total ?? 0);
      if (!hasMore) return found;
    }
  }

  /** In ways that pass over a key which does not exist, where a strict search would fail as a whole. */
  async function fetchAll(keys: string[]): Promise<Issue[]> {
    const found: Issue[] = [];
    for (let start = 0; start < keys.length; start += pageSize) {
      const some = keys.slice(start, start + pageSize);
      if (api.isCloud) found.push(...(await ask("/issue/bulkfetch", { issueIdsOrKeys: some })).issues);
      else found.push(...(await search(`key in (${some.map((key) => `"${key}"`)})`)));
    }
    return found;
  }

  async function move(key: string, wanted: TicketState): Promise<void> {
    const path = `${issuePath(key)}/transitions`;
    const open = (await get(api, transitions, path)).transitions;
    const fitting = open.filter(({ to }) => stateOf({ status: to }) === wanted);
    const chosen = fitting.find(({ to }) => usualName.test(to.name)) ?? fitting[0];
    if (chosen) return void (await api.call("POST", path, { transition: { id: chosen.id } }));
    const others = api.service.quote(open.map(({ to }) => to.name).join(", ")) || "nothing";
    throw new MusterError(`${key} cannot move to ${wanted}. Its workflow leads to: ${others}.`);
  }

  return {
    name: "jira",

    async changed(last, known) {
      const { since, cursor } = windowAfter(last);
      // A search takes a bad token for an anonymous visitor, and finds nothing. This does not.
      const me = await whoAmI();
      // A date would be read in the zone of the user's profile. A span has no zone.
      const recent = since && `updated >= "-${Math.ceil((Date.now() - since) / 60_000)}m"`;
      const mine = await search(`assignee = currentUser() AND ${recent || "statusCategory != Done"}`);
      const rest = new Set(known.filter(isKey)).difference(new Set(mine.map(({ key }) => key)));
      const others = (await fetchAll([...rest])).filter(({ updated }) => !since || isSince(updated, since));
      const tickets = [...mine, ...others].map((one) => ({
        key: one.key,
        title: one.summary,
        text: one.description ?? "",
        url: `${api.url}/browse/${encodeURIComponent(one.key)}`,
        state: stateOf(one),
        isMine: one.assignee === me,
      }));
      return { tickets, cursor };
    },

    async change(key, { state, comment: text }) {
      const mustMove = state && state !== (await stateNow(key));
      if (mustMove) await move(key, state);
      if (!text) return;
      const body = api.isCloud ? documentOf(text) : markupOf(text);
      await api.call("POST", `${issuePath(key)}/comment`, { body }).catch(mustMove ? partlyDone(key) : undefined);
    },

    async has(key, { state, comment: text }, since) {
      if (state && state !== (await stateNow(key))) return false;
      if (!text) return true;
      const me = await whoAmI();
      const path = `${issuePath(key)}/comment?orderBy=-created&maxResults=${pageSize}`;
      const { comments } = await get(api, z.object({ comments: z.array(comment) }), path);
      const sent = api.isCloud ? text : markupOf(text);
      return comments.some(
        ({ author, body, created }) => author === me && isSameText(body, sent) && isSince(created, since),
      );
    },
  };
}
