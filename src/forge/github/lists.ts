// Finding pull requests by branch or by author.
import { z } from "zod";
import type { Forge, Listed, Slug } from "../forge";
import { isAmong, mapInTurn } from "../shared";
import type { GithubApi } from "./api";
import { actor, actorFields, Batches, drain, inRepo, pageInfo, pageOf, repoQuery, repoVariables } from "./queries";

export const outlineFields = `number title state headRefName isCrossRepository author ${actorFields}`;
export const outline = z.object({
  number: z.number(),
  title: z.string(),
  state: z.enum(["OPEN", "MERGED", "CLOSED"]),
  headRefName: z.string(),
  isCrossRepository: z.boolean(),
  author: actor,
});

export function outlineOf(pull: z.infer<typeof outline>): Omit<Listed, "body" | "closedBy"> {
  const { number, title, author, headRefName: branch, isCrossRepository: isFromFork } = pull;
  const state = ({ OPEN: "open", MERGED: "merged", CLOSED: "closed" } as const)[pull.state];
  return { number, title, author, state, branch, isFromFork };
}

export function branchFinder(api: GithubApi): Forge["openFor"] {
  const fields = (
    branch: string,
    paging = "",
  ) => `pullRequests(headRefName: ${branch}, states: OPEN, first: 100 ${paging}) {
    ${pageInfo} nodes { number isCrossRepository } }`;
  const shape = z.object({ pullRequests: pageOf(outline.pick({ number: true, isCrossRepository: true })) });
  const batches = new Batches(api, "String!", fields, 100);
  const query = repoQuery("$branch: String!, $after: String", fields("$branch", "after: $after"));
  return async (branches) => {
    const found = await batches.ask(branches.map(({ repo, branch }) => ({ repo, value: branch })));
    return mapInTurn(branches.entries(), async ([index, { repo, branch }]) => {
      const first = api.service.parse(shape.nullable(), found[index]?.repository);
      const pulls = await drain(first?.pullRequests, async (after) => {
        return (await api.graphql(inRepo(shape), query, { ...repoVariables(repo), branch, after })).pullRequests;
      });
      return pulls.find(({ isCrossRepository }) => !isCrossRepository)?.number ?? null;
    });
  };
}

export async function listOpen(api: GithubApi, repo: Slug): Promise<Listed[]> {
  const query = repoQuery(
    "$after: String",
    `pullRequests(states: OPEN, orderBy: { field: CREATED_AT, direction: ASC }, first: 100, after: $after) {
      ${pageInfo} nodes { ${outlineFields} body } }`,
  );
  const shape = inRepo(z.object({ pullRequests: pageOf(outline.extend({ body: z.string() })) }));
  const page = async (after: string | null) =>
    (await api.graphql(shape, query, { ...repoVariables(repo), after })).pullRequests;
  return (await drain(await page(null), page)).map((pull) => ({ ...outlineOf(pull), body: pull.body, closedBy: null }));
}

/** GitHub cannot order by closing time. Closing is an update, which is the nearest that it has. */
async function listFinished(api: GithubApi, repo: Slug): Promise<Listed[]> {
  const query = repoQuery(
    "",
    `pullRequests(states: [CLOSED, MERGED], orderBy: { field: UPDATED_AT, direction: DESC }, first: 100) {
      ${pageInfo} nodes { ${outlineFields} body closedAt
        timelineItems(itemTypes: CLOSED_EVENT, last: 1) { nodes { ... on ClosedEvent { actor ${actorFields} } } } } }`,
  );
  const timelineItems = z.object({ nodes: z.array(z.object({ actor })) });
  const finished = outline.extend({ body: z.string(), closedAt: z.string(), timelineItems });
  const shape = inRepo(z.object({ pullRequests: pageOf(finished) }));
  const { pullRequests } = await api.graphql(shape, query, repoVariables(repo));
  return pullRequests.nodes
    .sort((a, b) => Date.parse(b.closedAt) - Date.parse(a.closedAt) || b.number - a.number)
    .map((pull) => {
      const closedBy = pull.state === "CLOSED" ? (pull.timelineItems.nodes[0]?.actor ?? null) : null;
      return { ...outlineOf(pull), body: pull.body, closedBy };
    });
}

export async function byAuthors(api: GithubApi, repo: Slug, authors: string[], which: "open" | "finished") {
  const pulls = await (which === "open" ? listOpen(api, repo) : listFinished(api, repo));
  return pulls.filter(({ author }) => isAmong(authors, author));
}
