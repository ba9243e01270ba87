// A real Gitea on a loopback port, with all of its files in one temporary folder.

import { Database } from "bun:sqlite";
import { chownSync, copyFileSync, linkSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pollUntil } from "../../src/common/async";
import { freePort, giteaProgram } from "./servers";

export { giteaProgram };

const users = ["owner", "reviewer", "outsider", "renovate"] as const;
type User = (typeof users)[number];
const password = "made-up-password";
const nobody = 65534;
const checkStatuses = { running: 1, passed: 2, failed: 4 };

const settings = (dir: string, port: number) => `WORK_PATH = ${dir}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$32
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
; A channel can take an item for queued when it has just gone, and its pull request is then never checked again.
[queue.pr_patch_checker]
TYPE = level
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

/** Gitea refuses root, and its git hooks call it by path, so `nobody` gets a copy that it can reach. */
function commandIn(dir: string): string[] {
  if (process.getuid() !== 0) return [giteaProgram];
  const copy = join(dir, "gitea");
  try {
    linkSync(realpathSync(giteaProgram), copy);
  } catch {
    copyFileSync(giteaProgram, copy);
  }
  chownSync(dir, nobody, nobody);
  chownSync(join(dir, "app.ini"), nobody, nobody);
  return ["setpriv", `--reuid=${nobody}`, `--regid=${nobody}`, "--clear-groups", copy];
}

export async function startGitea() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "muster-gitea-")));
  const port = freePort();
  const url = `http://127.0.0.1:${port}`;
  await Bun.write(join(dir, "app.ini"), settings(dir, port));
  const log = join(dir, "output.log");
  const server = Bun.spawn([...commandIn(dir), "web", "--config", join(dir, "app.ini")], {
    cwd: dir,
    env: { HOME: dir, USER: "gitea", PATH: `/usr/bin:/bin:${dirname(Bun.which("git"))}` },
    stdio: ["ignore", Bun.file(log), Bun.file(log)],
  });
  const kill = () => server.kill("SIGKILL");
  process.once("exit", kill);

  async function stop(): Promise<void> {
    process.off("exit", kill);
    kill();
    await server.exited;
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }

  async function call(authorization: string, method: string, path: string, body?: unknown) {
    const response = await fetch(`${url}/api/v1/${path.replace(/^\//, "")}`, {
      method,
      headers: { authorization, "content-type": "application/json" },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  const tokens = {} as Record<User, string>;
  const api = (user: User, method: string, path: string, body?: unknown) =>
    call(`token ${tokens[user]}`, method, path, body);

  /** Logs in and posts a form of the web pages, for what the API cannot do. */
  async function submit(user: User, path: string, fields: Record<string, string>): Promise<void> {
    const cookies = new Map<string, string>();
    async function visit(page: string, form?: Record<string, string>) {
      const headers = { cookie: [...cookies].map((pair) => pair.join("=")).join("; ") };
      const body = form && new URLSearchParams({ ...form, _csrf: cookies.get("_csrf") ?? "" });
      const response = await fetch(url + page, { method: form ? "POST" : "GET", headers, body, redirect: "manual" });
      if (response.status >= 400) throw new Error(`${page} gave ${response.status}`);
      for (const { name, value } of response.headers.getSetCookie().map(Bun.Cookie.parse)) cookies.set(name, value);
    }
    await visit("/user/login", { user_name: user, password });
    await visit("/");
    await visit(path, fields);
  }

  async function createRepo(name: string) {
    const slug = `owner/${name}`;
    await api("owner", "POST", "/user/repos", { name, default_branch: "main" });
    for (const user of ["reviewer", "renovate"])
      await api("owner", "PUT", `/repos/${slug}/collaborators/${user}`, { permission: "write" });
    return { slug, cloneUrl: `http://owner:${tokens.owner}@127.0.0.1:${port}/${slug}.git` };
  }

  /** A real recheck is too brief to be met on purpose, and a failed one too rare. */
  function setCheck(pullId: number, status: keyof typeof checkStatuses): void {
    using db = new Database(join(dir, "data/gitea.db"), { readwrite: true });
    db.run("PRAGMA busy_timeout = 20000");
    db.run("UPDATE pull_request SET status = ? WHERE id = ?", [checkStatuses[status], pullId]);
  }

  try {
    const isUp = () =>
      fetch(`${url}/api/healthz`).then(
        ({ ok }) => ok,
        () => false,
      );
    await pollUntil(async () => server.exitCode !== null || (await isUp()), 60_000);
    if (!(await isUp())) throw new Error(`Gitea did not start:\n${readFileSync(log, "utf8")}`);
    // The form is faster than the command line. Whoever signs up first runs the site, which none of the four should.
    for (const user of ["operator", ...users]) {
      const form = { user_name: user, email: `${user}@example.invalid`, password, retype: password };
      await fetch(`${url}/user/sign_up`, { method: "POST", body: new URLSearchParams(form), redirect: "manual" });
    }
    for (const user of users) {
      const login = `Basic ${btoa(`${user}:${password}`)}`;
      tokens[user] = (await call(login, "POST", `/users/${user}/tokens`, { name: "tests", scopes: ["all"] })).sha1;
    }
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, tokens, api, submit, createRepo, setCheck, stop };
}
