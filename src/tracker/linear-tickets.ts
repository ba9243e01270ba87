import { z } from "zod";
import { MusterError } from "../common/errors";
import { drain, pageInfo, pageOf } from "../forge/github/queries";
import { earliestFor } from "../forge/recognize";
import type { Environment } from "../host/run";
import { LinearApi } from "./linear-api";
import {
  demand,
  droppedTypes,
  moveMutation,
  mutate,
  nodesOf,
  progress,
  progressFields,
  type State,
  state,
  stateFields,
  unfinished,
} from "./linear-issue";
import { checkedKey, isKey, partlyDone, windowAfter } from "./ticket-rules";
import type { Ticket, TicketState, Tickets } from "./tickets";

const listQuery = `query($filter: IssueFilter, $after: String, $includeArchived: Boolean) {
  issues(filter: $filter, includeArchived: $includeArchived, orderBy: createdAt, first: 100, after: $after) {
    ${pageInfo} nodes { identifier title description url trashed assignee { isMe } state { ${stateFields} } } } }`;
const issue = z.object({
  identifier: z.string(),
  title: z.string(),
  description: z.string().nullable(),
  url: z.string(),
  trashed: z.boolean().nullable(),
  assignee: z.object({ isMe: z.boolean() }).nullable(),
  state,
});

const commentMutation = `mutation($id: String!, $body: String!) {
  result: commentCreate(input: { issueId: $id, body: $body }) { success } }`;
const commentsQuery = `query($id: String!, $filter: CommentFilter) {
  issue(id: $id) { comments(filter: $filter, first: 250) { nodes { body } } } }`;
const comments = z.object({ issue: z.object({ comments: nodesOf(z.object({ body: z.string() })) }) });

const me = { isMe: { eq: true } };

function stateOf({ type, name }: State): TicketState {
  if (droppedTypes.includes(type)) return "cancelled";
  if (type === "completed") return "done";
  if (type !== "started") return "todo";
  return /review/i.test(name) ? "in-review" : "in-progress";
}

const ticketOf = ({
  identifier,
  title,
  description,
  url,
  trashed,
  assignee,
  state,
}: z.infer<typeof issue>): Ticket => ({
  key: identifier,
  title,
  text: description ?? "",
  url,
  state: trashed ? "cancelled" : stateOf(state),
  isMine: assignee?.isMe ?? false,
});

/** A filter for each team among these keys. */
const filtersFor = (keys: string[]): object[] =>
  [...Map.groupBy(keys.filter(isKey), (key) => key.split("-")[0])].map(([team, own]) => ({
    and: [{ team: { key: { eqIgnoreCase: team } } }, { number: { in: own.map((key) => Number(key.split("-")[1])) } }],
  }));

/** Triage and the backlog also read as to do, but a ticket is moved there only for want of anything else. */
function stateFor(wanted: TicketState, states: State[]): State | undefined {
  const isLastResort = ({ type }: State) => Number(["triage", "backlog", "duplicate"].includes(type));
  const fitting = states.filter((one) => stateOf(one) === wanted);
  return fitting.sort((a, b) => isLastResort(a) - isLastResort(b) || a.position - b.position)[0];
}

/** Linear stores a comment as a document, and writes its Markdown anew. */
const wordsOf = (markdown: string) => markdown.replace(/\]\([^()\s]*\)/g, "").replace(/[\s\\*_<>[\]`-]/g, "");

export function linearTickets(env: Environment): Tickets {
  const api = new LinearApi(env);
  const progressOf = (key: string) => demand(api, checkedKey(key), progress, progressFields);

  return {
    name: "linear",

    async changed(last, known) {
      const { since, cursor } = windowAfter(last);
      const filter = since
        ? { and: [{ updatedAt: { gte: new Date(since) } }, { or: [{ assignee: me }, ...filtersFor(known)] }] }
        : { or: [{ and: [{ assignee: me }, unfinished] }, ...filtersFor(known)] };
      async function page(after: string | null) {
        const variables = { filter, after, includeArchived: since !== undefined };
        const answer = await api.ask(z.object({ issues: pageOf(issue) }), listQuery, variables);
        if (!answer) throw new MusterError("Linear did not list your issues. Check that the key can read them.");
        return answer.issues;
      }
      return { tickets: (await drain(await page(null), page)).map(ticketOf), cursor };
    },

    async change(key, { state: wanted, comment: body }) {
      const { id, state: current, team } = await progressOf(key);
      const mustMove = wanted && wanted !== stateOf(current);
      if (mustMove) {
        const target = stateFor(wanted, team.states);
        if (!target) throw new MusterError(`The team of ${key} has no state for ${wanted}. Choose another.`);
        await mutate(api, key, moveMutation, { id, stateId: target.id });
      }
      if (body) await mutate(api, key, commentMutation, { id, body }).catch(mustMove ? partlyDone(key) : undefined);
    },

    async has(key, { state: wanted, comment }, since) {
      const { id, state: current } = await progressOf(key);
      if (wanted && wanted !== stateOf(current)) return false;
      if (!comment) return true;
      const filter = { user: me, createdAt: { gte: new Date(earliestFor(since)) } };
      const answer = await api.ask(comments, commentsQuery, { id, filter });
      return answer?.issue.comments.some(({ body }) => wordsOf(body) === wordsOf(comment)) ?? false;
    },
  };
}
