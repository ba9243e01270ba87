// A small GitHub Enterprise on loopback. Its queries run against GitHub's published schema.

import { schema as published } from "@octokit/graphql-schema";
import { buildClientSchema, execute, parse, validate } from "graphql";
import { pointsFor } from "./github-cost";
import { graphOf } from "./github-graph";
import { answerRest, refuse } from "./github-rest";
import { type FakeIssue, type FakePull, type FakeRepo, newIssue, newPull, newRepo } from "./github-state";
import type { World } from "./world";

const schema = buildClientSchema(published.json.data ?? published.json, { assumeValid: true });

const documents = new Map();
function checked(query: string) {
  if (!documents.has(query)) {
    const document = parse(query);
    const [problem] = validate(schema, document);
    if (problem) throw problem;
    documents.set(query, document);
  }
  return documents.get(query);
}

export function startFakeGithub() {
  const repos = new Map<string, FakeRepo>();
  const logs: string[] = [];
  let throttle = { until: 0, kind: "primary" };

  const storage = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      fake.storageRequests.push(request.headers);
      return new Response(logs[Number(new URL(request.url).pathname.slice(1))]);
    },
  });

  async function answerQuery({ query, variables }): Promise<Response> {
    try {
      const document = checked(query);
      fake.points += pointsFor(schema, document, variables);
      const rootValue = graphOf(fake.url, repos);
      const { data, errors } = await execute({ schema, document, rootValue, variableValues: variables });
      const typed = errors?.map(({ message, path, originalError }) => ({ type: originalError?.type, message, path }));
      return Response.json({ data, errors: typed });
    } catch ({ message }) {
      return Response.json({ errors: [{ message }] });
    }
  }

  function answerThrottled(isQuery: boolean): Response {
    if (throttle.kind === "secondary") {
      const seconds = Math.ceil((throttle.until - Date.now()) / 1000);
      return refuse(403, "You have exceeded a secondary rate limit.", { "retry-after": seconds });
    }
    const message = "API rate limit exceeded";
    const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.ceil(throttle.until / 1000)) };
    if (!isQuery) return refuse(403, message, headers);
    return Response.json({ errors: [{ type: "RATE_LIMITED", message }] }, { headers });
  }

  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const { method, headers } = request;
      const path = new URL(request.url).pathname;
      const body = method === "GET" ? undefined : await request.json();
      const seen = { method, path, body, at: performance.now() };
      fake.requests.push(seen);
      const answer = await fake.intercept?.(seen);
      if (answer instanceof Response) return answer;
      if (fake.isDown) return new Response("Bad Gateway", { status: 502 });
      if (headers.get("authorization")?.split(" ")[1] !== fake.token) return refuse(401, "Bad credentials");
      if (Date.now() < throttle.until) return answerThrottled(path === "/api/graphql");
      if (path === "/api/graphql") return answerQuery(body);
      const [, slug, rest] = path.match(/^\/api\/v3\/repos\/([^/]+\/[^/]+)(.*)/) ?? [];
      if (!repos.has(slug)) return refuse(404, "Not Found");
      const publish = (log) => `${storage.url}${logs.push(log) - 1}`;
      return answerRest(fake.url, repos.get(slug), `${method} ${rest}`, body, publish);
    },
  });

  const url = server.url.origin;
  const fake = {
    url,
    host: { kind: "github" as const, url },
    /** The only one that it accepts. */
    token: "made-up-github-token",
    /** GraphQL points spent so far. */
    points: 0,
    requests: [],
    /** The headers of each request to the host that logs are on. */
    storageRequests: [] as Headers[],
    /** Answers 502 while set. */
    isDown: false,
    /** Runs before each request, and answers it if it returns a Response. */
    intercept: undefined as ((request) => unknown) | undefined,

    /** Makes it at first use. */
    repo(slug: string): FakeRepo {
      if (!repos.has(slug)) repos.set(slug, newRepo(slug));
      return repos.get(slug);
    },
    addPull(slug: string, fields: Partial<FakePull> = {}): FakePull {
      const pull = { ...newPull(fake.repo(slug)), ...fields };
      fake.repo(slug).pulls.push(pull);
      return pull;
    },
    addIssue(slug: string, fields: Partial<FakeIssue> = {}): FakeIssue {
      const issue = { ...newIssue(fake.repo(slug)), ...fields };
      fake.repo(slug).issues.push(issue);
      return issue;
    },
    throttle(seconds: number, kind: "primary" | "secondary" = "primary"): void {
      throttle = { until: Date.now() + seconds * 1000, kind };
    },
    async stop(): Promise<void> {
      await Promise.all([server.stop(true), storage.stop(true)]);
    },
    [Symbol.asyncDispose]: () => fake.stop(),
  };
  return fake;
}

/** The tests have no network but loopback, and the morning run waits for a forge or a network. */
export async function addForge(world: World): Promise<void> {
  const github = startFakeGithub();
  world.defer(() => github.stop());
  await world.muster("repo", "add");
  for (const setting of Object.entries({ forge_url: github.url, project: "owner/shop", forge: "github" }))
    await world.muster("repo", "set", "repo", ...setting);
}
