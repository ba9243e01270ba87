// Jira, and Confluence under /wiki, on loopback: as Cloud or as Data Center, each with only its own routes.

const token = "made-up-atlassian-token";
const email = "owner@example.invalid";
/** Less than any client asks for, as Jira is free to give. */
const pageSize = 40;

const categories = {
  "To Do": "new",
  Blocked: "indeterminate",
  "In Progress": "indeterminate",
  "Code Review": "indeterminate",
  "Won't Do": "done",
  Done: "done",
};
const statusOf = (name: string) => ({ name, statusCategory: { key: categories[name] } });
/** Jira writes times in the user's zone, with no colon in the offset. */
const jiraTime = (time: number) => new Date(time - 8 * 3_600_000).toISOString().replace("Z", "-0800");
const refuse = (status: number, message: string) => Response.json({ errorMessages: [message], errors: {} }, { status });

export function startFakeAtlassian({ isCloud = true } = {}) {
  const issues = [];
  const pages = [];
  const userOf = (name) => name && (isCloud ? { accountId: name } : { key: name });
  const shown = ({ key, title, description = null, status, resolution, assignee, updatedAt }) => ({
    key,
    fields: {
      summary: title,
      description,
      status: statusOf(status),
      resolution: resolution && { name: resolution },
      assignee: userOf(assignee),
      updated: jiraTime(updatedAt),
    },
  });

  function testFor(clause: string, isStrict: boolean) {
    if (clause === "assignee = currentUser()") return ({ assignee }) => assignee === "owner";
    if (clause === "statusCategory != Done") return ({ status }) => categories[status] !== "done";
    const minutes = clause.match(/^updated >= "-(\d+)m"$/)?.[1];
    if (minutes) return ({ updatedAt }) => updatedAt >= Date.now() - minutes * 60_000;
    const keys = clause.startsWith("key in (") && JSON.parse(`[${clause.slice(8, -1)}]`);
    if (keys && (!isStrict || keys.every((key) => issues.some((issue) => issue.key === key))))
      return ({ key }) => keys.includes(key);
  }

  function search({ jql, validateQuery = true }, start: number) {
    const tests = jql
      .replace(/ ORDER BY .*/, "")
      .split(" AND ")
      .map((clause) => testFor(clause, validateQuery));
    if (tests.includes(undefined)) return refuse(400, "Error in the JQL Query");
    const all = issues.filter((issue) => tests.every((test) => test(issue)));
    const end = start + pageSize;
    const paging = isCloud ? { nextPageToken: end < all.length ? String(end) : undefined } : { total: all.length };
    return { issues: all.slice(start, end).map(shown), ...paging };
  }

  function answerJira(route: string, body) {
    if (route === "GET /myself") return userOf("owner");
    if (route === "POST /search")
      return isCloud ? refuse(410, "The requested API has been removed.") : search(body, body.startAt);
    if (isCloud && route === "POST /search/jql") return search(body, Number(body.nextPageToken ?? 0));
    if (isCloud && route === "POST /issue/bulkfetch")
      return { issues: issues.filter(({ key }) => body.issueIdsOrKeys.includes(key)).map(shown) };
    const [, method, key, rest] = route.match(/^(\w+) \/issue\/([^/]+)(.*)/) ?? [];
    const issue = issues.find((one) => one.key === key);
    if (!issue) return refuse(404, "Issue does not exist or you do not have permission to see it.");
    switch (`${method} ${rest}`) {
      case "GET ":
        return shown(issue);
      case "GET /transitions":
        return { transitions: issue.leadsTo.map((name, id) => ({ id: String(id), to: statusOf(name) })) };
      case "POST /transitions":
        Object.assign(issue, { status: issue.leadsTo[body.transition.id], updatedAt: Date.now() });
        return new Response(null, { status: 204 });
      case "GET /comment":
        return {
          comments: issue.comments
            .toReversed()
            .map(({ author, body, at }) => ({ author: userOf(author), body, created: jiraTime(at) })),
        };
      case "POST /comment":
        if (isCloud !== (body.body.type === "doc")) return refuse(400, "Comment body is not valid!");
        return { id: String(issue.comments.push({ author: "owner", body: body.body, at: Date.now() })) };
    }
  }

  function answerConfluence({ pathname, searchParams }: URL, isKnown: boolean) {
    if (pathname === "/wiki/rest/api/user/current") return { type: isKnown ? "known" : "anonymous" };
    const pageOf = (id) => isKnown && pages.find((page) => page.id === id);
    if (pathname === "/wiki/rest/api/content/search") {
      const own = /^type = comment AND container = (\d+) AND creator = currentUser\(\) ORDER BY created DESC$/;
      const comments = pageOf(searchParams.get("cql").match(own)[1]).comments.filter(
        ({ author }) => author === "owner",
      );
      const newestFirst = comments.toSorted((a, b) => b.at - a.at);
      return { results: newestFirst.map(({ at }) => ({ history: { createdDate: new Date(at) } })) };
    }
    const page = pageOf(pathname.replace(isCloud ? "/wiki/api/v2/pages/" : "/wiki/rest/api/content/", ""));
    const hasBody = isCloud
      ? searchParams.get("body-format") === "view"
      : searchParams.get("expand")?.includes("body.view");
    if (page)
      return {
        title: page.title,
        status: page.status,
        version: { number: page.version },
        body: hasBody ? { view: { value: page.html ?? "" } } : {},
      };
  }

  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const { method, headers } = request;
      const url = new URL(request.url);
      const seen = { method, path: url.pathname, headers, body: method === "GET" ? undefined : await request.json() };
      fake.requests.push(seen);
      const intercepted = await fake.intercept?.(seen);
      if (intercepted instanceof Response) return intercepted;
      if (fake.isDown) return new Response("Service Unavailable", { status: 503 });
      const isKnown =
        headers.get("authorization") === (isCloud ? `Basic ${btoa(`${email}:${token}`)}` : `Bearer ${token}`);
      const route = `${method} ${url.pathname.replace(`/rest/api/${isCloud ? 3 : 2}`, "")}`;
      const anonymous = route.includes("/search") ? { issues: [] } : refuse(401, "Client must be authenticated.");
      const answer = url.pathname.startsWith("/wiki/")
        ? answerConfluence(url, isKnown)
        : isKnown
          ? answerJira(route, seen.body)
          : anonymous;
      return answer instanceof Response ? answer : answer ? Response.json(answer) : refuse(404, "Not found");
    },
  });

  const url = server.url.origin;
  const fake = {
    url,
    env: { MUSTER_JIRA_URL: url, MUSTER_JIRA_TOKEN: token, ...(isCloud ? { MUSTER_JIRA_EMAIL: email } : {}) },
    requests: [],
    /** Answers 503 while set. */
    isDown: false,
    /** Runs before each request, and answers it if it returns a Response. */
    intercept: undefined as ((request) => unknown) | undefined,
    /** Returns the issue, to be changed in place along with its `updatedAt`. The user is "owner". */
    addIssue(title: string, fields = {}) {
      const fresh = { status: "To Do", assignee: "owner", updatedAt: Date.now(), comments: [] };
      issues.push({ key: `OPS-${issues.length + 1}`, title, leadsTo: Object.keys(categories), ...fresh, ...fields });
      return issues.at(-1);
    },
    /** Returns the page, to be changed in place. Each of its `comments` has an `author` and a time, `at`. */
    addPage(title: string, fields = {}) {
      const id = String(1000 + pages.length);
      const link = `${url}/wiki/spaces/ENG/pages/${id}/${encodeURIComponent(title)}`;
      pages.push({ id, title, url: link, status: "current", version: 1, comments: [], ...fields });
      return pages.at(-1);
    },
    stop: () => server.stop(true),
    [Symbol.asyncDispose]: () => fake.stop(),
  };
  return fake;
}
