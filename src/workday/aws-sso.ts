import { existsSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { oneLine, sentence, shellJoin } from "../common/text";
import { type Environment, run } from "../host/run";
import { lastLineOf, runBounded } from "../host/script";
import type { Outcome } from "./user-command";

const checkMs = 30_000;
/** Long enough to approve it in a browser. */
const loginMs = 3 * 60_000;

const cacheName = (key: string) => `${new Bun.CryptoHasher("sha1").update(key).digest("hex")}.json`;

/**
 * The file of a profile's cached role credentials, if the session that issued them has run out. They would pass a
 * check now, and fail some hours into the day.
 */
async function staleCredentials(aws: string[], env: Environment): Promise<string | undefined> {
  const setting = async (name: string) =>
    (await run([...aws, "configure", "get", name], { env, cwd: "/", timeout: checkMs })).stdout.trim();
  const sessionName = await setting("sso_session");
  if (!sessionName) return undefined;
  const dir = join(env.HOME ?? homedir(), ".aws");
  const token: { expiresAt?: string } | undefined = await Bun.file(join(dir, "sso/cache", cacheName(sessionName)))
    .json()
    .catch(() => undefined);
  if (Date.parse(token?.expiresAt ?? "") > Date.now()) return undefined;
  const [accountId, roleName] = await Promise.all([setting("sso_account_id"), setting("sso_role_name")]);
  // The CLI's own key, whose fields are in alphabetical order.
  return join(dir, "cli/cache", cacheName(JSON.stringify({ accountId, roleName, sessionName })));
}

/** Hides a file during some work, and puts it back unless the work has written another. */
async function withoutFile<T>(file: string, work: () => Promise<T>): Promise<T> {
  const aside = `${file}.set-aside`;
  if (existsSync(file)) renameSync(file, aside);
  try {
    return await work();
  } finally {
    if (existsSync(file)) rmSync(aside, { force: true });
    else if (existsSync(aside)) renameSync(aside, file);
  }
}

/** Logs a profile in, unless its session can still issue credentials. */
export async function ensureAwsLogin(profile: string, env: Environment): Promise<Outcome> {
  const program = Bun.which("aws", { PATH: env.PATH ?? "" });
  if (!program) return { isOk: false, text: "aws is not on PATH. Install version 2 of the AWS CLI." };
  const aws = [program, `--profile=${profile}`];
  const call = (timeoutMs: number, ...args: string[]) =>
    runBounded([...aws, ...args], { env: { ...env, AWS_PAGER: "" }, cwd: "/", timeoutMs });
  const check = () => call(checkMs, "sts", "get-caller-identity");

  async function logIn() {
    if ((await check()).code === 0) return { isOk: true, text: "Still logged in." };
    const login = await call(loginMs, "sso", "login");
    const last = login.code === 0 ? await check() : login;
    if (last.code === 0) return { isOk: true, text: "Logged in." };
    const cause = last.isTimedOut ? "it was not finished in time" : oneLine(lastLineOf(last.output));
    const byHand = shellJoin(["aws", "sso", "login", "--profile", profile]);
    return { isOk: false, text: `The login failed: ${sentence(cause || "aws gave no reason")} Run \`${byHand}\`.` };
  }

  const stale = await staleCredentials(aws, env);
  return stale ? withoutFile(stale, logIn) : logIn();
}
